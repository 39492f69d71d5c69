"""Starts child processes, restarts those that die, and stops them all."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from humangap.common.errors import Refusal
from vm_gateway.client import is_listening

READY_SECONDS = 60
STOP_SECONDS = 10
MAX_DEATHS_IN_A_MINUTE = 5
MAX_LOG_BYTES = 2**24


@dataclass
class Part:
    name: str
    command: list[str]
    socket: Path | None = None
    inherits: tuple[int, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    stops_gently: bool = False
    deaths: list[float] = field(default_factory=list)


class Supervisor:
    """Use it from the main thread: the kernel kills a child when its parent's thread ends."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._children: list[tuple[Part, subprocess.Popen[bytes]]] = []

    def start(self, part: Part) -> None:
        self._logs.mkdir(exist_ok=True)
        log = self._log(part)
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.rename(log.with_suffix(".old"))
        with log.open("ab") as output:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *part.command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | part.environment,
                pass_fds=part.inherits,
                start_new_session=True,  # Ctrl+C reaches only us, and we stop them in order
            )
        self._children.append((part, process))

    def await_sockets(self) -> None:
        deadline = time.monotonic() + READY_SECONDS
        for part, process in self._children:
            while part.socket and not is_listening(part.socket):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise self._failure(part, "did not start")
                time.sleep(0.02)

    def keep_up(self) -> None:
        for part, process in list(self._children):
            if process.poll() is not None:
                self._children.remove((part, process))
                _signal_group(process, signal.SIGKILL)
                now = time.monotonic()
                part.deaths = [*(death for death in part.deaths if now - death < 60), now]
                if len(part.deaths) > MAX_DEATHS_IN_A_MINUTE:
                    raise self._failure(part, "keeps failing")
                sys.stderr.write(f"Restarting {part.name}, which ended. See {self._log(part)}\n")
                self.start(part)

    def stop(self) -> None:
        while self._children:
            part, process = self._children.pop()
            _signal_group(process, signal.SIGTERM if part.stops_gently else signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            _signal_group(process, signal.SIGKILL)
            process.wait()

    def _log(self, part: Part) -> Path:
        return self._logs / f"{part.name}.log"

    def _failure(self, part: Part, what: str) -> Refusal:
        ending = self._log(part).read_text(errors="replace")[-1500:]
        return Refusal(f"The part {part.name} {what}. {self._log(part)} ends with:\n{ending}")


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)
