"""Thumbnails and partial recordings of a running attempt, for viewers.

Each is made once however many viewers ask, and in a thread, so that input is not held up.
"""

import asyncio
import io
import math
import tempfile
import time
from pathlib import Path

from PIL import Image

from vm_gateway import wire
from vm_gateway.capture import recording
from vm_gateway.rfb.screen import Pixels, Screen

THUMBNAIL_WIDTH = 480
REPACK_SECONDS = 1
CHUNK_BYTES = 2**18


class Previews:
    def __init__(self, screen: Screen, recorded: Path) -> None:
        self._screen, self._recorded = screen, recorded
        self._thumbnail, self._thumbnail_at = b"", -math.inf
        self._mp4, self._repacked_at = b"", -math.inf
        self._repacking = asyncio.Lock()

    async def thumbnail(self) -> bytes:
        if self._thumbnail_at != self._screen.changed_at:
            self._thumbnail_at = self._screen.changed_at
            self._thumbnail = await asyncio.to_thread(_small_jpeg, self._screen.pixels.copy())
        return self._thumbnail

    async def send_recording(self, browser: wire.Stream) -> None:
        """Send the recording so far: its length in eight bytes, and then an MP4 file."""
        asked_at = time.monotonic()
        async with self._repacking:
            if self._repacked_at < asked_at:
                await asyncio.sleep(max(0, self._repacked_at + REPACK_SECONDS - time.monotonic()))
                self._repacked_at = time.monotonic()
                self._mp4 = await asyncio.to_thread(_as_mp4, self._recorded)
            mp4 = memoryview(self._mp4)
        reader, writer = browser
        writer.write(len(mp4).to_bytes(8))
        for start in range(0, len(mp4), CHUNK_BYTES):
            writer.write(mp4[start : start + CHUNK_BYTES])
            await writer.drain()
        await reader.read(1)  # websockify drops unsent data if this side closes first


def _small_jpeg(pixels: Pixels) -> bytes:
    size, output = (pixels.shape[1], pixels.shape[0]), io.BytesIO()
    picture = Image.frombytes("RGB", size, pixels.data, "raw", "BGRX")
    picture.reduce(math.ceil(size[0] / THUMBNAIL_WIDTH)).save(output, "JPEG", quality=70)
    return output.getvalue()


def _as_mp4(recorded: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "recording.mp4")
        return video.read_bytes() if recording.to_mp4(recorded, video) else b""
