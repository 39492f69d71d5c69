"""A screen as PNG. Only the strips that changed since the last one are compressed again."""

import asyncio
import math
import struct
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from vm_gateway.rfb.screen import TILE, Pixels, Screen

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER, LAST_BLOCK = b"\x78\x01", b"\x03\x00"
ADLER_MODULUS = 65521
FROM_ABOVE = 2  # PNG's filter "Up"


class Strip(NamedTuple):
    deflated: bytes
    adler: int
    length: int


class Screenshots:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._pixels: Pixels | None = None
        self._strips: dict[int, Strip] = {}
        self._taken_at = -math.inf
        self._taking = asyncio.Lock()

    async def take(self) -> bytes:
        async with self._taking:
            await self._screen.refresh()
            pixels, changed_at = self._screen.pixels, self._screen.changed_at
            is_new = pixels is not self._pixels
            changed = self._screen.strips_since(-math.inf if is_new else self._taken_at)
            fresh = await asyncio.to_thread(lambda: {top: _deflate(it) for top, it in changed})
            self._strips = fresh if is_new else self._strips | fresh
            self._pixels, self._taken_at = pixels, changed_at
            return _png(pixels, [self._strips[top] for top in range(0, len(pixels), TILE)])


def _deflate(pixels: Pixels) -> Strip:
    """Compress a strip so that it can be joined to others: self-contained and byte-aligned."""
    height, width, _ = pixels.shape
    picture = Image.frombytes("RGB", (width, height), pixels.data, "raw", "BGRX")
    rows = np.frombuffer(picture.tobytes(), np.uint8).reshape(height, -1)
    lines = np.zeros((height, 1 + 3 * width), np.uint8)
    lines[0, 1:], lines[1:, 0] = rows[0], FROM_ABOVE
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
    deflated = packer.compress(lines.data) + packer.flush(zlib.Z_SYNC_FLUSH)
    return Strip(deflated, zlib.adler32(lines.data), lines.size)


def _png(pixels: Pixels, strips: list[Strip]) -> bytes:
    header = struct.pack(">IIBBxxx", pixels.shape[1], pixels.shape[0], 8, 2)
    stream = [ZLIB_HEADER, *(it.deflated for it in strips), LAST_BLOCK, _adler(strips).to_bytes(4)]
    chunks = b"IHDR" + header, b"".join([b"IDAT", *stream]), b"IEND"
    return SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def _adler(strips: list[Strip]) -> int:
    """Combine the strips' Adler-32 checksums into that of the whole image."""
    low, high = 1, 0
    for strip in strips:
        high += (strip.adler >> 16) + strip.length * (low - 1)
        low += (strip.adler & 0xFFFF) - 1
    return high % ADLER_MODULUS << 16 | low % ADLER_MODULUS
