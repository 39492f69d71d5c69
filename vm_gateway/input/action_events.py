"""Turns an agent's action into key and pointer events, with the pauses between them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from humangap.protocol import keysyms
from humangap.protocol.actions import (
    MAX_KEYS_AT_ONCE,
    Action,
    Click,
    Drag,
    HoldButton,
    HoldKey,
    Hotkey,
    Pointed,
    Scroll,
    TypeText,
    Wait,
)
from humangap.protocol.keysyms import SHIFT
from vm_gateway.input.forwarder import InputForwarder
from vm_gateway.rfb.codec import KeyInput, PointerInput

BUTTON_BITS = {"left": 1, "middle": 2, "right": 4}
WHEEL_UP, WHEEL_DOWN, WHEEL_LEFT, WHEEL_RIGHT = 8, 16, 32, 64
# Toolkits start a drag only once they have seen the pointer travel, and time pass.
STOPS, STOP_SECONDS, MIN_STOP_PIXELS = 12, 0.015, 4
REPEAT_SECONDS, NOTCH_SECONDS = 0.02, 0.01
TWO_FRAMES_SECONDS = 0.035
KEYSTROKE_SECONDS = 0.05
# After these LibreOffice moves to the next cell late, and would put what follows in this one.
NEXT_CELL_KEYS = ("\t", "\n")


class Pause(NamedTuple):
    """Lasts `seconds`, and then until the X server has `passed` on the input so far, or until
    the programs have `handled` it."""

    seconds: float
    until: Literal["passed", "handled"] | None = None


def interval_of(action: Action) -> float:
    return action.interval if isinstance(action, Click | Hotkey | TypeText) else 0


def on_a_us_keyboard(action: Action) -> Iterator[Action]:
    """Adapt typing to a VM's hardware keyboard, which adds no Shift and has a short queue."""
    if not isinstance(action, TypeText | Hotkey):
        yield action
        return
    is_chord = isinstance(action, Hotkey)
    for keys in [action.keys] if isinstance(action, Hotkey) else map(list, _characters(action)):
        is_shifted = keysyms.needs_shift(keys[-1]) and "shift" not in keys
        chord = [*keys[:-1], "shift", keys[-1]][-MAX_KEYS_AT_ONCE:] if is_shifted else keys
        yield Hotkey(keys=chord, interval=action.interval if is_chord else 0)
        yield Wait(seconds=max(action.interval, KEYSTROKE_SECONDS))


def feed_without_pauses(action: Action, forwarder: InputForwarder, screen: tuple[int, int]) -> None:
    for each in inputs(action, forwarder, screen, slowness=1):
        if not isinstance(each, Pause):
            forwarder.feed(each)


def inputs(
    action: Action, forwarder: InputForwarder, screen: tuple[int, int], slowness: float
) -> Iterator[KeyInput | PointerInput | Pause]:
    """Feed each to `forwarder` before taking the next, which depends on the keys that are down."""
    match action:
        case Wait():
            yield Pause(action.seconds)
        case TypeText():
            for before, character in pairwise(["", *_characters(action)]):
                seconds = action.interval if before else 0
                yield Pause(seconds, "handled" if before in NEXT_CELL_KEYS else None)
                yield from _key(forwarder, character, down=True)
                yield from _key(forwarder, character, down=False)
        case Hotkey():
            strokes = [(key, True) for key in action.keys]
            strokes += [(key, False) for key in reversed(action.keys)]
            for place, (key, down) in enumerate(strokes):
                if place and action.interval and len(action.keys) > 1:
                    yield Pause(action.interval)
                yield from _key(forwarder, key, down=down)
        case HoldKey():
            yield from _key(forwarder, action.key, down=action.down)
        case Pointed():
            yield from _pointer(action, forwarder.pointer, screen, slowness)


def target(action: Pointed, pointer: PointerInput, screen: tuple[int, int]) -> tuple[int, int]:
    def along(wanted: int | None, now: int, size: int) -> int:
        position = now if wanted is None else wanted + (now if action.relative else 0)
        return max(0, min(position, size - 1))

    return along(action.x, pointer.x, screen[0]), along(action.y, pointer.y, screen[1])


def _characters(action: TypeText) -> str:
    return action.text.replace("\r\n", "\n")


def _key(forwarder: InputForwarder, key: str, *, down: bool) -> Iterator[KeyInput]:
    if not down:  # Shift or Caps Lock may have changed since the key went down
        for symbol in forwarder.held_keys & keysyms.symbols_of_key(key):
            yield KeyInput(symbol, down=False)
        return
    symbol = keysyms.pressed_symbol(key, forwarder.held_keys, forwarder.has_caps_lock)
    pressed = KeyInput(symbol, down=True)
    if keysyms.lacks_shift(key, forwarder.held_keys):
        yield from (KeyInput(SHIFT, down=True), pressed, KeyInput(SHIFT, down=False))
    else:
        yield pressed


def _pointer(
    action: Pointed, start: PointerInput, screen: tuple[int, int], slowness: float
) -> Iterator[PointerInput | Pause]:
    (x, y), held = target(action, start, screen), start.buttons
    if isinstance(action, Drag):
        bit = BUTTON_BITS[action.button]
        yield (pressed := replace(start, buttons=held | bit))
        yield from _travel(pressed, x, y, action.duration, slowness)
        yield PointerInput(x, y, held & ~bit)
        return
    yield from _travel(start, x, y, action.duration, slowness)
    match action:
        case Click():
            bit = BUTTON_BITS[action.button]
            for place in range(action.clicks):
                if place:  # Chromium takes two presses in one millisecond for the same one
                    yield from (Pause(0, "passed"), Pause(max(action.interval, REPEAT_SECONDS)))
                yield from (PointerInput(x, y, held | bit), PointerInput(x, y, held & ~bit))
        case HoldButton():
            bit = BUTTON_BITS[action.button]
            yield PointerInput(x, y, held | bit if action.down else held & ~bit)
        case Scroll(up=up, right=right):
            notches = [WHEEL_UP if up > 0 else WHEEL_DOWN] * abs(up)
            notches += [WHEEL_RIGHT if right > 0 else WHEEL_LEFT] * abs(right)
            for place, notch in enumerate(notches):
                if place:  # GTK loses notches that come at once
                    yield from (Pause(0, "passed"), Pause(NOTCH_SECONDS * slowness))
                yield from (PointerInput(x, y, held | notch), PointerInput(x, y, held))


def _travel(
    start: PointerInput, x: int, y: int, seconds: float, slowness: float
) -> Iterator[PointerInput | Pause]:
    """The pointer jumps, unless it is given time or drags something."""
    distance = math.dist((start.x, start.y), (x, y))
    if not distance or not (seconds or start.buttons):
        yield PointerInput(x, y, start.buttons)
        yield Pause(seconds)
        return
    stops = min(STOPS, math.ceil(distance / MIN_STOP_PIXELS))
    # GTK may drop at the second-to-last stop, so that stop is one pixel from the target.
    shares = [stop / stops for stop in range(1, stops)] + [1 - 1 / distance, 1]
    # A program must have begun the drag before it ends, and know its place before the drop.
    decisive = (len(shares) // 2, len(shares) - 1) if start.buttons else ()
    between = max(seconds / len(shares), STOP_SECONDS * slowness)
    for stop, share in enumerate(shares):
        yield from _until_drawn(slowness) if stop in decisive else ()
        yield Pause(between)
        across, down = round((x - start.x) * share), round((y - start.y) * share)
        yield PointerInput(start.x + across, start.y + down, start.buttons)
    if start.buttons:
        yield from _until_drawn(slowness)


def _until_drawn(slowness: float) -> Iterator[Pause]:
    """GTK defers a pointer move until its next frame, and looks idle until then."""
    yield from (Pause(0, "handled"), Pause(TWO_FRAMES_SECONDS * slowness, "handled"))
