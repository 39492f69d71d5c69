"""An attempt's steps: an agent's turns, or a person's input grouped into actions.

The rule is in docs/formats.md.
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
from sessions.models import Attempt, Kind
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
_TWINS = {0xFE20: "tab", 0xFF8D: "enter", 0xFF9E: "insert", 0xFF9F: "delete"} | dict(
    enumerate(["home", "left", "up", "right", "down", "pageup", "pagedown", "end"], start=0xFF95)
)


@dataclass
class Entry:
    """`actions` repeat a person's input. There are none for a key or button without a name."""

    t: float
    verb: str
    detail: str
    actions: list[Action] = field(default_factory=list)
    until: float = 0


def stored_events(attempt: Attempt, *kinds: str) -> list[events.Event]:
    rows = attempt.events.filter(kind__in=kinds).order_by("n")
    return [events.EVENT.validate_json(line) for line in rows.values_list("line", flat=True)]


def entries(attempt: Attempt) -> list[Entry]:
    if attempt.kind == Kind.HUMAN and not attempt.is_imported:
        return group(stored_events(attempt, "key", "button"))
    steps = stored_events(attempt, "step")
    return [Entry(event.t, "", event.text) for event in steps if isinstance(event, events.Step)]


def totals(attempt: Attempt) -> dict[str, int]:
    """What the attempt's row keeps of its log. Each connection begins and ends with a `control`."""
    connections = (attempt.events.filter(kind="control").count() + 1) // 2
    actions = len(group(stored_events(attempt, "key", "button")))
    steps = actions if attempt.kind == Kind.HUMAN else attempt.events.filter(kind="step").count()
    return {"steps": steps, "actions": actions, "disconnections": max(0, connections - 1)}


def group(logged: Iterable[events.Event]) -> list[Entry]:
    grouper = Grouper()
    for event in logged:
        grouper.add(event)
    for entry in grouper.entries:
        if entry.verb == "Type":
            starts = range(0, len(entry.detail), MAX_TEXT)
            entry.actions = [TypeText(text=entry.detail[at : at + MAX_TEXT]) for at in starts]
    return grouper.entries


class Grouper:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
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
        name = _TWINS.get(event.keysym) or key_name(event.keysym)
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
        if not (entry := self._continued(verb, event.t, PAUSE_SECONDS)):
            self._add(event.t, verb, _place(event), actions)
            return
        tail = entry.actions[-len(actions) :]
        last = tail[len(tail) // 2]
        if (
            isinstance(last, Scroll)
            and tail == _holding(self._modifiers, last)
            and math.dist((last.x or 0, last.y or 0), (event.x, event.y)) <= DRAG_PIXELS
            and abs(last.up + last.right) < MAX_REPEATS
        ):
            further = Scroll(x=last.x, y=last.y, up=last.up + up, right=last.right + right)
            entry.actions[-len(tail) :] = _holding(self._modifiers, further)
        else:
            entry.actions += actions

    def _add_release(self, press: events.Button, held: set[str], release: events.Button) -> None:
        verb = _CLICKS.get(press.button, f"Button {press.button}")
        button = _BUTTONS.get(press.button)
        if not _is_near(press, release):
            drag = Drag(x=release.x, y=release.y, button=button or "left")
            # Whether a drop copies or moves depends on the keys that are held at its end.
            actions = _holding(held | self._modifiers, MoveTo(x=press.x, y=press.y), drag)
            detail = f"{_place(press)} to {_place(release)}"
            self._add(press.t, "Drag", detail, actions if button else [])
            self.entries[-1].until = release.t
        elif not self._repeats_click(press):
            actions = _holding(held, Click(x=press.x, y=press.y, button=button or "left"))
            self._add(press.t, verb, _place(press), actions if button else [])
        self._last_click = press

    def _repeats_click(self, press: events.Button) -> bool:
        if press.button != 1 or not (self._last_click and _is_near(self._last_click, press)):
            return False
        for earlier, (verb, clicks) in _REPEATED_CLICKS.items():
            if entry := self._continued(earlier, press.t, DOUBLE_CLICK_SECONDS):
                entry.verb = verb
                entry.actions = [
                    each.model_copy(update={"clicks": clicks}) if isinstance(each, Click) else each
                    for each in entry.actions
                ]
                return True
        return False

    def _continued(self, verb: str, t: float, within: float) -> Entry | None:
        if self.entries and self.entries[-1].verb == verb and t - self._last_time <= within:
            self._last_time = self.entries[-1].until = t
            return self.entries[-1]
        return None

    def _add(self, t: float, verb: str, detail: str, actions: list[Action]) -> None:
        self.entries.append(Entry(t, verb, detail, actions, t))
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
