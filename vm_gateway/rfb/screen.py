"""The gateway's own view of a desktop: an RFB client that keeps the current picture."""

import asyncio
import struct
import time

import numpy as np
from numpy.typing import NDArray

from vm_gateway.rfb import codec
from vm_gateway.wire import Stream

Pixels = NDArray[np.uint8]
Rectangle = tuple[int, int, Pixels]

MAX_SIDE = 4096
TILE = 64
BGRX = struct.pack(">BxxxBBBBHHHBBBxxx", 0, 32, 24, 0, 1, 255, 255, 255, 16, 8, 0)


class Screen:
    """The client asks for no cursor shapes, so the server draws the pointer into `pixels`."""

    pixels: Pixels

    def __init__(self) -> None:
        self.changed_at = time.monotonic()
        # Sized for the largest screen, so that a resize does not change its shape.
        self.tiles_changed_at = np.zeros((MAX_SIDE // TILE, MAX_SIDE // TILE))
        self._updated = asyncio.Event()

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    async def connect(self, stream: Stream) -> None:
        self._reader, self._writer = stream
        take = self._reader.readexactly
        await take(len(codec.VERSION))
        self.send(codec.VERSION)
        await take((await take(1))[0])
        self.send(codec.NO_SECURITY)
        if await take(4) != bytes(4):
            raise codec.ProtocolError("the server asks for a password")
        self.send(codec.SHARED)
        width, height, name_length = struct.unpack(">HH16xI", await take(24))
        await self._skip(name_length)
        self._resize(width, height)
        self.send(BGRX + codec.set_encodings([codec.RAW, codec.DESKTOP_SIZE]))
        self.send(codec.request_update(width, height, incremental=False))

    def send(self, message: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(message)

    async def follow(self) -> None:
        """Keep the picture current until the connection fails."""
        try:
            while True:
                match (await self._reader.readexactly(1))[0]:
                    case 0:
                        await self._read_update()
                    case 2:  # bell
                        pass
                    case 3:  # clipboard
                        await self._skip(int.from_bytes((await self._reader.readexactly(7))[3:]))
                    case unknown:
                        raise codec.ProtocolError(f"unknown server message {unknown}")
        finally:
            self._writer.close()

    async def next_update(self) -> None:
        await self._updated.wait()

    async def refresh(self) -> None:
        """Return once the picture holds what the server has drawn so far."""
        self.send(codec.request_update(1, 1, incremental=False))
        await self.next_update()

    def strips_since(self, moment: float) -> list[tuple[int, Pixels]]:
        """Copies of the rows of tiles that have changed, each with its top pixel row."""
        is_changed = self.tiles_changed_at.max(axis=1) > moment
        tops = (top for top in range(0, len(self.pixels), TILE) if is_changed[top // TILE])
        return [(top, self.pixels[top : top + TILE].copy()) for top in tops]

    async def _read_update(self) -> None:
        take = self._reader.readexactly
        (count,) = struct.unpack(">xH", await take(3))
        # Drawn together, so that no frame shows half of an update.
        arrived: list[Rectangle] = []
        room = self.pixels.size
        for _ in range(count):
            x, y, width, height, encoding = struct.unpack(">HHHHi", await take(12))
            if encoding == codec.DESKTOP_SIZE:
                arrived.clear()
                self._resize(width, height)
                continue
            area = self.pixels[y : y + height, x : x + width]
            if encoding != codec.RAW or area.shape != (height, width, 4):
                raise codec.ProtocolError("the server sent a rectangle that was not asked for")
            content = np.frombuffer(await take(area.size), np.uint8).reshape(area.shape)
            arrived.append((x, y, content))
            if (room := room - area.size) < 0:  # a hostile server's update may have no end
                self._draw(arrived)
                arrived.clear()
        self._draw(arrived)
        self.send(codec.request_update(*self.size, incremental=True))
        self._updated.set()
        self._updated.clear()

    def _draw(self, rectangles: list[Rectangle]) -> None:
        now = time.monotonic()
        for x, y, content in rectangles:
            height, width, _ = content.shape
            area = self.pixels[y : y + height, x : x + width]
            # One pixel may be only the answer to `refresh`.
            if area.size > 4 or not np.array_equal(area, content):
                area[:] = content
                self.changed_at = self.tiles_changed_at[_tiles(y, height), _tiles(x, width)] = now

    def _resize(self, width: int, height: int) -> None:
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise codec.ProtocolError(f"a screen of {width}x{height}")
        self.pixels = np.zeros((height, width, 4), np.uint8)

    async def _skip(self, length: int) -> None:
        for start in range(0, length, 2**16):
            await self._reader.readexactly(min(2**16, length - start))


def _tiles(start: int, length: int) -> slice:
    return slice(start // TILE, (start + length - 1) // TILE + 1)
