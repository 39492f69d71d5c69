"""The requests that workers send to the gateway, each with the type of its answer.

`client.py` sends them and `server/service.py` answers them, one for each connection.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, dataclass_transform, get_args

from pydantic import BaseModel, TypeAdapter

from humangap.protocol.actions import Action
from vm_gateway import wire
from vm_gateway.backends.interface import Spec
from vm_gateway.timing.clock import ClockReading
from vm_gateway.timing.starvation import CpuReport

Answer = TypeVar("Answer")
REQUESTS: dict[str, type] = {}


@dataclass_transform()
class Request(Generic[Answer]):
    """Each subclass becomes a dataclass."""

    answer_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        (cls.answer_type,) = get_args(vars(cls)["__orig_bases__"][0])
        REQUESTS[cls.__name__] = dataclass(cls)


class Status(BaseModel):
    desktops: dict[str, str | None] = {}  # each attempt that has a desktop, with its fault if any
    clocks: dict[str, ClockReading] = {}  # of the attempts that have begun
    spares: list[str] = []
    pool_fault: str = ""


class Details(NamedTuple):
    backend: str
    system: str  # the image's; empty for the built image
    slowness: float


class HelperReply(BaseModel):
    """What the guest's helper answered. The guest is hostile, so nothing else is passed on."""

    refused: str | None = None
    missing: bool = False
    code: int | None = None
    split: int = 0  # where in `content` standard error begins
    pid: int = 0
    content: bytes = b""


class GetStatus(Request[Status]): ...


class StartSpares(Request[None]):
    backend: str
    image: str
    spec: Spec


class Open(Request[str]):
    """Start the attempt's desktop. Answers with the back end and its acceleration."""

    backend: str
    image: str
    spec: Spec


class GetDetails(Request[Details]): ...


class AllowSudo(Request[None]):
    allowed: bool


class AskHelper(Request[HelperReply]):
    request: wire.Message  # as in guest/helper.py
    content: bytes = b""


class Begin(Request[datetime]):
    """Start the clock, the event log and the recording, and accept the actor's input."""

    time_limit: float
    by_browser: bool
    copyable: str = ""  # a person can put only parts of this text on the desktop's clipboard


class Act(Request[bool]):
    """Perform an agent's step, or with no `text` more of that step. False if time has run out."""

    text: str | None
    actions: list[Action]


class Settle(Request[bool]):
    """Wait until programs and screen have been idle for `idle`. False if `seconds` pass first."""

    seconds: float
    idle: float


class AwaitLowCpu(Request[bool]):
    """Wait until the desktop uses little CPU. False if `seconds` pass first."""

    seconds: float


class GetScreenshot(Request[bytes]): ...


class GetThumbnail(Request[bytes]): ...


class AdjustClock(Request[float]):
    """Account for an agent's time between its actions. Answers with the seconds left."""

    charged: float = 0  # counts against its time limit
    paused: float = 0  # is left out of the time that it has taken


class SetDisconnected(Request[None]):
    """A person's clock is paused while they are disconnected from their desktop."""

    is_disconnected: bool


class GetCpuReport(Request[CpuReport]):
    """It covers the time since `Begin`, or since `StopInput`."""


class StopInput(Request[tuple[ClockReading, CpuReport]]):
    """End input, the event log and the recording. Answers with the measurements up to then."""


class Close(Request[None]): ...


def encode(kind: Any, value: object, **envelope: str) -> bytes:
    """One frame. Bytes, alone or as the field `content`, travel beside the JSON."""
    if isinstance(value, bytes):
        return wire.pack(envelope, value)
    body = _adapter(kind).dump_python(value, mode="json", exclude={"content"})
    return wire.pack({**envelope, "body": body}, getattr(value, "content", b""))


def decode(kind: Any, message: wire.Message, content: bytes) -> Any:
    if "body" not in message:
        return content
    body = message["body"] | {"content": content} if content else message["body"]
    return _adapter(kind).validate_python(body)


_adapter = cache(TypeAdapter)
