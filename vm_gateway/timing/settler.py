"""Waits for a desktop to settle. Time that the host withholds does not count against a limit."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from pydantic import ValidationError

from vm_gateway import wire
from vm_gateway.errors import DesktopFault
from vm_gateway.rfb.screen import Screen
from vm_gateway.timing import activity, starvation

# A desktop that takes longer than this to use up a limit is starved.
STRETCH, STRETCH_SECONDS = 1 / starvation.STARVED_BELOW_CORES, 40
SCREEN_ONLY_IDLE_SECONDS = 2


def longest(seconds: float) -> float:
    """How long a wait with this limit can take on a starved host."""
    return STRETCH * seconds + STRETCH_SECONDS


class Settler:
    """Each wait returns whether the desktop settled before its `seconds` were used up."""

    def __init__(
        self, ask_helper: wire.AskHelper, screen: Screen, meter: starvation.Meter, slowness: float
    ) -> None:
        self.is_between_steps = False
        self._activity = activity.Activity(slowness)
        self._ask_helper, self._screen, self._meter = ask_helper, screen, meter
        self._slowness = slowness

    def begin_step(self) -> None:
        self.is_between_steps = True
        self._activity.begin_step()

    async def settle(self, idle: float, seconds: float) -> bool:
        """Between an agent's steps, steady activity is ignored. Set-up and collection ignore
        nothing, since a program that works steadily may be writing the file that they need."""
        wait = self._await_step_effects if self.is_between_steps else self.await_idle
        return await wait(idle, seconds)

    async def await_idle(self, idle: float, seconds: float) -> bool:
        """Until no program has worked and the screen has not changed for `idle` seconds."""
        time_left = self._countdown(seconds)
        while (left := time_left()) > 0:
            reply = await self._ask_helper({"op": "await_idle", "idle": idle, "seconds": left})
            if "refused" in reply:
                return False
            is_still = time.monotonic() - self._screen.changed_at >= idle / 2
            if is_still and reply.get("is_idle", True):
                return True
        return False

    async def _await_step_effects(self, idle: float, seconds: float) -> bool:
        """Like `await_idle`, but ignores what was going on steadily before the agent's step."""
        began, time_left = time.monotonic(), self._countdown(seconds)
        while (left := time_left()) > 0:
            if self._slowness > 1:  # an emulated X server lags behind input and programs
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._screen.refresh(), left)
            if not await self._sample():
                return False
            if self._activity.has_settled(idle, since=began):
                return True
            await asyncio.sleep(activity.POLL_SECONDS)
        return False

    async def await_low_cpu(self, seconds: float) -> bool:
        """Until the desktop uses little CPU, whatever the screen does."""
        time_left = self._countdown(seconds)
        while self._meter.is_busy and time_left() > 0:
            await asyncio.sleep(activity.POLL_SECONDS)
        return not self._meter.is_busy

    async def keep_sampling(self) -> None:
        """To ignore steady activity after a step, we must know what went on before it."""
        with contextlib.suppress(DesktopFault):
            while True:
                if time.monotonic() - self._activity.sampled_at >= activity.SLICE_SECONDS:
                    await self._sample()
                await asyncio.sleep(self._activity.slice_seconds)

    async def _sample(self) -> bool:
        reply = await self._ask_helper({"op": "usage"})
        with contextlib.suppress(ValidationError):  # the guest is hostile; the wait then runs out
            usage, tiles = activity.Usage.model_validate(reply), self._screen.tiles_changed_at
            self._activity.add(activity.ActivitySample(time.monotonic(), usage, tiles.copy()))
        return "refused" not in reply

    def _countdown(self, seconds: float) -> Callable[[], float]:
        served, latest = self._meter.served_seconds() + seconds, time.monotonic() + longest(seconds)
        return lambda: min(served - self._meter.served_seconds(), latest - time.monotonic())


class ScreenOnlySettler(Settler):
    """For a desktop whose programs cannot be seen at work. Its screen must be still for longer."""

    async def settle(self, idle: float, seconds: float) -> bool:
        return await self.await_idle(max(idle, SCREEN_ONLY_IDLE_SECONDS), seconds)

    async def keep_sampling(self) -> None:
        """There is nothing to sample."""
