"""Decodes an actor's audio or video file, within limits, and measures it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from scoring.formats.actor_files import Unreadable

# The allowed demuxers, by FFmpeg's names. Others, such as a playlist's, could open further files.
FORMATS = {
    "mp3": "MP3",
    "mov": "MP4",
    "matroska": "Matroska",
    "ogg": "Ogg",
    "flac": "FLAC",
    "wav": "WAV",
    "avi": "AVI",
    "mpegts": "MPEG-TS",
}
DECODERS = (
    "h264,hevc,vp8,vp9,theora,mpeg4,mpeg2video,mjpeg,png,"
    "aac,mp3float,mp2,mp2float,vorbis,opus,flac,ac3,pcm_s16le"
)
MAX_PACKETS = 20_000
MAX_FRAME_PIXELS = 2**22
MAX_PIXELS = 2**31
MAX_SAMPLES = 2**24
PITCH_SAMPLES = 2**15

_LIMITS = {"codec_whitelist": DECODERS, "max_pixels": str(MAX_FRAME_PIXELS)}


@dataclass
class Clip:
    format: str
    tags: dict[str, str]
    # Each frame's duration in seconds, and its median colour.
    frames: list[tuple[float, tuple[int, ...]]] = field(default_factory=list)
    sound_seconds: float = 0
    tone: float | None = None

    @property
    def seconds(self) -> float:
        return max(self.sound_seconds, sum(seconds for seconds, _ in self.frames))


def read(file: bytes) -> Clip:
    try:
        with _open(file) as container:
            tags = dict(container.metadata)
            for stream in container.streams.audio[:1]:  # where Ogg keeps them
                tags = stream.metadata | tags
            form = FORMATS[container.format.name.split(",")[0]]
            clip = Clip(form, {name.lower(): value for name, value in tags.items()})
            _measure_audio(container, clip)
        with _open(file) as container:
            _measure_video(container, clip)
    except (av.FFmpegError, ValueError, OSError) as error:
        raise Unreadable("it is not a readable sound or video file") from error
    return clip


def _open(file: bytes) -> InputContainer:
    options = {"format_whitelist": ",".join(FORMATS), "protocol_whitelist": "none"} | _LIMITS
    return av.open(io.BytesIO(file), "r", options=options, metadata_errors="replace")


def _decode(container: InputContainer, stream: Any) -> Iterator[Any]:
    if not stream.codec_context:
        raise Unreadable("its codec is not known")
    stream.codec_context.options = dict(_LIMITS)
    packets = container.demux(stream)
    for packet in islice(packets, MAX_PACKETS):
        try:
            yield from packet.decode()
        except av.InvalidDataError:  # players skip these too, as at the start of a recording
            continue
    if next(packets, None) is not None:
        raise Unreadable("it is too long")


def _measure_audio(container: InputContainer, clip: Clip) -> None:
    for stream in container.streams.audio[:1]:
        samples, count, rate = np.zeros(0), 0, 1
        for frame in _decode(container, stream):
            if (count := count + frame.samples) > MAX_SAMPLES:
                raise Unreadable("it is too long")
            rate = max(1, frame.sample_rate)
            if len(samples) < PITCH_SAMPLES:
                for mono in av.AudioResampler("s16", "mono").resample(frame):
                    samples = np.append(samples, mono.to_ndarray())
        clip.sound_seconds = count / rate
        if samples.any():
            clip.tone = int(np.abs(np.fft.rfft(samples)).argmax()) * rate / len(samples)


def _measure_video(container: InputContainer, clip: Clip) -> None:
    cover = av.stream.Disposition.attached_pic
    for stream in [it for it in container.streams.video if not it.disposition & cover][:1]:
        shown, pixels = [], 0
        for frame in _decode(container, stream):
            if (pixels := pixels + frame.width * frame.height) > MAX_PIXELS:
                raise Unreadable("it is too long")
            small = frame.to_ndarray(width=16, height=16, format="rgb24", interpolation="POINT")
            if frame.time is not None:
                shown.append((frame.time, tuple(map(int, np.median(small, axis=(0, 1))))))
        shown.sort()
        lengths = np.diff([time for time, _ in shown]).tolist() or [0]
        ends = zip([*lengths, lengths[-1]], shown, strict=False)
        clip.frames = [(length, colour) for length, (_, colour) in ends]
