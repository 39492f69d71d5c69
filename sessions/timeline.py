"""An attempt's steps: an agent's turns, or a person's input grouped into actions.

The rule is in docs/formats.md.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sessions.models import Attempt, Kind
from vm_gateway import events
from vm_gateway.keys import key_name

DRAG_PIXELS = 5
DOUBLE_CLICK_SECONDS = 0.4
PAUSE_SECONDS = 2.0

_SHORTCUT_KEYS = {"ctrl", "alt", "super"}
_SAME_KEY = {"ctrlright": "ctrl", "altright": "alt", "winright": "super", "shiftright": "shift"}
_LEVEL_KEYS = {"shift", "capslock", "altgr"}
_CLICKS = {1: "Click", 2: "Middle-click", 3: "Right-click"}
_SCROLLS = {4: "up", 5: "down", 6: "left", 7: "right"}


@dataclass
class Entry:
    t: float
    verb: str
    detail: str


def stored_events(attempt: Attempt, *kinds: str) -> list[events.Event]:
    rows = attempt.events.filter(kind__in=kinds).order_by("n")
    return [events.EVENT.validate_json(line) for line in rows.values_list("line", flat=True)]


def entries(attempt: Attempt) -> list[Entry]:
    if attempt.kind == Kind.HUMAN:
        return group(stored_events(attempt, "key", "button"))
    steps = stored_events(attempt, "step")
    return [Entry(event.t, "", event.text) for event in steps if isinstance(event, events.Step)]


def totals(attempt: Attempt) -> dict[str, int]:
    """What the attempt's row keeps of its log. Each connection begins and ends with a `control`."""
    connections = (attempt.events.filter(kind="control").count() + 1) // 2
    return {"steps": len(entries(attempt)), "disconnections": max(0, connections - 1)}


def group(logged: Iterable[events.Event]) -> list[Entry]:
    grouper = _Grouper()
    for event in logged:
        if isinstance(event, events.Key):
            grouper.add_key(event)
        elif isinstance(event, events.Button):
            grouper.add_button(event)
    return grouper.entries


class _Grouper:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._modifiers: set[str] = set()
        self._pressed: dict[int, events.Button] = {}
        self._last_click: events.Button | None = None
        self._last_time = -math.inf

    def add_key(self, event: events.Key) -> None:
        name = key_name(event.keysym)
        name = _SAME_KEY.get(name, name)
        if name in _SHORTCUT_KEYS | _LEVEL_KEYS:
            (self._modifiers.add if event.down else self._modifiers.discard)(name)
        elif event.down:
            character = " " if name == "space" else name
            if len(character) > 1 or self._modifiers & _SHORTCUT_KEYS:
                held = [
                    each for each in ("ctrl", "alt", "super", "shift") if each in self._modifiers
                ]
                self._add(event.t, "Press", "+".join(each.capitalize() for each in (*held, name)))
            elif typing := self._continued("Type", event.t, PAUSE_SECONDS):
                typing.detail += character
            else:
                self._add(event.t, "Type", character)

    def add_button(self, event: events.Button) -> None:
        if event.button in _SCROLLS:
            verb = f"Scroll {_SCROLLS[event.button]}"
            if event.down and not self._continued(verb, event.t, PAUSE_SECONDS):
                self._add(event.t, verb, _place(event))
        elif event.down:
            self._pressed[event.button] = event
        elif press := self._pressed.pop(event.button, None):
            self._add_release(press, event)

    def _add_release(self, press: events.Button, release: events.Button) -> None:
        verb = _CLICKS.get(press.button, f"Button {press.button}")
        is_repeat = verb == "Click" and self._last_click and _is_near(self._last_click, press)
        if not _is_near(press, release):
            self._add(press.t, "Drag", f"{_place(press)} to {_place(release)}")
        elif is_repeat and (first := self._continued("Click", press.t, DOUBLE_CLICK_SECONDS)):
            first.verb = "Double-click"
        else:
            self._add(press.t, verb, _place(press))
        self._last_click = press

    def _continued(self, verb: str, t: float, within: float) -> Entry | None:
        if self.entries and self.entries[-1].verb == verb and t - self._last_time <= within:
            self._last_time = t
            return self.entries[-1]
        return None

    def _add(self, t: float, verb: str, detail: str) -> None:
        self.entries.append(Entry(t, verb, detail))
        self._last_time = t


def _place(event: events.Button) -> str:
    return f"{event.x}, {event.y}"


def _is_near(one: events.Button, other: events.Button) -> bool:
    return math.dist((one.x, one.y), (other.x, other.y)) <= DRAG_PIXELS
