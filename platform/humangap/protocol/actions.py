"""What an agent can do, as typed records."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from humangap.protocol.keysyms import keysym

MAX_TEXT = 10_000
MAX_ACTIONS_IN_A_STEP = 1_000
MAX_REPEATS = 1_000
MAX_KEYS_AT_ONCE = 10
MAX_COORDINATE = 100_000
MAX_WAIT_SECONDS = 600


def _known_key(key: str) -> str:
    keysym(key)
    return key


def _typeable(text: str) -> str:
    for character in set(text):
        keysym(character)
    return text


KeyName = Annotated[str, AfterValidator(_known_key)]
ButtonName = Literal["left", "middle", "right"]
Coordinate = Annotated[int, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Notches = Annotated[int, Field(ge=-MAX_REPEATS, le=MAX_REPEATS)]
# Left out of stored and exported actions unless it was asked for.
Pace = Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS, exclude_if=lambda seconds: not seconds)]


class Record(BaseModel, frozen=True, extra="forbid"):
    """The base of all actions."""


class Pointed(Record, frozen=True):
    """Without a coordinate the pointer stays where it is. One off the screen stops at the edge."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    relative: bool = False
    duration: Pace = Field(default=0, description="Seconds for the pointer's way there")


class MoveTo(Pointed, frozen=True):
    kind: Literal["move"] = "move"


class Click(Pointed, frozen=True):
    kind: Literal["click"] = "click"
    button: ButtonName = "left"
    clicks: int = Field(default=1, ge=0, le=MAX_REPEATS)
    interval: Pace = Field(default=0, description="Seconds after each click")


class HoldButton(Pointed, frozen=True):
    kind: Literal["hold-button"] = "hold-button"
    button: ButtonName = "left"
    down: bool


class Drag(Pointed, frozen=True):
    kind: Literal["drag"] = "drag"
    button: ButtonName = "left"


class Scroll(Pointed, frozen=True):
    kind: Literal["scroll"] = "scroll"
    up: Notches = 0
    right: Notches = 0


class TypeText(Record, frozen=True):
    kind: Literal["type"] = "type"
    text: Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_typeable)]
    interval: Pace = Field(default=0, description="Seconds after each character")


class Hotkey(Record, frozen=True):
    kind: Literal["hotkey"] = "hotkey"
    keys: list[KeyName] = Field(min_length=1, max_length=MAX_KEYS_AT_ONCE)
    interval: Pace = Field(default=0, description="Seconds between the keys, and after them")


class HoldKey(Record, frozen=True):
    kind: Literal["hold-key"] = "hold-key"
    key: KeyName
    down: bool


class Wait(Record, frozen=True):
    kind: Literal["wait"] = "wait"
    seconds: float = Field(ge=0, le=MAX_WAIT_SECONDS)


Action = MoveTo | Click | HoldButton | Drag | Scroll | TypeText | Hotkey | HoldKey | Wait
ACTIONS: TypeAdapter[list[Action]] = TypeAdapter(
    list[Annotated[Action, Field(discriminator="kind")]]
)
