"""The screen recording: a frame whenever the screen changes, timed by the event log's clock."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from vm_gateway.screen import Pixels, Screen

MILLISECOND = Fraction(1, 1000)
FRAME_SECONDS = 0.1
X264 = {"preset": "superfast", "tune": "zerolatency", "crf": "24", "g": "100", "threads": "1"}


class Recorder:
    """Writes NUT, which is readable up to its last frame if the gateway is killed."""

    def __init__(self, path: Path, screen: Screen, clock: Callable[[], float]) -> None:
        self._screen = screen
        self._clock = clock
        self._file = av.open(str(path), "w", "nut", options={"flush_packets": "1"})
        self._stream = self._file.add_stream("libx264", options=X264)
        self._stream.width, self._stream.height = screen.size
        self._stream.pix_fmt = "yuv420p"
        self._stream.time_base = self._stream.codec_context.time_base = MILLISECOND
        self._last_time = -1
        self._stopping = asyncio.Event()
        self._task = asyncio.create_task(self._record(screen.pixels.copy()))

    async def stop(self) -> None:
        self._stopping.set()
        await self._task

    async def _record(self, first: Pixels) -> None:
        with self._file:
            shown = self._screen.changed_at
            await asyncio.to_thread(self._write, first, 0)
            while not self._stopping.is_set():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), FRAME_SECONDS)
                if self._screen.changed_at != shown:
                    shown = self._screen.changed_at
                    await asyncio.to_thread(self._write, self._screen.pixels.copy(), self._clock())
            # One more frame makes the video as long as the attempt.
            await asyncio.to_thread(self._write, self._screen.pixels.copy(), self._clock())
            self._file.mux(self._stream.encode(None))

    def _write(self, pixels: Pixels, seconds: float) -> None:
        frame = av.VideoFrame.from_numpy_buffer(pixels, "bgra")
        frame = frame.reformat(self._stream.width, self._stream.height, "yuv420p")
        frame.pts = self._last_time = max(round(seconds * 1000), self._last_time + 1)
        frame.time_base = MILLISECOND
        self._file.mux(self._stream.encode(frame))


def to_mp4(recording: Path, target: Path) -> bool:
    """Repack a recording for browsers, as far as it goes. False if it holds no frame."""
    try:
        source = av.open(str(recording))
    except av.FFmpegError:
        return False
    with source:
        packets = _whole_packets(source)
        if (first := next(packets, None)) is None:
            return False
        with av.open(str(target), "w", "mp4", options={"movflags": "faststart"}) as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            for packet in itertools.chain([first], packets):
                packet.stream = stream
                output.mux(packet)
    return True


def _whole_packets(source: av.container.InputContainer) -> Iterator["av.Packet[av.stream.Stream]"]:
    with contextlib.suppress(av.InvalidDataError, av.EOFError):  # where it was cut short
        for packet in source.demux():
            if packet.size and packet.pts is not None and not packet.is_corrupt:
                packet.dts = packet.pts
                yield packet
