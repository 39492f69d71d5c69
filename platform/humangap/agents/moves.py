"""What a model asked for, in the one vocabulary, and how its coordinates lie on the screen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import ValidationError

from humangap.common.errors import Refusal
from humangap.protocol import actions
from humangap.protocol.actions import MAX_ACTIONS_IN_A_STEP, Action
from humangap.protocol.validation import describe

UNREADABLE = (
    *(Refusal, SyntaxError, ValueError, TypeError),
    *(ArithmeticError, RecursionError, MemoryError),
)
MAX_PRESSES = 20_000
Point = tuple[int, int]
Region = tuple[int, int, int, int]


class UnexpectedFractions(ValueError):
    """Rounded like other points, they would all land in the screen's corner."""

    def __init__(self, x: float, y: float) -> None:
        super().__init__(
            f"({x:g}, {y:g}) looks like fractions of the screen, which need the agent's setting "
            'coordinates = "fractions". Without it, give whole numbers.'
        )
        self.point = x, y


@dataclass(frozen=True)
class View:
    """`stretch` takes the model's units to the screen's pixels."""

    stretch: tuple[float, float] = (1, 1)
    marks: Sequence[Point] = ()
    fractions_of: tuple[int, int] | None = None  # in the model's units, if it may give fractions

    def in_units(self, x: float, y: float) -> tuple[float, float]:
        """For a point as it was written, since an action holds only whole numbers."""
        largest = max(abs(x), abs(y))
        if self.fractions_of and largest < 2:  # a little over 1 is just beyond the edge
            return x * self.fractions_of[0], y * self.fractions_of[1]
        if largest <= 1 and (x % 1 or y % 1):
            raise UnexpectedFractions(x, y)
        return x, y

    def on_screen(self, action: Action) -> Action:
        if not isinstance(action, actions.Pointed):
            return action
        given = {"x": (action.x, self.stretch[0]), "y": (action.y, self.stretch[1])}
        placed = {name: round(it * by) for name, (it, by) in given.items() if it is not None}
        return type(action).model_validate(action.model_dump() | placed)


@dataclass(frozen=True)
class Program:
    language: Literal["python", "bash"]
    source: str


@dataclass(frozen=True)
class Look:
    """A screenshot at this moment, or a part of one in the model's coordinates."""

    region: Region | None = None


# A string is an ending.
Piece = Action | Program | Look | str


@dataclass
class Move:
    """After each, the screen is left to settle. One with an `error` goes back to the model."""

    text: str
    actions: list[Action] = field(default_factory=list)
    program: Program | None = None
    look: Look | None = None
    ending: str = ""
    error: str = ""
    refused_fractions: tuple[float, float] | None = None


@dataclass(frozen=True)
class Result:
    error: str = ""
    output: str = ""
    png: bytes | None = None


def build(text: str, read: Callable[[], Iterable[Piece]], view: View) -> Move:
    """`read` parses what the model wrote, which may be anything."""
    move = Move(text)
    try:
        for piece in read():
            match piece:
                case str():
                    move.ending = piece
                    break
                case Program():
                    move.program = piece
                case Look():
                    move.look = piece
                case _ if len(move.actions) <= MAX_ACTIONS_IN_A_STEP:  # more are refused anyway
                    move.actions.append(view.on_screen(piece))
    except ValidationError as error:
        first = error.errors()[0]
        argument = "".join(map(str, first["loc"][:1]))
        return Move(text, error=f"{argument}: {describe(first)}"[:500])
    except UnexpectedFractions as error:
        return Move(text, error=str(error), refused_fractions=error.point)
    except UNREADABLE as error:
        return Move(text, error=str(error)[:500] or "it is nested too deeply.")
    return move


def within_limits(moves: list[Move]) -> list[Move]:
    """A turn that asks for too much is not begun."""
    asked = [action for move in moves for action in move.actions]
    if max(len(asked), len(moves)) > MAX_ACTIONS_IN_A_STEP:
        error = f"a step has at most {MAX_ACTIONS_IN_A_STEP} actions."
    elif sum(map(_presses, asked)) > MAX_PRESSES:
        error = f"a step has at most {MAX_PRESSES} clicks, keys and turns of the wheel."
    else:
        return moves
    return [Move("", error=error)]


def _presses(action: Action) -> int:
    match action:
        case actions.TypeText():
            return len(action.text)
        case actions.Click():
            return action.clicks
        case actions.Scroll():
            return abs(action.up) + abs(action.right)
    return 1
