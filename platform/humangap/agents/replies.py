"""Turns what a model wrote into typed actions. None of it is ever run."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from scoring import scripts
from scoring.validation import as_list, describe
from sessions.models import Ending
from vm_gateway import actions
from vm_gateway.actions import Action
from vm_gateway.errors import Refusal

Point = tuple[int, int]

MAX_REPLY_LENGTH = 100_000
ENDINGS = {"DONE": Ending.DONE, "FAIL": Ending.IMPOSSIBLE}
WORDS = (*ENDINGS, "WAIT")
# A fence that closes must end its line, so that one inside typed text does not.
BLOCK = re.compile(r"```(?:[a-z0-9]*[ \t]*\n|(?:python|json) )?(.*?)```[ \t.]*$", re.S | re.M)
COMPUTER_13 = {
    "MOVE_TO": "moveTo",
    "DRAG_TO": "dragTo",
    "CLICK": "click",
    "RIGHT_CLICK": "rightClick",
    "DOUBLE_CLICK": "doubleClick",
    "MOUSE_DOWN": "mouseDown",
    "MOUSE_UP": "mouseUp",
    "TYPING": "write",
    "PRESS": "press",
    "KEY_DOWN": "keyDown",
    "KEY_UP": "keyUp",
}
RENAMED = {
    "CLICK": ("num_clicks", "clicks"),
    "TYPING": ("text", "message"),
    "PRESS": ("key", "keys"),
}


class Unparsable(ValueError):
    """Its text goes back to the model."""


@dataclass(frozen=True)
class View:
    """How the model's coordinates lie on the screen."""

    stretch: tuple[float, float] = (1, 1)
    marks: Sequence[Point] = ()


@dataclass
class Move:
    code: list[str] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    ending: str = ""


def parse(reply: str, dialect: str, view: View) -> Move:
    if len(reply) > MAX_REPLY_LENGTH:
        raise Unparsable(f"the reply is longer than {MAX_REPLY_LENGTH} characters.")
    blocks = BLOCK.findall(reply) if reply.count("```") < scripts.MAX_ACTIONS_IN_A_STEP else []
    move, read = Move(), _computer_13 if dialect == "computer_13" else _pyautogui
    try:
        for block in filter(None, map(str.strip, blocks or [reply])):
            for piece in [block] if block in WORDS else read(block, view):
                _add(move, piece, view)
            move.code.append(block)
            if move.ending:
                break
    except ValidationError as error:
        raise Unparsable(describe(error.errors()[0])) from error
    except (Refusal, SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise Unparsable(str(error)[:500] if blocks else "it has no code block.") from error
    if not (move.actions or move.ending) or len(move.actions) > scripts.MAX_ACTIONS_IN_A_STEP:
        raise Unparsable(f"give between 1 and {scripts.MAX_ACTIONS_IN_A_STEP} actions.")
    return move


def _add(move: Move, piece: str | Action, view: View) -> None:
    if move.ending:
        return
    if piece == "WAIT":
        move.actions.append(actions.Wait(seconds=scripts.WAIT_SECONDS))
    elif isinstance(piece, str):
        move.ending = ENDINGS[piece]
    elif isinstance(piece, actions.Pointed):
        given = {"x": (piece.x, view.stretch[0]), "y": (piece.y, view.stretch[1])}
        placed = {name: round(it * by) for name, (it, by) in given.items() if it is not None}
        move.actions.append(type(piece).model_validate(piece.model_dump() | placed))
    else:
        move.actions.append(piece)


def _pyautogui(block: str, view: View) -> list[str | Action]:
    class WithMarks(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            if not (found := re.fullmatch(r"tag_(\d{1,9})", node.id)):
                return node
            if not 0 < int(found[1]) <= len(view.marks):
                raise ValueError(f"there is no mark {found[1]}.")
            centre = zip(view.marks[int(found[1]) - 1], view.stretch, strict=True)
            return ast.Tuple([ast.Constant(place / by) for place, by in centre])

    with warnings.catch_warnings(action="ignore"):  # of unknown escapes, which stay as they are
        statements = WithMarks().visit(ast.parse(block)).body
    pieces: list[str | Action] = []
    for line in map(ast.unparse, statements):
        steps = () if line in WORDS else scripts.parse(line, "the code").steps
        pieces += [line] if line in WORDS else [it for step in steps for it in step.actions]
    return pieces


def _computer_13(block: str, _: View) -> list[str | Action]:
    return [piece for each in as_list(json.loads(block)) for piece in _one_of_13(each)]


def _one_of_13(given: Any) -> Sequence[str | Action]:
    given = {"action_type": given} if isinstance(given, str) else dict(given)
    kind = given.pop("action_type", None)
    arguments = dict(given.pop("parameters", None) or {}) | given
    if kind in WORDS:
        return [kind]
    if kind == "SCROLL":
        return [actions.Scroll(right=arguments.get("dx", 0), up=arguments.get("dy", 0))]
    if kind == "HOTKEY":
        return [actions.Hotkey(keys=arguments.get("keys", []))]
    if kind not in COMPUTER_13:
        raise ValueError(f"{kind!r} is not an action_type.")
    theirs, ours = RENAMED.get(kind, ("", ""))
    named = {ours if name == theirs else name: value for name, value in arguments.items()}
    return scripts.CALLS[f"pyautogui.{COMPUTER_13[kind]}"](**named)
