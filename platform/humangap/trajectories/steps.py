"""An attempt's steps: from a model's turns, or else from the event log and the recording."""

import contextlib
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import attrgetter

from django.core.files.storage import default_storage

from humangap.common.errors import Refusal
from humangap.protocol.actions import ACTIONS, Action, Hotkey, Pointed, TypeText
from humangap.trajectories import calls
from humangap.trajectories.files import Files
from humangap.trajectories.records import Message, Observation, Step
from scoring.scripts import script_parser
from sessions.eventlog import timeline
from sessions.models import Attempt, Ending, Kind, Turn
from vm_gateway.capture import events

LAST_WORDS: dict[str, str] = {Ending.DONE: "DONE", Ending.IMPOSSIBLE: "FAIL"}
AIM_PIXELS, AIM_SECONDS = 50, 1.0

_TABLE = re.compile(r"^(?:index\t)?tag\tname\ttext.*(?:\n.*\t.*)*(?:\n\[\.\.\.\])?", re.M)
_PASTES = [[Hotkey(keys=it.split())] for it in ("ctrl v", "ctrl shift v", "shift insert")]
_COPIES = [[Hotkey(keys=it.split())] for it in ("ctrl c", "ctrl x", "ctrl shift c", "ctrl insert")]
_SAID = ("reply", "model", "program", "output", "error")
_TIME = attrgetter("t")

# The time before which the screen was seen, and what was done then.
Act = tuple[float, list[Action]]


def of(attempt: Attempt, files: Files) -> tuple[list[Step], bool]:
    """The steps, and whether their actions stand for all of the actor's input."""
    steps, word = list(_turns(attempt, files)), LAST_WORDS.get(attempt.ending, "")
    logged = [] if steps else _logged(attempt)
    acts = list(_of_person(logged) if attempt.kind == Kind.HUMAN else _of_agent(logged))
    if word and steps and not (steps[-1].actions or steps[-1].program or steps[-1].error):
        steps[-1].pyautogui = word
    elif acts or word:
        # A key that is pressed during a drag comes before it, although the drag began earlier.
        times = [*accumulate((time for time, actions in acts if actions), max)]
        seen = list(files.recorded(attempt, [*times, math.inf] if word else times))
        steps += map(_step, seen, (actions for _, actions in acts if actions))
        steps += [Step(seen[-1], [], word)] if word else []
    has_copied = any(isinstance(event, events.Clipboard) for event in logged)
    return steps, not has_copied and all(actions for _, actions in acts)


def _step(seen: Observation, actions: list[Action]) -> Step:
    return Step(seen, list(calls.one_call_each(actions)), calls.to_text(actions))


def _turns(attempt: Attempt, files: Files) -> Iterator[Step]:
    context: list[Message] = []
    picture = ""
    for turn in attempt.turns.iterator():
        sent = [
            Message(it["role"], it["text"], files.picture(attempt, it.get("picture", "")))
            for it in turn.prompt
        ]
        messages = context + sent if turn.continues else sent
        context = [*messages, Message("assistant", turn.reply)]
        picture = next((it.picture for it in reversed(sent) if it.picture), picture)
        seen = _tree(turn, files)
        if picture:
            seen = replace(seen, picture=picture, size=files.size(picture))
        said = {name: getattr(turn, name) for name in _SAID}
        yield replace(_step(seen, ACTIONS.validate_python(turn.actions)), messages=messages, **said)


def _tree(turn: Turn, files: Files) -> Observation:
    for message in reversed(turn.news):
        table, xml = _TABLE.search(message["text"]), message.get("xml", "")
        if table or xml:
            text = table[0] if table else message["text"]
            return Observation(tree=text, xml=files.tree(turn.attempt, xml))
    return Observation()


def _logged(attempt: Attempt) -> list[events.Event]:
    """From the file, since the database has no pointer moves."""
    with default_storage.open(attempt.event_log.name) as file:
        return [event for event, _ in events.read(file)]


def _of_agent(logged: list[events.Event]) -> Iterator[Act]:
    """A step's own text also has its waits and moves. Other text leaves only the input."""
    starts = [(at, event) for at, event in enumerate(logged) if isinstance(event, events.Step)]
    bounds = pairwise([*(at for at, _ in starts), len(logged)])
    for (_, step), (first, last) in zip(starts, bounds, strict=True):
        actions: list[Action] = []
        with contextlib.suppress(Refusal):
            actions = [
                it for line in script_parser.parse(step.text, "").steps for it in line.actions
            ]
        entries = [] if actions else timeline.group(logged[first:last])
        if actions := actions or [it for entry in entries for it in entry.actions]:
            yield step.t, actions


def _of_person(logged: list[events.Event]) -> Iterator[Act]:
    moves = [event for event in logged if isinstance(event, events.Move)]
    copies = [event for event in logged if isinstance(event, events.Clipboard)]
    buttons = [0.0, *(event.t for event in logged if isinstance(event, events.Button))]
    copied, previous = "", 0.0
    for entry in timeline.group(logged):
        # No action puts the instruction's words on the clipboard, but typing them comes close.
        if fresh := [it for it in copies if previous <= it.t < entry.t]:
            copied = fresh[-1].text
        if entry.actions in _COPIES:
            copied = ""
        elif entry.actions in _PASTES and copied:
            with contextlib.suppress(ValueError):  # of a character that has no key
                entry.actions = [TypeText(text=copied)]
        last_button = buttons[max(0, bisect_left(buttons, entry.t) - 1)]
        yield _before_aiming(entry, moves, max(previous, last_button)), entry.actions
        previous = entry.t


def _before_aiming(entry: timeline.Entry, moves: list[events.Move], earliest: float) -> float:
    """The recording shows the pointer, which would give a click's place away once it is there."""
    aims = [(it.x or 0, it.y or 0) for it in entry.actions if isinstance(it, Pointed)]
    first = bisect_left(moves, max(earliest, entry.t - AIM_SECONDS), key=_TIME)
    for at in reversed(range(first, bisect_left(moves, entry.t, key=_TIME)) if aims else ()):
        if at == 0 or math.dist(aims[0], (moves[at - 1].x, moves[at - 1].y)) > AIM_PIXELS:
            return moves[at].t
    return entry.t
