"""Decodes an actor's image, and finds where it differs from the expected image."""

import io
import struct
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps
from scipy import fft, ndimage

from scoring.formats.actor_files import Unreadable

FORMATS = ["PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF"]
MAX_PIXELS = 2**22
MAX_STRAY_PIXELS = 12
OUTLINE = 3  # pixels to either side

_CORRUPT = (
    *(OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, ArithmeticError),
    *(struct.error, Image.DecompressionBombError),
)


def read(file: bytes) -> tuple[str, Image.Image]:
    """The file's format, and the image in RGBA as a viewer would show it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(file), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Unreadable(f"it has over {MAX_PIXELS:,} pixels")
            return image.format or "", ImageOps.exif_transpose(image).convert("RGBA")
    except _CORRUPT as error:
        raise Unreadable("it is not a readable picture") from error


def locate(part: Image.Image, whole: Image.Image) -> tuple[int, int]:
    """Template matching: the top left corner of where `part` fits best, by least squares."""
    small, large = (np.asarray(it.convert("L"), np.float64) for it in (part, whole))

    def correlate(kernel: NDArray[np.float64], over: NDArray[np.float64]) -> NDArray[np.float64]:
        product = fft.rfft2(over) * fft.rfft2(kernel, over.shape).conj()
        return np.asarray(fft.irfft2(product, over.shape))

    cost = correlate(np.ones_like(small), large**2) - 2 * correlate(small, large)
    cost = cost[: whole.height - part.height + 1, : whole.width - part.width + 1].round()
    top, left = np.unravel_index(cost.argmin(), cost.shape)
    return int(left), int(top)


class Comparison:
    """A pixel is wrong if it is outside the range of the other image's pixels within `slack`."""

    def __init__(self, wanted: Image.Image, found: Image.Image, tolerance: int, slack: int) -> None:
        self._wanted, self._found, self._tolerance = _array(wanted), _array(found), tolerance
        self._is_wrong = self._unmatched(self._wanted, self._found, slack)
        self._is_wrong |= self._unmatched(self._found, self._wanted, slack)

    def ignore(self, box: tuple[int, int, int, int]) -> None:
        self._is_wrong[_area(box)] = False

    def ignore_outline(self, start: Image.Image) -> None:
        """Ignore the edge of what changed since `start`: fills and selections leave a fringe."""
        changed, reach = (_array(start) != self._wanted).any(axis=2), 2 * OUTLINE + 1
        grown = ndimage.maximum_filter(changed, reach)
        self._is_wrong &= grown == ndimage.minimum_filter(changed, reach)

    def require_colour(self, box: tuple[int, int, int, int], colour: str) -> None:
        area = _area(box)
        self._wanted[area] = ImageColor.getcolor(colour, "RGBA")
        away = np.abs(self._wanted[area] - self._found[area]).max(axis=2, initial=0)
        self._is_wrong[area] = away > self._tolerance

    def largest_mismatch(self) -> tuple[str, str] | None:
        """The expected and the found colour in the largest wrong region. None if they match."""
        if (count := int(self._is_wrong.sum())) <= MAX_STRAY_PIXELS:
            return None
        patches, _ = ndimage.label(self._is_wrong)
        rows, columns = np.nonzero(patches == np.bincount(patches.ravel())[1:].argmax() + 1)
        y, x = rows[len(rows) // 2], columns[len(rows) // 2]
        wanted, found = (f"{_colour(it[y, x])} at {x}, {y}" for it in (self._wanted, self._found))
        return wanted, f"{found}; {count:,} pixels are wrong"

    def _unmatched(
        self, one: NDArray[np.int16], other: NDArray[np.int16], slack: int
    ) -> NDArray[np.bool_]:
        reach = 2 * slack + 1, 2 * slack + 1, 1
        below = one < ndimage.minimum_filter(other, reach) - self._tolerance
        above = one > ndimage.maximum_filter(other, reach) + self._tolerance
        return np.asarray((below | above).any(axis=2))


def _array(image: Image.Image) -> NDArray[np.int16]:
    """Premultiplied, so that the colour under a transparent pixel does not count."""
    return np.array(image.convert("RGBa"), np.int16)


def _area(box: tuple[int, int, int, int]) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(max(0, y), y + height), slice(max(0, x), x + width)


def _colour(pixel: NDArray[np.int16]) -> str:
    if pixel[3] < 255:
        return "Partly transparent" if pixel[3] else "Transparent"
    return "#" + bytes(pixel[:3].tolist()).hex()
