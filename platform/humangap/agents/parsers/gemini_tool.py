"""The functions of Gemini's computer use on a desktop."""

from collections.abc import Callable

from humangap.agents.parsers import gestures
from humangap.agents.parsers.gestures import Direction, Number
from humangap.protocol.actions import Action, ButtonName


def _clicker(button: ButtonName, clicks: int) -> Callable[..., list[Action]]:
    def click(x: Number, y: Number) -> list[Action]:
        return gestures.click((x, y), button, clicks)

    return click


def _button_holder(*, down: bool) -> Callable[..., list[Action]]:
    def hold(x: Number, y: Number) -> list[Action]:
        return gestures.hold_button((x, y), down=down)

    return hold


def _key_holder(*, down: bool) -> Callable[..., list[Action]]:
    def hold(key: str) -> list[Action]:
        return gestures.hold(key, down=down)

    return hold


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
    **{name.removeprefix("left_"): _clicker(*how) for name, how in gestures.CLICKS.items()},
    "mouse_down": _button_holder(down=True),
    "mouse_up": _button_holder(down=False),
    "move": _move,
    "type": _type,
    "drag_and_drop": _drag,
    "wait": _wait,
    "press_key": _press_key,
    "key_down": _key_holder(down=True),
    "key_up": _key_holder(down=False),
    "hotkey": gestures.press,
    "scroll": _scroll,
    "take_screenshot": lambda: [],  # every call is answered with a screenshot
}
