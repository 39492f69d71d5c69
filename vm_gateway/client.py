"""How workers talk to the gateway. Every call raises DesktopFault if the desktop is broken."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, cast

from humangap.protocol.actions import Action
from vm_gateway import operations, wire
from vm_gateway.backends.interface import Spec
from vm_gateway.errors import DesktopFault
from vm_gateway.input import delivery
from vm_gateway.operations import Answer, Request
from vm_gateway.timing import settler
from vm_gateway.timing.clock import ClockReading
from vm_gateway.timing.starvation import CpuReport

MAX_OUTPUT_BYTES = 2**23
COMMAND_SECONDS = 120
GRACE_SECONDS = 120
STATUS_SECONDS = 30
OPEN_SECONDS = 900  # the first VM of a kind must boot and be saved
IDLE_SECONDS = 0.25
# GTK activates a button 0.25 s after a key has pressed it, and joins clicks within 0.4 s.
STEP_IDLE_SECONDS, STEP_SETTLE_SECONDS = 0.45, 5

Fields = ParamSpec("Fields")


class GuestRefusal(Exception):
    """The desktop works, but could not do what was asked: a file or program is missing, say."""

    def __init__(self, cause: str, *, missing: bool) -> None:
        super().__init__(cause)
        self.missing = missing


@dataclass(frozen=True)
class CommandResult:
    code: int | None  # None if the command was killed for its time or its output
    stdout: str
    stderr: str


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


def status(gateway: Path) -> operations.Status:
    return _send(gateway, operations.GetStatus(), STATUS_SECONDS)


def start_spares(gateway: Path, backend: str, image: str, spec: Spec) -> None:
    _send(gateway, operations.StartSpares(backend, image, spec), GRACE_SECONDS)


def _send(gateway: Path, request: Request[Answer], seconds: float, attempt: str = "-") -> Answer:
    kind = type(request)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(gateway))
            connection.settimeout(seconds)
            connection.sendall(operations.encode(kind, request, op=kind.__name__, attempt=attempt))
            with connection.makefile("rb") as answers:
                message, content = wire.read(answers)
    except (OSError, EOFError) as error:
        raise DesktopFault(f"The gateway did not answer ({error}).") from error
    if "fault" in message:
        raise DesktopFault(message["fault"])
    return cast(Answer, operations.decode(request.answer_type, message, content))


def _method(
    request: Callable[Fields, Request[Answer]], wait: float = 0
) -> Callable[Concatenate["RemoteDesktop", Fields], Answer]:
    """A method that takes the request's fields, sends it, and returns the answer."""
    return lambda desktop, /, *args, **kwargs: desktop.send(request(*args, **kwargs), wait)


@dataclass(frozen=True)
class RemoteDesktop:
    """One attempt's desktop, as a worker on its host reaches it. See also `operations.py`."""

    gateway: Path
    attempt: str

    open = _method(operations.Open, OPEN_SECONDS)
    begin = _method(operations.Begin)
    screenshot = _method(operations.GetScreenshot)
    thumbnail = _method(operations.GetThumbnail)
    adjust_clock = _method(operations.AdjustClock)
    set_disconnected = _method(operations.SetDisconnected)
    cpu_report = _method(operations.GetCpuReport)
    close = _method(operations.Close)

    def send(self, request: Request[Answer], wait: float = 0) -> Answer:
        """`wait` is how much longer than usual the gateway may take to answer."""
        return _send(self.gateway, request, wait + GRACE_SECONDS, self.attempt)

    @cached_property
    def details(self) -> operations.Details:
        return self.send(operations.GetDetails())

    @property
    def slowness(self) -> float:
        """`run` and `settle` multiply their limits by this factor, as callers' waits should."""
        return self.details.slowness

    def allow_sudo(self, allowed: bool) -> None:
        self._send_slow(operations.AllowSudo(allowed))

    def act(self, text: str | None, actions: list[Action]) -> bool:
        wait = sum(delivery.longest_seconds(action, self.slowness) for action in actions)
        return self.send(operations.Act(text, actions), wait)

    def settle(self, seconds: float, idle: float = IDLE_SECONDS) -> bool:
        request = operations.Settle(seconds * self.slowness, idle)
        return self._send_slow(request, settler.longest(request.seconds))

    def settle_after_step(self) -> None:
        """The wait that every agent gets after each step."""
        self.settle(STEP_SETTLE_SECONDS, STEP_IDLE_SECONDS)

    def await_low_cpu(self, seconds: float) -> bool:
        request = operations.AwaitLowCpu(seconds * self.slowness)
        return self._send_slow(request, settler.longest(request.seconds))

    def stop_input(self) -> tuple[ClockReading, CpuReport]:
        return self._send_slow(operations.StopInput())

    def run(self, argv: list[str], seconds: float = COMMAND_SECONDS) -> CommandResult:
        reply = self._ask("run", argv=argv, seconds=seconds * self.slowness, limit=MAX_OUTPUT_BYTES)
        stdout, stderr = reply.content[: reply.split], reply.content[reply.split :]
        return CommandResult(reply.code, *(it.decode(errors="replace") for it in (stdout, stderr)))

    def launch(self, argv: list[str]) -> int:
        return self._ask("launch", argv=argv).pid

    def exit_code(self, pid: int) -> int | None:
        return self._ask("poll", pid=pid).code

    def read(self, path: str) -> bytes:
        return self._ask("read", path=path, limit=wire.MAX_FILE_BYTES).content

    def write(self, path: str, content: bytes) -> None:
        self._ask("write", content, path=path)

    def route(self, path: str, **request: Any) -> bytes:
        """Call OSWorld's guest server in a user's own VM, with `json` or `data`, and `method`."""
        seconds = COMMAND_SECONDS * self.slowness
        return self._ask("route", path=path, seconds=seconds, **request).content

    def _ask(self, op: str, content: bytes = b"", **arguments: Any) -> operations.HelperReply:
        request = operations.AskHelper({"op": op, **arguments}, content)
        reply = self._send_slow(request, arguments.get("seconds", 0))
        if reply.refused is not None:
            raise GuestRefusal(reply.refused[:500], missing=reply.missing)
        return reply

    def _send_slow(self, request: Request[Answer], wait: float = 0) -> Answer:
        """For a request that the guest has to work on, which takes longer under emulation."""
        return self.send(request, wait + GRACE_SECONDS * self.slowness)
