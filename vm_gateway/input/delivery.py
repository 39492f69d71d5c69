"""Sends an agent's actions at a pace that programs can follow. docs/input.md has the rules.

The window manager delays each button press for a moment. Pointer events in that time are queued and
may land in the wrong place, and key events overtake them. So nothing is sent after a click until
the X server has passed the click on.
"""

import asyncio
import contextlib
import math
import time
from dataclasses import dataclass

from humangap.protocol.actions import (
    Action,
    Click,
    Drag,
    HoldButton,
    HoldKey,
    Hotkey,
    MoveTo,
    Pointed,
    Scroll,
    TypeText,
    Wait,
)
from vm_gateway import wire
from vm_gateway.input import action_events
from vm_gateway.input.action_events import NEXT_CELL_KEYS, Pause
from vm_gateway.input.forwarder import InputForwarder
from vm_gateway.rfb.codec import PointerInput, is_press

BETWEEN_ACTIONS_SECONDS = 0.1  # as pyautogui pauses after every call
DOUBLE_CLICK_SECONDS = 0.42  # toolkits join clicks within 0.4 s
HANDLING_SECONDS = 1  # a program that is never idle must not stop the agent
PASSING_SECONDS = 0.15  # a double click must stay one, however slow the desktop


@dataclass
class Delivery:
    """Without `ask_helper`, a pause lasts only its seconds, and does not wait for the desktop."""

    forwarder: InputForwarder
    slowness: float = 1
    ask_helper: wire.AskHelper | None = None
    has_hardware_keyboard: bool = False

    _previous: Action | None = None
    _sent_at: float = -math.inf
    _clicked_at: float = -math.inf

    async def perform(self, steps: list[Action], screen: tuple[int, int]) -> None:
        for action in steps:
            await self._perform(action, screen)

    async def _perform(self, action: Action, screen: tuple[int, int]) -> None:
        if not isinstance(action, Wait):
            await self._pause_until_ready(action, screen)
            self._previous = action
        parts = action_events.on_a_us_keyboard(action) if self.has_hardware_keyboard else [action]
        for part in parts:
            for each in action_events.inputs(part, self.forwarder, screen, self.slowness):
                if isinstance(each, Pause):
                    await asyncio.sleep(each.seconds)
                    await self._await_desktop(each)
                    continue
                self._sent_at = time.monotonic()
                if isinstance(each, PointerInput) and is_press(each, self.forwarder.pointer):
                    self._clicked_at = self._sent_at
                self.forwarder.feed(each)

    async def _pause_until_ready(self, action: Action, screen: tuple[int, int]) -> None:
        """Pausing before an action, and not after, spares a step's last action the pause."""
        # GTK takes a double click for a single one if any click came just before, however far
        # away. A drag that is joined to a click would open what it should move.
        stands_apart = isinstance(action, Drag) or (isinstance(action, Click) and action.clicks > 1)
        is_soon = time.monotonic() - self._clicked_at < DOUBLE_CLICK_SECONDS * self.slowness
        pause = self._pause_before(action, screen)
        if stands_apart and is_soon:
            await self._await_desktop(Pause(0, "handled"))
            await asyncio.sleep(DOUBLE_CLICK_SECONDS)
        await asyncio.sleep(self._sent_at + pause.seconds - time.monotonic())
        await self._await_desktop(pause)

    def _pause_before(self, action: Action, screen: tuple[int, int]) -> Pause:
        previous, pointer = self._previous, self.forwarder.pointer
        interval = action_events.interval_of(previous) if previous else 0
        match previous, action:
            case (None | HoldKey(down=True), _):
                return Pause(0)
            case Hotkey(keys=[key]), Hotkey(keys=[following]) if len(key) == 1 or key == following:
                return Pause(interval)  # one call of `press` or `write`
            case (Click() | HoldButton() | MoveTo(), Click() | HoldButton() as pointed):
                # Two clicks at one place are meant as a double click.
                if action_events.target(pointed, pointer, screen) == (pointer.x, pointer.y):
                    return Pause(max(interval, BETWEEN_ACTIONS_SECONDS), "passed")
        return Pause(max(interval, BETWEEN_ACTIONS_SECONDS * self.slowness), "handled")

    async def _await_desktop(self, pause: Pause) -> None:
        if self.forwarder.spare_keys:
            await self.forwarder.spare_keys.free()
        if not (pause.until and self.ask_helper):
            return
        programs = pause.until == "handled"
        longest = HANDLING_SECONDS * self.slowness if programs else PASSING_SECONDS
        if (seconds := self._sent_at + longest - time.monotonic()) > 0:
            wanted = {"buttons": self.forwarder.pointer.buttons.bit_count(), "programs": programs}
            with contextlib.suppress(TimeoutError):  # the helper itself may be slow to answer
                async with asyncio.timeout(seconds):
                    await self.ask_helper({"op": "await_input", "seconds": seconds, **wanted})


def longest_seconds(action: Action, slowness: float) -> float:
    """An upper bound on the action's duration, apart from the time to free spare keys."""
    match action:
        case Wait():
            return action.seconds
        case TypeText():
            repeats = len(action.text)
        case Hotkey():
            repeats = 2 * (len(action.keys) + 1)
        case Click():
            repeats = action.clicks
        case Scroll():
            repeats = abs(action.up) + abs(action.right)
        case _:
            repeats = 0
    each = action_events.interval_of(action) + 2 * PASSING_SECONDS * slowness
    travel = action.duration if isinstance(action, Pointed) else 0
    typed = action.text if isinstance(action, TypeText) else ""
    cell_changes = sum(map(typed.count, NEXT_CELL_KEYS))
    return repeats * each + travel + (6 + cell_changes) * HANDLING_SECONDS * slowness
