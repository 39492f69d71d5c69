"""Exports and imports an image as one file: a tar archive, followed by its SHA-256.

Hosts must copy an image, since two builds never share a digest.
"""

import hashlib
import subprocess
from pathlib import Path

from humangap.common.errors import Refusal
from vm_gateway.images import image_build, image_store
from vm_gateway.images.image_store import Image

CHECKSUM_BYTES = 32


def pack(image: Image, target: Path) -> None:
    """VMs' saved states are left out, since they work only on the processor that made them."""
    if image.system:
        raise Refusal(
            f"{image.name} was added. Copy its disks, and run `humangap image add` there."
        )
    partial = target.absolute().parent / f".{target.name}.partial"
    try:
        _tar(image.folder, "--create", "--file", str(partial), image_store.MANIFEST, "root")
        with partial.open("ab") as file:
            file.write(_checksum(partial, partial.stat().st_size))
        partial.rename(target)
    except OSError as error:
        raise Refusal(f"{target} could not be written ({error}). Choose another place.") from error
    finally:
        partial.unlink(missing_ok=True)


def unpack(source: Path) -> Image:
    folder = image_store.images_folder()
    try:
        _refuse_damaged(source)
        with image_build.staging_folder() as work:
            options = "--extract", "--no-same-owner", "--preserve-permissions"
            _tar(work, *options, "--file", str(source.absolute()))
            digest = image_store.load(work).digest
            if not (folder / digest[:16]).exists():
                work.rename(folder / digest[:16])
    except OSError as error:
        raise Refusal(
            f"{source} could not be unpacked ({error}). Check its path, and the space in {folder}."
        ) from error
    return image_store.by_digest(digest)


def _refuse_damaged(source: Path) -> None:
    length = max(0, source.stat().st_size - CHECKSUM_BYTES)
    with source.open("rb") as file:
        file.seek(length)
        if file.read() != _checksum(source, length):
            raise Refusal(f"{source} is damaged or no image. Export and copy the file again.")


def _checksum(path: Path, length: int) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(min(2**20, length - file.tell())):
            digest.update(chunk)
    return digest.digest()


def _tar(folder: Path, *arguments: str) -> None:
    done = subprocess.run(
        ["tar", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise OSError(done.stderr[-300:].strip())
