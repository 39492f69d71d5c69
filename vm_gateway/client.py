"""How workers talk to the gateway. Every call raises DesktopFault if the desktop is broken."""

import socket
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from humangap.protocol.actions import ACTIONS, Action
from vm_gateway import wire
from vm_gateway.backends.interface import Spec
from vm_gateway.errors import DesktopFault
from vm_gateway.input import delivery
from vm_gateway.timing import resting
from vm_gateway.timing.clock import Reading
from vm_gateway.timing.starvation import Service

MAX_OUTPUT_BYTES = 2**23
COMMAND_SECONDS = 120
GRACE_SECONDS = 120
OPEN_SECONDS = 900  # the first VM of a kind must boot and be saved
CALM_SECONDS = 0.25


class GuestRefusal(Exception):
    """The desktop is well, but could not do what was asked: a file or program is missing, say."""

    def __init__(self, cause: str, *, missing: bool) -> None:
        super().__init__(cause)
        self.missing = missing


class _HelperReply(BaseModel):
    """The guest is hostile, so its replies are checked."""

    refused: str | None = None
    missing: bool = False
    code: int | None = None
    split: int = 0
    pid: int = 0


@dataclass(frozen=True)
class Outcome:
    code: int | None  # None if the command was killed for its time or its output
    stdout: str
    stderr: str


def _call(control: Path, request: wire.Message, content: bytes, seconds: float) -> wire.Frame:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(control))
            connection.settimeout(seconds)
            connection.sendall(wire.pack(request, content))
            with connection.makefile("rb") as replies:
                reply, content = wire.read(replies)
    except (OSError, EOFError) as error:
        raise DesktopFault(f"The gateway did not answer ({error}).") from error
    if "fault" in reply:
        raise DesktopFault(reply["fault"])
    return reply, content


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Details(BaseModel):
    backend: str
    system: str
    slowness: float


class Status(BaseModel):
    # Each attempt that has a desktop, with its fault if it has one.
    desktops: dict[str, str | None] = {}
    clocks: dict[str, Reading] = {}  # of those that have begun
    spares: list[str] = []
    pool_fault: str = ""


def status(control: Path) -> Status:
    return Status(**_call(control, {"op": "status"}, b"", 30)[0])


def warm(control: Path, backend: str, image: str, spec: Spec) -> None:
    """Have spare desktops of this kind started."""
    request = {"op": "warm", "backend": backend, "image": image, "spec": spec}
    _call(control, request, b"", GRACE_SECONDS)


@dataclass(frozen=True)
class RemoteDesktop:
    control: Path
    attempt: str

    @cached_property
    def details(self) -> Details:
        return Details(**self._call("traits")[0])

    @property
    def slowness(self) -> float:
        """`run` and `settle` stretch their limits by it. A caller's own waits should too."""
        return self.details.slowness

    def open(self, backend: str, image: str, spec: Spec) -> str:
        """Start the desktop. Returns the back end with its acceleration."""
        reply, _ = self._call("open", OPEN_SECONDS, backend=backend, image=image, spec=spec)
        return str(reply["backend"])

    def allow_sudo(self, allowed: bool) -> None:
        self._call("sudo", GRACE_SECONDS * self.slowness, allowed=allowed)

    def begin(self, time_limit: float, *, by_browser: bool, copyable: str = "") -> datetime:
        """Start the clock, the log and the recording, and let the actor in.

        Only parts of `copyable` can be put on the desktop's clipboard.
        """
        reply, _ = self._call("begin", seconds=time_limit, by_browser=by_browser, copyable=copyable)
        return datetime.fromisoformat(reply["began"])

    def act(self, text: str | None, actions: list[Action]) -> bool:
        """Perform an agent's step, or with no `text` more of it. False once its input is cut."""
        waits = sum(delivery.longest_seconds(action, self.slowness) for action in actions)
        reply, _ = self._call("act", waits, text=text, actions=ACTIONS.dump_python(actions))
        return bool(reply["in_time"])

    def settle(self, seconds: float, calm: float = CALM_SECONDS) -> bool:
        """Wait until the desktop has rested for `calm`. False if `seconds` passed first."""
        return self._await_rest("settle", seconds, calm=calm)

    def await_hard_work(self, seconds: float) -> bool:
        """Wait until no program works hard. False if `seconds` passed first."""
        return self._await_rest("hard work", seconds)

    def screenshot(self) -> bytes:
        return self._call("screenshot")[1]

    def thumbnail(self) -> bytes:
        """A small JPEG."""
        return self._call("thumbnail")[1]

    def account(self, *, charged: float = 0, excused: float = 0) -> float:
        """Put seconds on an agent's clock, or out of its time taken. Returns the seconds left."""
        return float(self._call("account", charged=charged, excused=excused)[0]["left"])

    def hold_clock(self, is_held: bool) -> None:
        """While a person is cut off from their desktop."""
        self._call("hold", is_held=is_held)

    def cut(self) -> tuple[Reading, Service]:
        """End input. Returns the clock then, and how the host had served the desktop."""
        reply, _ = self._call("cut", GRACE_SECONDS * self.slowness)
        return Reading(**reply["clock"]), Service(**reply["service"])

    def service(self) -> Service:
        """Since the attempt began, or since it was cut."""
        return Service(**self._call("service")[0])

    def close(self) -> None:
        self._call("close")

    def run(self, argv: list[str], seconds: float = COMMAND_SECONDS) -> Outcome:
        seconds *= self.slowness
        reply, output = self._ask("run", argv=argv, seconds=seconds, limit=MAX_OUTPUT_BYTES)
        stdout, stderr = output[: reply.split], output[reply.split :]
        return Outcome(reply.code, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    def launch(self, argv: list[str]) -> int:
        return self._ask("launch", argv=argv)[0].pid

    def exit_code(self, pid: int) -> int | None:
        return self._ask("poll", pid=pid)[0].code

    def read(self, path: str) -> bytes:
        return self._ask("read", path=path, limit=wire.MAX_FILE_BYTES)[1]

    def write(self, path: str, content: bytes) -> None:
        self._ask("write", content, path=path)

    def route(self, path: str, **request: Any) -> bytes:
        """Of a foreign desktop's server. It takes `json` or a form's `data`, and a `method`."""
        return self._ask("route", path=path, seconds=COMMAND_SECONDS * self.slowness, **request)[1]

    def _await_rest(self, op: str, seconds: float, **request: Any) -> bool:
        seconds *= self.slowness
        wait = resting.longest(seconds) + GRACE_SECONDS * self.slowness
        return bool(self._call(op, wait, seconds=seconds, **request)[0]["settled"])

    def _ask(self, op: str, content: bytes = b"", **request: Any) -> tuple[_HelperReply, bytes]:
        wait = request.get("seconds", 0) + GRACE_SECONDS * self.slowness
        frame = self._call("helper", wait, content, request={"op": op, **request})
        try:
            reply = _HelperReply.model_validate(frame[0]["reply"])
        except ValidationError as error:
            raise DesktopFault("The desktop's helper sent a malformed reply.") from error
        if reply.refused is not None:
            raise GuestRefusal(reply.refused[:500], missing=reply.missing)
        return reply, frame[1]

    def _call(self, op: str, wait: float = 0, content: bytes = b"", **request: Any) -> wire.Frame:
        request |= {"op": op, "attempt": self.attempt}
        return _call(self.control, request, content, wait + GRACE_SECONDS)
