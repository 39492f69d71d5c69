"""What each click and drag did to the screen, read from the recording."""

import bisect
import io
import math
from contextlib import closing
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from humangap.protocol.actions import Pointed
from scoring.analysis.signals import ScreenChange
from sessions.eventlog.gestures import Gesture
from sessions.models import Attempt
from vm_gateway.capture import events, recording

Luma = NDArray[np.uint8]

# A click that the next action follows sooner has had no time to show its effect.
LEAST_SECONDS, MOST_SECONDS = 0.25, 3.0
POINTER_PIXELS, POINTER_LAG_SECONDS = 24, 0.2
PATCH = 16
# The video's noise stays under this difference in brightness, and a caret under this area.
NOISE, CARET_AREA = 12, 80


def points(gesture: Gesture) -> tuple[tuple[int, int], ...]:
    """Where a click was, or both ends of a drag."""
    if gesture.verb.startswith("Scroll"):
        return ()
    return tuple((it.x or 0, it.y or 0) for it in gesture.actions if isinstance(it, Pointed))


def measure(attempt: Attempt, gestures: list[Gesture]) -> dict[int, ScreenChange]:
    """Screen changes by the index of their gesture. Raises OSError, ValueError or FFmpegError."""
    starts = [*(it.t for it in gestures), attempt.last_event_seconds]
    spans = {
        place: (start, min(following, gestures[place].until + MOST_SECONDS))
        for place, (start, following) in enumerate(pairwise(starts))
        if points(gestures[place]) and following - gestures[place].until >= LEAST_SECONDS
    }
    if not spans:
        return {}
    moves = _moves(attempt)
    moments = [moment for span in spans.values() for moment in span]
    with attempt.recording.open("rb") as file, closing(recording.frames_at(file, moments)) as shown:
        frames = (next(recording.planes(frame)).copy() for frame in shown)  # only the brightness
        return {
            place: _effect(before, after, _pointer_places(moves, *span))
            for (place, span), before, after in zip(spans.items(), frames, frames, strict=False)
        }


def pack(effects: dict[int, ScreenChange]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, places=[*effects], effects=[*effects.values()])
    return packed.getvalue()


def unpack(packed: bytes) -> dict[int, ScreenChange]:
    with np.load(io.BytesIO(packed)) as arrays:
        return dict(zip(arrays["places"].tolist(), arrays["effects"], strict=True))


def _moves(attempt: Attempt) -> list[events.Move]:
    """The pointer's moves, beginning with its start in the middle of the screen."""
    moves = []
    with attempt.event_log.open("rb") as log:
        for event, _ in events.read(log):
            if isinstance(event, events.LogStart):
                moves.append(events.Move(t=-math.inf, x=event.width // 2, y=event.height // 2))
            elif isinstance(event, events.Move):
                moves.append(event)
    return moves


def _pointer_places(moves: list[events.Move], start: float, end: float) -> set[tuple[int, int]]:
    """Where a moving pointer was drawn into the recording, so that it can be masked out."""
    first = bisect.bisect(moves, start - POINTER_LAG_SECONDS, key=lambda it: it.t)
    last = bisect.bisect_left(moves, end, key=lambda it: it.t)
    return {(it.x, it.y) for it in moves[first - 1 : last]} if first < last else set()


def _effect(before: Luma, after: Luma, pointer: set[tuple[int, int]]) -> ScreenChange:
    change = after.astype(np.int16) - before
    change[np.abs(change) < NOISE] = 0
    for x, y in pointer:
        rows, columns = (slice(max(it - POINTER_PIXELS, 0), it + POINTER_PIXELS) for it in (y, x))
        change[rows, columns] = 0
    down, across = (side // PATCH for side in change.shape)
    if np.count_nonzero(change) <= CARET_AREA:
        return np.zeros((down, across), np.int8)
    patches = change[: down * PATCH, : across * PATCH].reshape(down, PATCH, across, PATCH)
    means = patches.mean(axis=(1, 3)) / 2
    effect: ScreenChange = (np.sign(means) * np.ceil(np.abs(means)).clip(0, 127)).astype(np.int8)
    return effect
