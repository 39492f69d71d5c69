"""An image as one file. Hosts must copy an image, since two builds never share a digest."""

import subprocess
from pathlib import Path

from vm_gateway import image_build, images
from vm_gateway.errors import Refusal
from vm_gateway.images import Image


def pack(image: Image, target: Path) -> None:
    """Without the VMs' saved states, which belong to one processor."""
    partial = target.with_name(f".{target.name}.partial")
    command = ["tar", "--create", "--file", str(partial.absolute()), images.MANIFEST, "root"]
    try:
        done = subprocess.run(
            command, cwd=image.folder, capture_output=True, text=True, check=False
        )
        if done.returncode or target.is_dir():
            cause = done.stderr[-300:].strip() or "it is a folder"
            raise Refusal(f"{target} could not be written ({cause}). Choose another place.")
        partial.rename(target)
    finally:
        partial.unlink(missing_ok=True)


def unpack(source: Path) -> Image:
    if not source.is_file():
        raise Refusal(f"{source} is not a file. Make one with: humangap image export FILE")
    folder = images.images_folder()
    with image_build.workshop() as work:
        command = ["tar", "--extract", "--no-same-owner", "--preserve-permissions"]
        command += ["--file", str(source.absolute())]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        if done.returncode or not (work / images.MANIFEST).is_file():
            cause = done.stderr[-300:].strip() or "it holds no image"
            raise Refusal(
                f"{source} could not be unpacked ({cause}). Check the free space in {folder}, "
                "and copy the file from `humangap image export` again."
            )
        digest = images.load(work).digest
        if not (folder / digest[:16]).exists():
            work.rename(folder / digest[:16])
    return images.by_digest(digest)
