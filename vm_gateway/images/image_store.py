"""The images in the user's cache folder: built ones, and users' own VMs that were added."""

import hashlib
import json
import os
from datetime import datetime
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import BaseModel, Field

from humangap.common import linux
from humangap.common.errors import Refusal

RECIPE = Path(__file__).parents[1] / "recipe"
MANIFEST, DOMAIN = "manifest.json", "domain.xml"
SYSTEMS = ("ubuntu", "windows", "macos")


class Summary(BaseModel, frozen=True):
    """The part of an image's manifest that hosts announce, for machines without the image."""

    digest: str = Field(pattern="^[0-9a-f]{64}$")
    recipe: str = ""
    built: datetime
    programs: list[str] = []
    # Only a user's own VM has these.
    name: str = ""
    system: str = ""


class Image(Summary, frozen=True):
    folder: Path = Field(exclude=True)
    version: int = 1
    packages: dict[str, str] = {}
    files: dict[str, str] = {}  # the disks and firmware of a user's own VM, with their `stamp`

    @property
    def root(self) -> Path:
        return self.folder / "root"


def cache_folder() -> Path:
    return Path(os.environ.get("HUMANGAP_CACHE") or user_cache_path("humangap")).absolute()


def images_folder() -> Path:
    return cache_folder() / "images"


def recipe_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted(RECIPE.rglob("*"), key=lambda path: path.parts):  # Windows would ignore case
        if path.is_file():
            digest.update(f"{path.relative_to(RECIPE).as_posix()}\0".encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def finished() -> list[Image]:
    """Every finished image, oldest first. A build in progress has a name with a leading dot."""
    found = [load(path.parent) for path in images_folder().glob(f"[!.]*/{MANIFEST}")]
    return sorted(found, key=lambda image: image.built)


def latest() -> Image | None:
    """The newest image that was built from the current recipe."""
    recipe = recipe_hash()
    return next((image for image in reversed(finished()) if image.recipe == recipe), None)


def chosen_name() -> str:
    """The name of the user's own VM that is to be used, or empty for the built image."""
    return os.environ.get("HUMANGAP_IMAGE", "").strip()


def current() -> Image:
    if not (name := chosen_name()):
        return built()
    if image := next((it for it in reversed(finished()) if it.name == name), None):
        return image
    raise Refusal(
        f"HUMANGAP_IMAGE is {name!r}, but no image has that name. See: humangap image add"
    )


def stamp(path: Path) -> str:
    """A cheap fingerprint, which changes when the file does."""
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}" if path.is_file() else ""


def built() -> Image:
    if image := latest():
        return image
    linux.require("Running desktops")
    raise Refusal("There is no desktop image for this version yet. Run: humangap image build")


def by_digest(digest: str) -> Image:
    if image := next((each for each in finished() if each.digest == digest), None):
        return image
    raise Refusal(f"The image {digest[:12]} is not on this host. Run: humangap image import FILE")


def load(folder: Path) -> Image:
    try:
        return Image(folder=folder, **json.loads((folder / MANIFEST).read_bytes()))
    except (ValueError, TypeError) as error:
        raise Refusal(
            f"The image in {folder} is damaged. Delete that folder, then run: humangap image build"
        ) from error
