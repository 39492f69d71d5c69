"""Decides when the effects of an agent's step are over. docs/desktops.md has the rule.

Steady activity, such as a video, is ignored. Activity is steady if it shows in each of the last
`SLICES` slices of time. Changes on the screen are tracked in square tiles.
"""

from collections import Counter, deque
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

POLL_SECONDS = 0.03
# Shorter than the idle time after a step, so that the step's work never looks steady at the next.
SLICE_SECONDS = 0.3
SLICES = 4
BUSY_SHARE_OF_A_CORE = 0.12
HEADROOM = 2  # a steady program is ignored up to this multiple of its lowest recent CPU use
NONSTOP_SHARE = 0.75  # of the samples, in which a thread must want the CPU
VIDEO_TILES = 12  # more than a spinner or a progress bar changes
MAX_THREADS = 4096

Tiles = NDArray[np.bool_]


class Usage(BaseModel):
    """The helper's report: each process's CPU seconds, and the threads that want the CPU."""

    used: dict[int, FiniteFloat] = Field(default={}, max_length=MAX_THREADS)
    waiting: set[tuple[int, int]] = Field(default=set(), max_length=MAX_THREADS)


@dataclass(frozen=True)
class ActivitySample:
    at: float
    usage: Usage
    tiles_changed_at: NDArray[np.float64]


@dataclass(frozen=True)
class Span:
    samples: list[ActivitySample]

    @property
    def seconds(self) -> float:
        return self.samples[-1].at - self.samples[0].at

    def shares(self) -> dict[int, float]:
        before, after = self.samples[0].usage.used, self.samples[-1].usage.used
        return {pid: (used - before.get(pid, 0)) / self.seconds for pid, used in after.items()}

    def changed(self) -> Tiles:
        return self.samples[-1].tiles_changed_at > self.samples[0].at

    def nonstop_programs(self) -> set[int]:
        """Those with a thread that hardly pauses. A video player sleeps between frames."""
        counts = Counter(thread for each in self.samples for thread in each.usage.waiting)
        enough = NONSTOP_SHARE * len(self.samples)
        return {pid for (pid, _), count in counts.items() if count >= enough}


class Activity:
    """Recent samples of a desktop's CPU use and screen changes."""

    def __init__(self, slowness: float) -> None:
        self.slice_seconds = SLICE_SECONDS * slowness
        self._samples: deque[ActivitySample] = deque()
        self._usual_shares: dict[int, float] = {}
        self._usual_area: Tiles | np.bool_ = np.False_
        self._was_animated = False

    @property
    def sampled_at(self) -> float:
        return self._samples[-1].at if self._samples else 0

    def add(self, sample: ActivitySample) -> None:
        self._samples.append(sample)
        while sample.at - self._samples[0].at > 4 * SLICES * self.slice_seconds:
            self._samples.popleft()

    def begin_step(self) -> None:
        """Remember what is steady now, since the coming step cannot have caused it."""
        slices = self._slices(since=0)
        self._usual_shares, self._usual_area = _steady_shares(slices), np.False_
        self._was_animated = bool(slices) and all(each.changed().any() for each in slices)
        if self._was_animated:
            self._usual_area = np.all([_box_around(each.changed()) for each in slices], axis=0)

    def has_settled(self, idle: float, since: float) -> bool:
        if not (spans := self._spans([idle], since)):
            return False
        (span,), last, slices = spans, self._samples[-1], self._slices(since)
        # In a video that played before, a small thing may have moved on to a new place.
        enough = 1 if self._was_animated else VIDEO_TILES
        if slices and all(self._count_new(each.changed()) >= enough for each in slices):
            working = Span([it for each in slices for it in each.samples]).nonstop_programs()
            videos = {pid: it for pid, it in _steady_shares(slices).items() if pid not in working}
            return _is_idle(span, self._usual_shares | videos, is_animated=True)
        # Half the idle time fits between two blinks of a caret.
        if self._count_new(last.tiles_changed_at > last.at - idle / 2):
            return False
        return _is_idle(span, self._usual_shares, is_animated=self._was_animated)

    def _count_new(self, changed: Tiles) -> int:
        return int((changed & ~self._usual_area).sum())

    def _slices(self, since: float) -> list[Span]:
        return self._spans([SLICE_SECONDS] + [self.slice_seconds] * (SLICES - 1), since)

    def _spans(self, lengths: list[float], since: float) -> list[Span]:
        """Spans just over these lengths, going back from now. Empty if the past is too short."""
        spans: list[Span] = []
        samples: list[ActivitySample] = []
        for sample in takewhile(lambda it: it.at >= since, reversed(self._samples)):
            samples.insert(0, sample)
            if samples[-1].at - sample.at > lengths[len(spans)]:
                spans.append(Span(samples))
                samples = [sample]
                if len(spans) == len(lengths):
                    return spans
        return []


def _steady_shares(slices: list[Span]) -> dict[int, float]:
    shares = [each.shares() for each in slices]
    least = {pid: min(each.get(pid, 0) for each in shares) for pid in set().union(*shares)}
    return {pid: share for pid, share in least.items() if share > 0}


def _box_around(tiles: Tiles) -> Tiles:
    rows, columns = tiles.nonzero()
    box = np.zeros_like(tiles)
    box[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = True
    return box


def _is_idle(span: Span, usual: dict[int, float], *, is_animated: bool) -> bool:
    extra = (share - HEADROOM * usual.get(pid, 0) for pid, share in span.shares().items())
    # On a crowded host a program at work may get little time, but it is seen to want more.
    waits = [any(pid not in usual for pid, _ in each.usage.waiting) for each in span.samples]
    if is_animated:  # each frame wakes other programs for a moment
        waits = [first and second for first, second in pairwise(waits)]
    return not any(waits) and sum(max(0, share) for share in extra) <= BUSY_SHARE_OF_A_CORE
