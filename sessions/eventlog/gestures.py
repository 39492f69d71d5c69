"""Groups key and button events into gestures: clicks, drags, scrolls, typing and key presses.

The rules are the same for people and agents. The reference on formats lists them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from humangap.protocol.actions import (
    MAX_REPEATS,
    MAX_TEXT,
    Action,
    ButtonName,
    Click,
    Drag,
    HoldKey,
    Hotkey,
    MoveTo,
    Scroll,
    TypeText,
)
from humangap.protocol.keysyms import KEYSYMS, key_name
from vm_gateway.capture import events

DRAG_PIXELS = 5
DOUBLE_CLICK_SECONDS = 0.4
PAUSE_SECONDS = 2.0

_SHORTCUT_KEYS = {"ctrl", "alt", "super"}
_SAME_KEY = {"ctrlright": "ctrl", "altright": "alt", "winright": "super", "shiftright": "shift"}
_LEVEL_KEYS = {"shift", "capslock", "altgr"}
_CLICKS = {1: "Click", 2: "Middle-click", 3: "Right-click"}
_REPEATED_CLICKS = {"Click": ("Double-click", 2), "Double-click": ("Triple-click", 3)}
_BUTTONS: dict[int, ButtonName] = {1: "left", 2: "middle", 3: "right"}
_SCROLLS = {4: ("up", 1, 0), 5: ("down", -1, 0), 6: ("left", 0, -1), 7: ("right", 0, 1)}
# Keys that pyautogui has no name for, and the keys that do the same.
_EQUIVALENT_KEYS = {0xFE20: "tab", 0xFF8D: "enter", 0xFF9E: "insert", 0xFF9F: "delete"} | dict(
    enumerate(["home", "left", "up", "right", "down", "pageup", "pagedown", "end"], start=0xFF95)
)


@dataclass
class Gesture:
    """Such as the verb "Click" with the detail "10, 20". It lasts from second `t` to `until`."""

    t: float
    verb: str
    detail: str
    _actions: list[Action] = field(default_factory=list)
    until: float = 0

    @property
    def actions(self) -> list[Action]:
        """The actions that repeat it. There are none for a key or button without a name."""
        if self.verb != "Type":
            return self._actions
        starts = range(0, len(self.detail), MAX_TEXT)
        return [TypeText(text=self.detail[at : at + MAX_TEXT]) for at in starts]


def group(logged: Iterable[events.Event]) -> list[Gesture]:
    grouper = Grouper()
    for event in logged:
        grouper.add(event)
    return grouper.gestures


class Grouper:
    """Takes one event at a time. The last gesture can still grow, as typing does."""

    def __init__(self) -> None:
        self.gestures: list[Gesture] = []
        self._modifiers: set[str] = set()
        self._pressed: dict[int, tuple[events.Button, set[str]]] = {}
        self._last_click: events.Button | None = None
        self._last_time = -math.inf

    def add(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._add_key(event)
        elif isinstance(event, events.Button):
            self._add_button(event)

    def _add_key(self, event: events.Key) -> None:
        name = _EQUIVALENT_KEYS.get(event.keysym) or key_name(event.keysym)
        name = _SAME_KEY.get(name, name)
        if name in _SHORTCUT_KEYS | _LEVEL_KEYS:
            (self._modifiers.add if event.down else self._modifiers.discard)(name)
        elif event.down:
            character = " " if name == "space" else name
            if len(character) > 1 or self._modifiers & _SHORTCUT_KEYS:
                self._add_press(event.t, name)
            elif typing := self._continued("Type", event.t, PAUSE_SECONDS):
                typing.detail += character
            else:
                self._add(event.t, "Type", character, [])

    def _add_button(self, event: events.Button) -> None:
        if event.button in _SCROLLS:
            if event.down:
                self._add_notch(event)
        elif event.down:
            self._pressed[event.button] = event, set(self._modifiers)
        elif pressed := self._pressed.pop(event.button, None):
            self._add_release(*pressed, event)

    def _add_press(self, t: float, name: str) -> None:
        keys = [*_in_order(self._modifiers), name]
        actions: list[Action] = []
        if len(name) == 1 or name in KEYSYMS:
            actions.append(Hotkey(keys=[_for_pyautogui(key) for key in keys]))
        self._add(t, "Press", "+".join(key.capitalize() for key in keys), actions)

    def _add_notch(self, event: events.Button) -> None:
        direction, up, right = _SCROLLS[event.button]
        verb, notch = f"Scroll {direction}", Scroll(x=event.x, y=event.y, up=up, right=right)
        actions = _holding(self._modifiers, notch)
        if not (gesture := self._continued(verb, event.t, PAUSE_SECONDS)):
            self._add(event.t, verb, _place(event), actions)
            return
        tail = gesture.actions[-len(actions) :]
        last = tail[len(tail) // 2]
        if (
            isinstance(last, Scroll)
            and tail == _holding(self._modifiers, last)
            and math.dist((last.x or 0, last.y or 0), (event.x, event.y)) <= DRAG_PIXELS
            and abs(last.up + last.right) < MAX_REPEATS
        ):
            further = Scroll(x=last.x, y=last.y, up=last.up + up, right=last.right + right)
            gesture._actions[-len(tail) :] = _holding(self._modifiers, further)
        else:
            gesture._actions += actions

    def _add_release(self, press: events.Button, held: set[str], release: events.Button) -> None:
        verb = _CLICKS.get(press.button, f"Button {press.button}")
        button = _BUTTONS.get(press.button)
        if not _is_near(press, release):
            drag = Drag(x=release.x, y=release.y, button=button or "left")
            # Whether a drop copies or moves depends on the keys that are held at its end.
            actions = _holding(held | self._modifiers, MoveTo(x=press.x, y=press.y), drag)
            detail = f"{_place(press)} to {_place(release)}"
            self._add(press.t, "Drag", detail, actions if button else [])
            self.gestures[-1].until = release.t
        elif not self._repeats_click(press):
            actions = _holding(held, Click(x=press.x, y=press.y, button=button or "left"))
            self._add(press.t, verb, _place(press), actions if button else [])
        self._last_click = press

    def _repeats_click(self, press: events.Button) -> bool:
        if press.button != 1 or not (self._last_click and _is_near(self._last_click, press)):
            return False
        for earlier, (verb, clicks) in _REPEATED_CLICKS.items():
            if gesture := self._continued(earlier, press.t, DOUBLE_CLICK_SECONDS):
                gesture.verb = verb
                gesture._actions = [
                    each.model_copy(update={"clicks": clicks}) if isinstance(each, Click) else each
                    for each in gesture.actions
                ]
                return True
        return False

    def _continued(self, verb: str, t: float, within: float) -> Gesture | None:
        """The last gesture, extended to `t`, if it has this verb and ended `within` seconds ago."""
        if self.gestures and self.gestures[-1].verb == verb and t - self._last_time <= within:
            self._last_time = self.gestures[-1].until = t
            return self.gestures[-1]
        return None

    def _add(self, t: float, verb: str, detail: str, actions: list[Action]) -> None:
        self.gestures.append(Gesture(t, verb, detail, actions, t))
        self._last_time = t


def _in_order(modifiers: set[str]) -> list[str]:
    return [each for each in ("ctrl", "alt", "super", "shift") if each in modifiers]


def _for_pyautogui(key: str) -> str:
    """A capital letter in a shortcut comes from Shift, which is named beside it."""
    return "win" if key == "super" else key.lower() if key.isascii() else key


def _holding(modifiers: set[str], *actions: Action) -> list[Action]:
    keys = [_for_pyautogui(key) for key in _in_order(modifiers)]
    return [
        *(HoldKey(key=key, down=True) for key in keys),
        *actions,
        *(HoldKey(key=key, down=False) for key in reversed(keys)),
    ]


def _place(event: events.Button) -> str:
    return f"{event.x}, {event.y}"


def _is_near(one: events.Button, other: events.Button) -> bool:
    return math.dist((one.x, one.y), (other.x, other.y)) <= DRAG_PIXELS
