"""Builds an image from the recipe, with mmdebstrap."""

import asyncio
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

from humangap.common import locks
from humangap.common.errors import Refusal
from vm_gateway.images import image_store
from vm_gateway.images.image_store import Image

Progress = Callable[[str, float], None]

SUITE = "bookworm"
PYTHON = "3.11"
SITE_PACKAGES = f"usr/local/lib/python{PYTHON}/dist-packages"
CODE_SERVER = "code-server"
FREE_BYTES_NEEDED = 7 * 2**30
PROGRAM_FOLDERS = ("usr/bin", "usr/sbin", "usr/local/bin")


def build(progress: Progress, replacing: Image | None = None) -> Image:
    folder = image_store.images_folder()
    with staging_folder() as work:
        # Builds never share a digest, so attempts on a second one could not be compared.
        if (meanwhile := image_store.latest()) and meanwhile != replacing:
            progress("Done, by the other build", 1)
            return meanwhile
        check_host()
        progress("Fetching Python packages and VS Code", 0)
        recipe = _stage_recipe(work / "recipe")
        digest = _bootstrap(recipe, work / "image" / "root", folder / "build.log", progress)
        image = _describe(work / "image", digest)
        (image.folder / image_store.MANIFEST).write_text(image.model_dump_json(indent=1))
        image.folder.rename(folder / digest[:16])
    progress("Done", 1)
    return image_store.by_digest(digest)


@contextmanager
def staging_folder() -> Iterator[Path]:
    """A hidden folder to make an image in. It is renamed last, so no image is ever partial."""
    folder = image_store.images_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        if not locks.try_lock(lock):
            sys.stderr.write("Waiting for another command, which is building or adding an image.\n")
            locks.lock(lock)
        for leftover in folder.glob(".building-*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=folder) as name:
            yield Path(name)


def as_root() -> list[str]:
    """The prefix that runs a command as root, keeping the user's proxy settings."""
    if os.geteuid() == 0:
        return []
    proxies = [name for name in ("http_proxy", "https_proxy", "no_proxy") if name in os.environ]
    return ["sudo", *(f"--preserve-env={name}" for name in proxies)]


def check_host() -> None:
    folder = image_store.images_folder()
    folder.mkdir(parents=True, exist_ok=True)
    for program in ("mmdebstrap", *as_root()[:1]):
        if not shutil.which(program):
            raise Refusal(f"The build needs {program}. Run as root: apt-get install {program}")
    if shutil.disk_usage(folder).free < FREE_BYTES_NEEDED:
        raise Refusal(
            f"The build needs {FREE_BYTES_NEEDED >> 30} GB free in {folder}. "
            "Make room, or set HUMANGAP_CACHE to a folder on another disk."
        )


def _stage_recipe(recipe: Path) -> Path:
    shutil.copytree(image_store.RECIPE, recipe)
    _fetch_python_packages(recipe)
    asyncio.run(_fetch_code_server(recipe))
    return recipe


def _fetch_python_packages(recipe: Path) -> None:
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    install += ["--target", str(recipe / "files" / SITE_PACKAGES), "--python-version", PYTHON]
    # Wheels for the image's C library, which may be older than this machine's.
    install += [f"--platform=manylinux_2_{it}_{platform.machine()}" for it in range(36, 16, -1)]
    install += [f"--platform=manylinux2014_{platform.machine()}"]
    install += ["--requirement", str(recipe / "python-packages.txt")]
    done = subprocess.run(install, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refusal(
            f"The image's Python packages could not be fetched:\n{done.stderr[-800:]}\n"
            "Check the network, then run the build again."
        )
    shutil.rmtree(recipe / "files" / SITE_PACKAGES / "bin")  # they name this machine's Python


async def _fetch_code_server(recipe: Path) -> None:
    """Debian has no VS Code. conda-forge's build brings its own Node.js."""
    wanted, cache = (recipe / "conda-packages.txt").read_text().split(), recipe / "cache"
    try:
        found = await rattler.solve(
            ["conda-forge"],
            wanted,
            rattler.Gateway(cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            found,
            recipe / CODE_SERVER,
            cache,
            show_progress=False,
            alternative_target_prefix=f"/opt/{CODE_SERVER}",
        )
    except (GatewayError, InstallerError, SolverError) as error:
        raise Refusal(
            f"VS Code could not be fetched from conda-forge: {error}\n"
            "Check the network, then run the build again."
        ) from error


def _bootstrap(recipe: Path, root: Path, log: Path, progress: Progress) -> str:
    """Only mmdebstrap runs as root. The user unpacks its archive, and so owns the files."""
    lines = (recipe / "debian-packages.txt").read_text().splitlines()
    packages = [line for line in lines if line and not line.startswith("#")]
    command = [*as_root(), "env", "TMPDIR=/var/tmp", "LC_ALL=C.UTF-8", f"RECIPE={recipe}"]
    command += ["mmdebstrap", "--mode=root", "--variant=minbase", "--format=tar", "--verbose"]
    command += ["--skip=cleanup/reproducible"]  # it would delete the machine id that D-Bus needs
    command += [f"--include={','.join(packages)}", "--dpkgopt=force-unsafe-io"]
    command += ['--customize-hook=sh "$RECIPE/customize.sh" "$1"', SUITE, "-"]
    root.mkdir(parents=True)
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as builder,
    ):
        assert builder.stdout and builder.stderr
        following = pool.submit(_follow, builder.stderr, log, progress)
        digest = _unpack(builder.stdout, root)
        following.result()
    if builder.returncode:
        ending = "".join(log.read_text(errors="replace").splitlines(keepends=True)[-8:])
        raise Refusal(
            f"The image build failed:\n{ending}The whole log is {log}. "
            "Check the network and the free space in /var/tmp, then run the build again."
        )
    if digest is None:
        raise Refusal(f"The image could not be unpacked in {root}. Check the free space there.")
    return digest


def _unpack(archive: IO[bytes], root: Path) -> str | None:
    digest = hashlib.sha256()
    tar = ["tar", "--extract", "--no-same-owner", "--preserve-permissions", "--exclude=./dev/*"]
    with (
        archive,
        subprocess.Popen(
            tar, cwd=root, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
        ) as unpacker,
    ):
        assert unpacker.stdin
        try:
            while chunk := archive.read(2**20):
                digest.update(chunk)
                unpacker.stdin.write(chunk)
        except BrokenPipeError:
            return None
    return None if unpacker.returncode else digest.hexdigest()


def _follow(lines: Iterable[bytes], log: Path, progress: Progress) -> None:
    """Each package is fetched, unpacked and set up, and apt prints a line for each of those."""
    stages = {b"Get:": "Downloading", b"Unpacking ": "Unpacking", b"Setting up ": "Setting up"}
    seen: Counter[str] = Counter()
    expected = 700  # until apt has counted
    with log.open("wb", buffering=0) as file:
        for line in lines:
            file.write(line)
            if counted := re.search(rb"(\d+) newly installed", line):
                expected = max(expected, seen["Setting up"] + int(counted[1]))
            elif line.startswith(b"I: running --customize-hook"):
                progress("Preparing the desktop", 0.88)
            elif line.startswith(b"I: creating tarball"):
                progress("Writing the image", 0.94)
            for start, stage in stages.items():
                if line.startswith(start):
                    seen[stage] += 1
                    progress(f"{stage} packages", 0.88 * min(1, seen.total() / (3 * expected)))


def _describe(folder: Path, digest: str) -> Image:
    root = folder / "root"
    status = (root / "var/lib/dpkg/status").read_text()
    packages = dict(re.findall(r"^Package: (\S+)$.*?^Version: (\S+)$", status, re.M | re.S))
    for record in (root / SITE_PACKAGES).glob("*.dist-info"):
        name, version = record.stem.lower().split("-")
        packages[f"pip:{name}"] = version
    for record in (root / "opt" / CODE_SERVER / "conda-meta").glob("*.json"):
        name, version, _ = record.stem.rsplit("-", 2)
        packages[f"conda:{name}"] = version
    programs = {path.name for name in PROGRAM_FOLDERS for path in (root / name).iterdir()}
    return Image(
        folder=folder,
        digest=digest,
        recipe=image_store.recipe_hash(),
        built=datetime.now(UTC),
        packages=packages,
        programs=sorted(programs),
    )
