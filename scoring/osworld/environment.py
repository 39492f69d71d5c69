"""Installs OSWorld's metrics on demand, into a virtualenv of their own."""

import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path

from humangap.common import linux, locks
from humangap.common.errors import Refusal
from vm_gateway.images.image_store import cache_folder

HERE = Path(__file__).parent
PACKAGE, VERSION = "desktop-env", "1.0.2"
NAME = f"{PACKAGE} {VERSION}"
LOCK, PROGRAM = HERE / "requirements.lock", HERE / "confined.py"
METRICS = frozenset((HERE / "metrics.txt").read_text().split())


@cache
def fingerprint() -> str:
    """A hash of the pinned versions, since other versions may give other scores."""
    return hashlib.sha256(VERSION.encode() + LOCK.read_bytes()).hexdigest()[:12]


def folder() -> Path:
    return cache_folder() / "evaluators" / f"{PACKAGE}-{VERSION}-{fingerprint()}"


def ensure_installed() -> Path:
    """The virtualenv's folder. The first call installs it, which takes a minute or two."""
    linux.require("The sandbox for OSWorld's metrics")
    done, python = folder() / "installed", folder() / "bin" / "python"
    folder().parent.mkdir(parents=True, exist_ok=True)
    with (folder().parent / "lock").open("w") as lock:
        locks.lock(lock)
        if done.exists() and python.exists():
            return folder()
        sys.stderr.write(f"Installing OSWorld's metrics ({NAME}) into {folder()}: 1 GB, once.\n")
        _run(sys.executable, "-m", "venv", "--clear", "--without-pip", folder())
        pip = sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"
        _run(*pip, "install", "--no-deps", "--requirement", LOCK, f"{PACKAGE}=={VERSION}")
        done.touch()
    return folder()


def _run(*command: str | Path) -> None:
    total = sum(not line.startswith(("#", " ")) for line in LOCK.read_text().splitlines()) + 1
    said, fetched = [], 0
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            said.append(line)
            fetched += (is_fetch := line.startswith(("Collecting ", "Processing ")))
            if is_fetch and fetched % 10 == 0:
                sys.stderr.write(f"  Fetching package {fetched} of {total}\n")
            elif line.startswith("Installing collected"):
                sys.stderr.write("  Unpacking\n")
    if process.returncode:
        raise Refusal(
            f"OSWorld's metrics could not be installed:\n{''.join(said[-5:])}"
            "Check the network and pip's settings. They need Python 3.11 or 3.12."
        )
