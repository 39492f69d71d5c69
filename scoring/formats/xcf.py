"""Writes a drawing's layers as an XCF file, GIMP's own format."""

import struct
import zlib
from collections.abc import Callable, Sequence
from functools import partial

from PIL import Image

from scoring.formats import drawings

SIGNATURE = b"gimp xcf v008\0"  # the first version with zlib
RGB, RGBA, EIGHT_BITS = 0, 1, 150
VISIBLE, COMPRESSION, ZLIB = 8, 17, b"\2"
END = bytes(8)  # of a list of properties
TILE = 64

# Builds a part's bytes from its offset in the file, since pointers are absolute.
Part = Callable[[int], bytes]


def export(drawing: bytes) -> bytes:
    layers = drawings.layers(drawing.decode())
    head = SIGNATURE + _numbers(*layers[0].image.size, RGB, EIGHT_BITS, COMPRESSION, 1) + ZLIB + END
    return _with_pointers(head, [partial(_layer, it) for it in reversed(layers)], 0, zeros=2)


def _layer(layer: drawings.Layer, offset: int) -> bytes:
    name, size = layer.name.encode() + b"\0", layer.image.size
    head = _numbers(*size, RGBA, len(name)) + name + _numbers(VISIBLE, 4, layer.is_visible) + END
    hierarchy = partial(_with_pointers, _numbers(*size, 4), [partial(_level, layer.image)])
    return _with_pointers(head, [hierarchy], offset)


def _level(image: Image.Image, offset: int) -> bytes:
    def tile(x: int, y: int, _: int) -> bytes:
        box = x, y, min(x + TILE, image.width), min(y + TILE, image.height)
        return zlib.compress(image.crop(box).tobytes())

    rows, columns = range(0, image.height, TILE), range(0, image.width, TILE)
    tiles = [partial(tile, x, y) for y in rows for x in columns]
    return _with_pointers(_numbers(*image.size), tiles, offset)


def _with_pointers(head: bytes, parts: Sequence[Part], offset: int, zeros: int = 1) -> bytes:
    """The header, a pointer to each part, the zeros that terminate the list, and the parts."""
    start = offset + len(head) + 4 * (len(parts) + zeros)
    pointers, body = [], b""
    for part in parts:
        pointers.append(start + len(body))
        body += part(pointers[-1])
    return head + _numbers(*pointers, *[0] * zeros) + body


def _numbers(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}I", *numbers)
