"""An attempt as the player takes it: steps, each with its input as gestures and a model's words."""

from typing import Any

from humangap.protocol.actions import HoldKey, Pointed
from sessions.eventlog.timeline import Entry, Grouper, stored_events
from sessions.models import Attempt, Kind, Turn
from vm_gateway.capture import events

Data = dict[str, Any]

MAX_SAID_LENGTH = 20_000
FILES = {"picture": "png", "xml": "xml"}
TURN_FIELDS = (
    *("number", "reply", "error", "output", "model", "input_tokens", "output_tokens"),
    *("cost", "model_seconds", "settle_seconds"),
)


class Reel:
    """It reads each event once, so that following a long attempt stays cheap."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._last_event = attempt, -1
        self._person = Grouper()
        self._steps: list[tuple[events.Step, Grouper]] = []

    def __len__(self) -> int:
        return len(self._steps) or len(self._person.entries)

    def catch_up(self) -> None:
        if self._attempt.is_withheld:
            return
        new = self._attempt.events.filter(n__gt=self._last_event).order_by("n")
        for self._last_event, line in new.values_list("n", "line"):
            event = events.EVENT.validate_json(line)
            if isinstance(event, events.Step):
                self._steps.append((event, Grouper()))
            (self._steps[-1][1] if self._steps else self._person).add(event)

    def steps(self, first: int = 0) -> list[Data]:
        if self._attempt.kind == Kind.HUMAN and not self._attempt.is_imported:
            return [
                {"t": it.t, "verb": it.verb, "detail": it.detail, "gestures": [_gesture(it)]}
                for it in self._person.entries[first:]
            ]
        turns = self._attempt.turns.filter(number__gt=first).values(*TURN_FIELDS)
        said = {it["number"]: {**it, "reply": _shortened(it["reply"])} for it in turns}
        steps = [
            {"t": step.t, "verb": "", "detail": step.text, "turn": said.pop(number, None)}
            | {"gestures": [*map(_gesture, grouper.entries)]}
            for number, (step, grouper) in enumerate(self._steps[first:], start=first + 1)
        ]
        # A model that refused, or was cut off, has a last turn and no step for it.
        last = {"t": self._attempt.last_event_seconds, "verb": "No action", "detail": ""}
        unplayed = said.values() if self._attempt.finished else ()
        return steps + [last | {"turn": turn, "gestures": []} for turn in unplayed]


def head(attempt: Attempt, base: str = "") -> Data:
    """`base` is the address under which its files are."""
    size = attempt.version.task.extras.screen
    for start in stored_events(attempt, "start") if attempt.is_imported else ():
        assert isinstance(start, events.Start)
        size = start.width, start.height
    return {"base": base or attempt.get_absolute_url(), "size": size}


def whole(attempt: Attempt, base: str = "") -> Data:
    reel = Reel(attempt)
    reel.catch_up()
    has_video = bool(attempt.recording) and not attempt.is_withheld
    recording = {"duration": attempt.last_event_seconds, "has_video": has_video}
    return head(attempt, base) | recording | {"steps": reel.steps()}


def seen(turn: Turn) -> list[Data]:
    """What was new to the model in this turn. Its files are named from the reel's `base`."""
    return [
        {"text": message["text"], "role": message["role"]}
        | {
            kind: f"turns/{turn.number}/{message[kind]}.{FILES[kind]}"
            for kind in FILES.keys() & message.keys()
        }
        for message in turn.news
    ]


def _shortened(reply: str) -> str:
    """Its end stays, since the action is there."""
    if (over := len(reply) - MAX_SAID_LENGTH) <= 0:
        return reply
    half = MAX_SAID_LENGTH // 2
    gap = f"[{over} characters are left out here. The export of trajectories has them.]"
    return f"{reply[:half]}\n{gap}\n{reply[-half:]}"


def _gesture(entry: Entry) -> Data:
    points = [[it.x, it.y] for it in entry.actions if isinstance(it, Pointed)]
    held = dict.fromkeys(it.key.capitalize() for it in entry.actions if isinstance(it, HoldKey))
    return {
        "t": entry.t,
        "until": entry.until,
        "verb": "+".join([*held, entry.verb]),
        "detail": entry.detail,
        "points": points[:2] if entry.verb == "Drag" else points[:1],
    }
