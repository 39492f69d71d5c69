"""Waits for a desktop to come to rest. On a crowded host each wait is that much longer."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from pydantic import ValidationError

from vm_gateway import wire
from vm_gateway.errors import DesktopFault
from vm_gateway.rfb.screen import Screen
from vm_gateway.timing import settling, starvation

# A desktop that needs longer for its time than this is starved.
STRETCH, STRETCH_SECONDS = 1 / starvation.STARVED_BELOW_CORES, 40

AskHelper = Callable[[wire.Message], Awaitable[wire.Message]]


def longest(seconds: float) -> float:
    """How long a wait with this limit can take on a starved host."""
    return STRETCH * seconds + STRETCH_SECONDS


class Rest:
    """Each wait returns whether the desktop rested before its `seconds` were used up."""

    def __init__(
        self, ask_helper: AskHelper, screen: Screen, meter: starvation.Meter, slowness: float
    ) -> None:
        self.activity = settling.Activity(slowness)
        self._ask_helper, self._screen, self._meter = ask_helper, screen, meter
        self._slowness = slowness

    async def full(self, calm: float, seconds: float) -> bool:
        """Until no program has worked and the picture has not changed for `calm`."""
        time_left = self._countdown(seconds)
        while (left := time_left()) > 0:
            reply = await self._ask_helper({"op": "settle", "calm": calm, "seconds": left})
            if "refused" in reply:
                return False
            is_still = time.monotonic() - self._screen.changed_at >= calm / 2
            if is_still and reply.get("settled", True):
                return True
        return False

    async def after_step(self, calm: float, seconds: float) -> bool:
        """As `full`, but what went on steadily before an agent's step is overlooked."""
        began, time_left = time.monotonic(), self._countdown(seconds)
        while (left := time_left()) > 0:
            if self._slowness > 1:  # an emulated X server lags behind input and programs
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._screen.refresh(), left)
            if not await self._sample():
                return False
            if self.activity.has_rested(calm, since=began):
                return True
            await asyncio.sleep(settling.POLL_SECONDS)
        return False

    async def after_hard_work(self, seconds: float) -> bool:
        """Until no program works hard, whatever the picture does."""
        time_left = self._countdown(seconds)
        while self._meter.is_busy and time_left() > 0:
            await asyncio.sleep(settling.POLL_SECONDS)
        return not self._meter.is_busy

    async def keep_sampling(self) -> None:
        """`after_step` needs to know what went on before the step."""
        with contextlib.suppress(DesktopFault):
            while True:
                if time.monotonic() - self.activity.sampled_at >= settling.SLICE_SECONDS:
                    await self._sample()
                await asyncio.sleep(self.activity.slice_seconds)

    async def _sample(self) -> bool:
        reply = await self._ask_helper({"op": "usage"})
        with contextlib.suppress(ValidationError):  # the guest is hostile; the wait then runs out
            usage, tiles = settling.Usage.model_validate(reply), self._screen.tiles_changed_at
            self.activity.add(settling.Sample(time.monotonic(), usage, tiles.copy()))
        return "refused" not in reply

    def _countdown(self, seconds: float) -> Callable[[], float]:
        served, latest = self._meter.served() + seconds, time.monotonic() + longest(seconds)
        return lambda: min(served - self._meter.served(), latest - time.monotonic())
