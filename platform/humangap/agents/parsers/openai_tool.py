"""The actions of OpenAI's computer tool."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from humangap.agents.parsers import gestures
from humangap.agents.parsers.gestures import Keys, Number
from humangap.protocol.actions import Action, Scroll
from scoring.scripts.script_parser import WAIT_SECONDS

# RFB has no side buttons. Apps give these shortcuts the same meaning.
SIDE_BUTTONS = {"back": "alt+left", "forward": "alt+right"}


class _PathPoint(BaseModel):
    x: Number
    y: Number


def _click(
    x: Number,
    y: Number,
    button: Literal["left", "right", "wheel", "back", "forward"] = "left",
    keys: Keys = "",
) -> list[Action]:
    if button == "back" or button == "forward":
        side = [*gestures.move((x, y)), *gestures.press(SIDE_BUTTONS[button])]
        return gestures.holding(keys, side)
    return gestures.holding(keys, gestures.click((x, y), "middle" if button == "wheel" else button))


def _double_click(x: Number, y: Number, keys: Keys = "") -> list[Action]:
    return gestures.holding(keys, gestures.click((x, y), clicks=2))


def _move(x: Number, y: Number, keys: Keys = "") -> list[Action]:
    return gestures.holding(keys, gestures.move((x, y)))


def _drag(path: Annotated[list[_PathPoint], Field(min_length=2)], keys: Keys = "") -> list[Action]:
    first, *between, last = ((point.x, point.y) for point in path)
    begin = gestures.hold_button(first, down=True)
    passing = [action for point in between for action in gestures.move(point)]
    return gestures.holding(keys, [*begin, *passing, *gestures.drag(None, last)])


def _scroll(
    x: Number, y: Number, scroll_x: Number = 0, scroll_y: Number = 0, keys: Keys = ""
) -> list[Action]:
    up, right = -gestures.notches(scroll_y), gestures.notches(scroll_x)
    return gestures.holding(keys, [Scroll(**gestures.at((x, y)), up=up, right=right)])


CALLS: gestures.Calls = {
    "click": _click,
    "double_click": _double_click,
    "move": _move,
    "drag": _drag,
    "scroll": _scroll,
    "keypress": gestures.press,
    "type": gestures.write,
    "wait": lambda: gestures.wait(WAIT_SECONDS),
    "screenshot": lambda: [],  # every call is answered with a screenshot
}
