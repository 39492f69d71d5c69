"""The screen recording: a frame whenever the screen changes, timed by the event log's clock.

The rule is in docs/recording.md.
"""

import asyncio
import contextlib
import io
import itertools
import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vm_gateway.capture.spool import SpoolFile
from vm_gateway.rfb.screen import Pixels, Screen

MILLISECOND = Fraction(1, 1000)
FRAME_SECONDS = 0.08
MAX_WAITING_FRAMES = 8
SEEK_SECONDS = 5
X264 = {"preset": "superfast", "tune": "zerolatency", "qp": "28", "threads": "1"}
# Keyframes are about half of the file, and a seek decodes every frame since the last one.
X264["g"] = "45"
# The wide search finds scrolled text again. Deblocking would blur letters and slow each seek.
X264["x264-params"] = "me=umh:merange=128:no-deblock=1:scenecut=0:ipratio=1"
# H.264's filler data ends each frame, since NUT's reader does not report one that was cut short.
FRAME_END = b"\x00\x00\x01\x0c\xff\x80"

# The horizontal strips that changed since the previous frame, by their top and bottom rows.
Strips = dict[tuple[int, int], Pixels]


class Recorder:
    """Takes frames on the event loop and encodes in a thread, so encoding cannot delay them."""

    def __init__(self, path: Path, screen: Screen, clock: Callable[[], float]) -> None:
        self._screen = screen
        self._size = screen.size
        self._began = time.monotonic() - clock()
        self._taken_at = -math.inf
        self._earliest = 0
        self._waiting: asyncio.Queue[tuple[int, Strips] | None] = asyncio.Queue()
        self._take(self._began)
        self._encoding = asyncio.create_task(self._encode(_Video(path, *self._size)))
        self._following = asyncio.create_task(self._follow())

    def before_input(self) -> None:
        """Record the screen as it is now, and give all later frames a time after the input."""
        self._take_changes()
        self._earliest = max(self._earliest, self._milliseconds(time.monotonic()) + 2)

    async def stop(self) -> None:
        self._following.cancel()
        self._take_changes()
        self._take(time.monotonic())  # makes the video as long as the attempt
        self._waiting.put_nowait(None)
        await self._encoding

    @property
    def _has_changes(self) -> bool:
        return self._screen.changed_at > self._taken_at

    async def _follow(self) -> None:
        while True:
            while not self._has_changes:
                await self._screen.next_update()
            taken_at = self._taken_at
            await asyncio.sleep(FRAME_SECONDS)
            if self._taken_at == taken_at:
                self._take_changes()

    def _take_changes(self) -> None:
        if self._has_changes and self._waiting.qsize() < MAX_WAITING_FRAMES:
            self._take(self._screen.changed_at)

    def _take(self, shown_at: float) -> None:
        if self._screen.size == self._size:
            changed = self._screen.strips_since(self._taken_at)
            strips = {(top, top + len(pixels)): pixels for top, pixels in changed}
        else:
            strips = {(0, self._size[1]): self._screen.pixels.copy()}
        milliseconds = max(self._milliseconds(shown_at), self._earliest)
        self._taken_at, self._earliest = self._screen.changed_at, milliseconds + 1
        self._waiting.put_nowait((milliseconds, strips))

    def _milliseconds(self, moment: float) -> int:
        return math.floor((moment - self._began) * 1000)

    async def _encode(self, video: "_Video") -> None:
        with contextlib.closing(video):
            while frame := await self._waiting.get():
                await asyncio.to_thread(video.write, *frame)


class _Video:
    """Writes NUT, which is readable up to its last frame if the gateway is killed."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self._spool = SpoolFile(path)
        self._file = av.open(self._spool, "w", "nut", options={"flush_packets": "1"})
        self._stream = self._file.add_stream("libx264", options=X264)
        self._stream.width, self._stream.height = width, height
        self._stream.pix_fmt = "yuv420p"
        self._stream.time_base = self._stream.codec_context.time_base = MILLISECOND
        self._frame = av.VideoFrame(width, height, "yuv420p")
        self._frame.time_base = MILLISECOND
        self._converter = VideoReformatter()

    def write(self, milliseconds: int, strips: Strips) -> None:
        for (top, bottom), pixels in strips.items():
            strip = av.VideoFrame.from_numpy_buffer(pixels, "bgra")
            size = self._frame.width, bottom - top
            strip = self._converter.reformat(strip, *size, "yuv420p", threads=1)
            rows = top, top // 2, top // 2  # the two colour planes have half the height
            for old, new, row in zip(planes(self._frame), planes(strip), rows, strict=True):
                old[row : row + len(new)] = new
        self._frame.pts = milliseconds
        for encoded in self._stream.encode(self._frame):
            packet = av.Packet(bytes(encoded) + FRAME_END)
            packet.stream, packet.is_keyframe = self._stream, encoded.is_keyframe
            packet.pts, packet.dts, packet.time_base = encoded.pts, encoded.dts, MILLISECOND
            self._file.mux(packet)

    def close(self) -> None:
        """The encoder holds no frame back, so there is none to flush."""
        self._file.close()
        self._spool.close()


def planes(frame: av.VideoFrame) -> Iterator[Pixels]:
    for plane in frame.planes:
        content = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
        yield content.reshape(plane.height, -1)[:, : plane.width]


def from_pictures(path: Path, size: tuple[int, int], shown: Iterable[tuple[float, Pixels]]) -> None:
    """Make a recording from pictures, each with its start in seconds, in rising order."""
    with contextlib.closing(_Video(path, *size)) as video:
        for seconds, pixels in shown:
            video.write(round(seconds * 1000), {(0, size[1]): pixels})


def frames_at(mp4: IO[bytes], moments: Iterable[float]) -> Generator[av.VideoFrame, None, None]:
    """The frame shown at each of these rising times. Raises FFmpegError or ValueError."""
    with av.open(mp4, "r") as video:
        assert isinstance(video, av.container.InputContainer)
        frames = video.decode(video=0)
        if not (shown := next(frames, None)):
            raise ValueError("its recording has no frame")
        coming = next(frames, None)
        for moment in moments:
            if coming and SEEK_SECONDS < moment - coming.time < math.inf:
                video.seek(int(moment * av.time_base))
                frames = video.decode(video=0)
                shown, coming = next(frames, shown), next(frames, None)
            while coming and coming.time <= moment:
                shown, coming = coming, next(frames, None)
            yield shown


def as_png(frame: av.VideoFrame) -> bytes:
    png = io.BytesIO()
    Image.fromarray(frame.to_ndarray(format="rgb24")).save(png, "PNG", compress_level=3)
    return png.getvalue()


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
    written = source.size or 0
    with contextlib.suppress(av.InvalidDataError, av.EOFError):  # where it was cut short
        for packet in source.demux():
            if not packet.size or packet.pts is None or packet.pos is None:
                continue
            if packet.pos + packet.size >= written and not bytes(packet).endswith(FRAME_END):
                return
            packet.dts = packet.pts
            yield packet
