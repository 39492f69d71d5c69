"""Starts child processes, restarts those that die, and stops them all."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from humangap.common.errors import Refusal
from vm_gateway.client import is_listening

READY_SECONDS = 60
STOP_SECONDS = 10
MAX_DEATHS_IN_A_MINUTE = 5
MAX_LOG_BYTES = 2**24


@dataclass
class Process:
    """How to start a child, which is ready once its `socket` listens."""

    name: str
    command: list[str]
    socket: Path | None = None
    pass_fds: tuple[int, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    stops_gently: bool = False  # by SIGTERM, in place of SIGKILL
    deaths: list[float] = field(default_factory=list)


class Supervisor:
    """Only for the main thread: the kernel kills a child when the thread that started it ends."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._children: list[tuple[Process, subprocess.Popen[bytes]]] = []

    def start(self, process: Process) -> None:
        self._logs.mkdir(exist_ok=True)
        log = self._log(process)
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.rename(log.with_suffix(".old"))
        with log.open("ab") as output:
            child = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *process.command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | process.environment,
                pass_fds=process.pass_fds,
                start_new_session=True,  # Ctrl+C reaches only us, and we stop them in order
            )
        self._children.append((process, child))

    def await_sockets(self) -> None:
        deadline = time.monotonic() + READY_SECONDS
        for process, child in self._children:
            while process.socket and not is_listening(process.socket):
                if child.poll() is not None or time.monotonic() > deadline:
                    raise self._failure(process, "did not start")
                time.sleep(0.02)

    def restart_dead(self) -> None:
        for process, child in list(self._children):
            if child.poll() is not None:
                self._children.remove((process, child))
                _signal_group(child, signal.SIGKILL)
                now = time.monotonic()
                process.deaths = [*(death for death in process.deaths if now - death < 60), now]
                if len(process.deaths) > MAX_DEATHS_IN_A_MINUTE:
                    raise self._failure(process, "keeps failing")
                log = self._log(process)
                sys.stderr.write(f"Restarting {process.name}, which ended. See {log}\n")
                self.start(process)

    def run_forever(self) -> NoReturn:
        while True:
            self.restart_dead()
            time.sleep(0.2)

    def stop(self) -> None:
        while self._children:
            process, child = self._children.pop()
            _signal_group(child, signal.SIGTERM if process.stops_gently else signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(STOP_SECONDS)
            _signal_group(child, signal.SIGKILL)
            child.wait()

    def _log(self, process: Process) -> Path:
        return self._logs / f"{process.name}.log"

    def _failure(self, process: Process, what: str) -> Refusal:
        log = self._log(process)
        ending = log.read_text(errors="replace")[-1500:]
        return Refusal(f"The process {process.name} {what}. {log} ends with:\n{ending}")


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, number)
