"""Writes the export's screenshots and accessibility trees."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
from django.core.files.storage import default_storage
from PIL import Image

from humangap.trajectories.records import ObservationRecord, Size
from sessions import blobs
from sessions.models import Attempt
from vm_gateway.capture import recording

PICTURES, TREES = "pictures", "trees"
SUFFIXES = {PICTURES: "png", TREES: "xml"}
HALF_A_MILLISECOND = 0.0005


class Files:
    """Each file is named by its checksum, and so stored once. Methods return relative paths."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def copy(self, attempt: Attempt, kind: str, checksum: str) -> str:
        """Copies one of the attempt's stored PICTURES or TREES. Empty without a checksum."""
        name = checksum and _name(kind, checksum)
        if name and not (self._folder / name).exists():
            self._write(name, blobs.get(checksum, attempt.folder_of(checksum)))
        return name

    def size(self, name: str) -> Size:
        with Image.open(self._folder / name) as picture:
            return Size(*picture.size)

    def recorded(self, attempt: Attempt, times: Iterable[float]) -> Iterator[ObservationRecord]:
        """The recording's last frame before each of the times, which must be in order."""
        with default_storage.open(attempt.recording.name) as file:
            last, seen = None, ObservationRecord()
            for frame in recording.frames_at(file, (it - HALF_A_MILLISECOND for it in times)):
                last, seen = frame, seen if frame is last else self._frame(frame)
                yield seen

    def _frame(self, frame: av.VideoFrame) -> ObservationRecord:
        png = recording.as_png(frame)
        name = _name(PICTURES, hashlib.sha256(png).hexdigest())
        self._write(name, png)
        return ObservationRecord(name, Size(frame.width, frame.height))

    def _write(self, name: str, content: bytes) -> None:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / name).write_bytes(content)


def _name(kind: str, checksum: str) -> str:
    return f"{kind}/{checksum[:2]}/{checksum}.{SUFFIXES[kind]}"
