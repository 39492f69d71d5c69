"""The functions of Gemini's computer use on a desktop."""

from functools import partial

from humangap.agents.parsers import gestures
from humangap.agents.parsers.gestures import DOWN, UP, Direction, Number
from humangap.protocol.actions import Action, ButtonName


def _click(button: ButtonName, clicks: int, x: Number, y: Number) -> list[Action]:
    return gestures.click((x, y), button, clicks)


def _hold_button(down: bool, x: Number, y: Number) -> list[Action]:
    return gestures.hold_button((x, y), down=down)


def _hold_key(down: bool, key: str) -> list[Action]:
    return gestures.hold(key, down=down)


def _move(x: Number, y: Number) -> list[Action]:
    return gestures.move((x, y))


def _type(text: str, press_enter: bool = False) -> list[Action]:
    return gestures.write(text) + (gestures.press("enter") if press_enter else [])


def _drag(start_x: Number, start_y: Number, end_x: Number, end_y: Number) -> list[Action]:
    return gestures.drag((start_x, start_y), (end_x, end_y))


def _wait(seconds: float = 1) -> list[Action]:
    return gestures.wait(seconds)


def _press_key(key: str) -> list[Action]:
    return gestures.press(key)


def _scroll(
    x: Number, y: Number, direction: Direction, magnitude_in_pixels: Number = 300
) -> list[Action]:
    return gestures.scroll((x, y), direction, gestures.notches(magnitude_in_pixels))


CALLS: gestures.Calls = {
    **{name.removeprefix("left_"): partial(_click, *how) for name, how in gestures.CLICKS.items()},
    "mouse_down": partial(_hold_button, DOWN),
    "mouse_up": partial(_hold_button, UP),
    "move": _move,
    "type": _type,
    "drag_and_drop": _drag,
    "wait": _wait,
    "press_key": _press_key,
    "key_down": partial(_hold_key, DOWN),
    "key_up": partial(_hold_key, UP),
    "hotkey": gestures.press,
    "scroll": _scroll,
    "take_screenshot": lambda: [],  # every call is answered with a screenshot
}
