"""Registers a user's own VM as an image. Its disks stay where they are, and are only read."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from humangap.common.errors import Refusal
from vm_gateway.backends import BACKENDS
from vm_gateway.backends.vm import own_vm_domain
from vm_gateway.backends.vm.backend import daemon_uri
from vm_gateway.images import image_store
from vm_gateway.images.image_store import Image

CHUNK_BYTES, MAX_XML_BYTES = 2**22, 2**20
Progress = Callable[[int, int], None]


def described(source: str, system: str, **hardware: Any) -> str:
    """libvirt's XML for `source`: a disk, a domain's XML file, or the name of a domain."""
    if problem := BACKENDS["libvirt"].problem():
        raise Refusal(problem)
    path = Path(source).expanduser()
    if not path.is_file():
        return _of_domain(source)
    if path.suffix.lower() == ".xml":
        if path.stat().st_size > MAX_XML_BYTES:
            raise Refusal(f"{path} is over 1 MB, so it is no domain. Save one with virsh dumpxml.")
        return path.read_text(errors="replace")
    if system == "macos":
        raise Refusal("macOS needs more than a disk. Name the libvirt domain that boots it.")
    kind = _chain(path)[0]["format"]
    if kind == "raw" and path.suffix.lower() not in (".raw", ".img"):
        raise Refusal(f"{path} is no disk that QEMU knows. Unpack it, or name a raw disk *.img.")
    return own_vm_domain.for_disk(path.resolve(), kind, **hardware)


def add(xml: str, name: str, system: str, progress: Progress) -> Image:
    domain = own_vm_domain.confined(xml)
    if domain.find("devices/tpm") is not None and not shutil.which("swtpm_setup"):
        raise Refusal("A TPM needs swtpm. Run: sudo apt-get install swtpm-tools")
    if domain.find("os[@firmware='efi']") is not None and not any(Path("/usr/share").glob("OVMF")):
        raise Refusal("UEFI needs its firmware. Run: sudo apt-get install ovmf")
    chains = [part for disk, _ in own_vm_domain.disks(domain) for part in _chain(disk)]
    files = [*(Path(it["filename"]) for it in chains), *own_vm_domain.boot_files(domain)]
    if unreadable := [it for it in files if not os.access(it, os.R_OK)]:
        raise Refusal(f"{unreadable[0]} cannot be read. Give this account the right to.")
    kept = without_paths = ElementTree.tostring(domain, "unicode")
    for path in files:  # so that a copy on another host is the same image
        without_paths = without_paths.replace(str(path), "")
    stamps = {str(path): image_store.stamp(path) for path in files}
    digest = _digest([name, system, without_paths], files, progress)
    folder = image_store.images_folder() / digest[:16]
    image = Image(
        digest=digest,
        built=datetime.now(UTC),
        folder=folder,
        name=name,
        system=system,
        files=stamps,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / image_store.DOMAIN).write_text(kept)
    (folder / ".manifest").write_text(image.model_dump_json())
    (folder / ".manifest").rename(folder / image_store.MANIFEST)
    return image


def _of_domain(name: str) -> str:
    import libvirt  # noqa: PLC0415  # it is an extra

    libvirt.registerErrorHandler(lambda *_: None, None)
    try:
        domain = libvirt.openReadOnly(daemon_uri() or None).lookupByName(name)
        if domain.isActive():
            raise Refusal(f"The domain {name} is running. Shut it down, so that its disk rests.")
        return str(domain.XMLDesc())
    except libvirt.libvirtError as error:
        raise Refusal(
            f"{name} is no file, and libvirt has no such domain ({error}). Check the path, or "
            "set HUMANGAP_LIBVIRT_URI to the domain's daemon."
        ) from error


def _chain(disk: Path) -> list[dict[str, Any]]:
    """qemu-img's description of the disk and of its backing files."""
    command = ["qemu-img", "info", "--output=json", "--backing-chain", str(disk.absolute())]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refusal(f"{done.stderr.strip()}\nCheck that {disk} is whole, and that no VM uses it.")
    parts: list[dict[str, Any]] = json.loads(done.stdout)
    return parts


def _digest(facts: list[str], files: list[Path], progress: Progress) -> str:
    digest, done = hashlib.sha256(json.dumps(facts).encode()), 0
    total = sum(path.stat().st_size for path in files)
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
                progress(done := done + len(chunk), total)
    return digest.hexdigest()
