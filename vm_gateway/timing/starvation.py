"""Measures whether a host starves a desktop of CPU time. docs/clock.md has the rule."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass

from pydantic import BaseModel

from vm_gateway.rfb.screen import Screen
from vm_gateway.timing import cpu_time
from vm_gateway.timing.clock import awake

SAMPLE_SECONDS = 1
STARVED_BELOW_CORES = 0.25
STARVED_FROM_PRESSURE = 0.5
STARVED_FROM_DELAY_SECONDS = 1
BUSY_FROM_CORES = 0.5
VOID_FROM_SECONDS, VOID_FROM_SHARE = 10, 0.1
STARVED = "Its host starved it"
REMEDY = "Stop other work there, or lower HUMANGAP_DESKTOPS."


@dataclass(frozen=True)
class CpuSample:
    seconds: float
    got: float  # cores
    waited: float  # the mean number of threads that were waiting for a core
    input_delay: float | None = None
    is_input_late: bool = False

    @property
    def wanted(self) -> float:
        """In cores, up to the one core that a desktop is entitled to."""
        return min(1, self.got + self.waited)

    @property
    def pressure(self) -> float:
        """The share of a core that was wanted and not given. It is 0 if a core was kept busy."""
        return max(0, self.wanted - self.got)

    @property
    def is_starved(self) -> bool:
        is_held_up = self.pressure >= STARVED_FROM_PRESSURE or self.is_input_late
        return is_held_up and self.got < STARVED_BELOW_CORES


class CpuReport(BaseModel):
    """How much CPU time the host withheld from a desktop over some period."""

    seconds: float
    cpu_pressure: float
    starved_seconds: float
    input_delay_ms: int | None  # the 95th percentile

    def starvation(self, out_of_seconds: float = 0) -> str | None:
        """The cause for voiding the attempt, if it was starved for too long."""
        bound = VOID_FROM_SHARE * max(self.seconds, out_of_seconds)
        if self.starved_seconds < max(VOID_FROM_SECONDS, bound):
            return None
        delay = f", input delay {self.input_delay_ms:,} ms" if self.input_delay_ms else ""
        return (
            f"{STARVED} for {self.starved_seconds:.0f} of {self.seconds:.0f} s (CPU "
            f"pressure {self.cpu_pressure:.0%}{delay}). {REMEDY}"
        )


class Meter:
    """Samples one desktop's CPU use. Its report covers the time since the last `restart`."""

    def __init__(self, processes: cpu_time.ProcessTree, screen: Screen) -> None:
        self._processes, self._screen = processes, screen
        self._samples: list[CpuSample] = []
        self._recent: deque[CpuSample] = deque(maxlen=2)
        self._withheld, self._sampled_at = 0.0, awake()
        self._delay: float | None = None
        self._asked_at: float | None = None
        self._late_from = math.inf

    def restart(self) -> None:
        self._samples = []

    async def time_input(self, late_from: float) -> None:
        """Keep timing a request to the X server, which waits in the same queues as input does."""
        self._late_from = late_from
        try:
            while self._processes:
                self._asked_at = awake()
                await self._screen.refresh()
                self._delay, self._asked_at = awake() - self._asked_at, None
                await asyncio.sleep(SAMPLE_SECONDS)
        finally:
            self._delay = self._asked_at = None

    async def sample(self, children: cpu_time.Children, scanned_at: float) -> None:
        seconds = scanned_at - self._sampled_at
        if seconds < SAMPLE_SECONDS / 2 or not self._processes:  # it is new, or a stand-in
            return
        self._sampled_at = scanned_at
        ran, waited = await asyncio.to_thread(self._processes.since_last, children, seconds)
        delay = self._delay if self._asked_at is None else awake() - self._asked_at
        is_late = (delay or 0) >= self._late_from
        self.add(CpuSample(seconds, ran / seconds, waited / seconds, delay, is_late))

    def add(self, sample: CpuSample) -> None:
        self._samples.append(sample)
        self._recent.append(sample)
        self._withheld += sample.pressure * sample.seconds

    def served_seconds(self) -> float:
        """A clock that leaves out the CPU time that the host has withheld from the desktop."""
        return awake() - self._withheld

    @property
    def is_busy(self) -> bool:
        """Judged by two samples, so that a program's short pause is not taken for its end."""
        return any(it.wanted >= BUSY_FROM_CORES for it in self._recent)

    @property
    def is_starved(self) -> bool:
        return bool(self._recent) and self._recent[-1].is_starved

    def cpu_report(self) -> CpuReport:
        seconds = sum(it.seconds for it in self._samples)
        delays = sorted(it.input_delay for it in self._samples if it.input_delay is not None)
        slow = delays[math.ceil(0.95 * len(delays)) - 1] if delays else None
        return CpuReport(
            seconds=seconds,
            cpu_pressure=sum(it.pressure * it.seconds for it in self._samples) / (seconds or 1),
            starved_seconds=sum(it.seconds for it in self._samples if it.is_starved),
            input_delay_ms=None if slow is None else round(1000 * slow),
        )
