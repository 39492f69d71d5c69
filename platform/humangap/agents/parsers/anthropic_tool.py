"""The actions of Anthropic's computer tool, which its newest version offers as separate tools."""

from functools import partial
from typing import Annotated

from pydantic import Field

from humangap.agents.moves import Look, Region
from humangap.agents.parsers import gestures
from humangap.agents.parsers.gestures import DOWN, UP, Direction, Place
from humangap.protocol.actions import MAX_REPEATS, Action, ButtonName

MAX_CHORDS = 100


def _click(
    button: ButtonName, clicks: int, coordinate: Place | None = None, text: str = "", key: str = ""
) -> list[Action]:
    return gestures.holding([text, key], gestures.click(coordinate, button, clicks))


def _hold_button(down: bool, coordinate: Place | None = None) -> list[Action]:
    return gestures.hold_button(coordinate, down=down)


def _move(coordinate: Place, text: str = "") -> list[Action]:
    return gestures.holding(text, gestures.move(coordinate))


def _drag(coordinate: Place, start_coordinate: Place | None = None, text: str = "") -> list[Action]:
    return gestures.holding(text, gestures.drag(start_coordinate, coordinate))


def _scroll(
    scroll_direction: Direction,
    scroll_amount: int,
    coordinate: Place | None = None,
    text: str = "",
) -> list[Action]:
    return gestures.holding(text, gestures.scroll(coordinate, scroll_direction, scroll_amount))


def _key(text: str, repeat: Annotated[int, Field(ge=0, le=MAX_REPEATS)] = 1) -> list[Action]:
    """As in xdotool, spaces separate several key combinations."""
    chords = text.split(maxsplit=MAX_CHORDS) or [text]
    return [action for chord in chords for action in gestures.press(chord)] * repeat


def _hold_key(text: str, duration: float) -> list[Action]:
    return gestures.holding(text, gestures.wait(duration))


def _wait(duration: float) -> list[Action]:
    return gestures.wait(duration)


def _zoom(region: Region) -> list[Look]:
    if not (0 <= region[0] < region[2] <= 10_000 and 0 <= region[1] < region[3] <= 10_000):
        raise ValueError("the region is (x0, y0, x1, y1), from the top left to the bottom right.")
    return [Look(region)]


CALLS: gestures.Calls = {
    **{name: partial(_click, *how) for name, how in gestures.CLICKS.items()},
    "mouse_move": _move,
    "left_click_drag": _drag,
    "left_mouse_down": partial(_hold_button, DOWN),
    "left_mouse_up": partial(_hold_button, UP),
    "scroll": _scroll,
    "type": gestures.write,
    "key": _key,
    "hold_key": _hold_key,
    "wait": _wait,
    "screenshot": lambda: [Look()],
    "zoom": _zoom,
    "cursor_position": lambda: [],
}
