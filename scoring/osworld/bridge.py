"""Calls a metric of OSWorld's desktop-env package, in a sandboxed process that is started once."""

import contextlib
import json
import shutil
import socket
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from humangap.common.errors import Refusal
from scoring.osworld import confined, environment

START_SECONDS, CALL_SECONDS, MEMORY_BYTES = 300, 120, 6 * 2**30
MAX_REPLY_BYTES = 10_000
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
VARIABLES = {"PATH": "/usr/bin", "LANG": "C.UTF-8", "HOME": str(confined.WORK)}
VARIABLES |= {"NUMBA_CACHE_DIR": str(confined.WORK), "OPENBLAS_NUM_THREADS": "1"}


class MetricFailed(Exception):
    """The metric raised an exception, or exceeded its time or memory."""


@dataclass(frozen=True)
class Files:
    """Files for a metric. It gets the paths of `gives`, with None for one not in `contents`."""

    contents: dict[str, bytes]
    gives: list[str]
    last_row: bool = False  # pass the spreadsheet's last row in place of its path


class _Reply(BaseModel):
    score: float | None = Field(default=None, allow_inf_nan=False)
    error: str = ""


@dataclass
class _Server:
    lock: threading.Lock = field(default_factory=threading.Lock)
    running: "tuple[subprocess.Popen[bytes], socket.socket] | None" = None

    def connect(self) -> socket.socket:
        with self.lock:
            if not self.running or self.running[0].poll() is not None:
                self.running = _start()
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self.running[1], [b"?"], [theirs.fileno()])
        return ours


_server = _Server()


def call(metric: str, arguments: list[Any], options: dict[str, Any]) -> float:
    """An argument is Files, or JSON data. Raises MetricFailed."""
    request = {"metric": metric, "arguments": [*map(_described, arguments)], "options": options}
    with _server.connect() as connection, connection.makefile("rb") as replies:
        connection.settimeout(2 * CALL_SECONDS)
        with contextlib.suppress(ConnectionError):  # its reply says why it stopped reading
            connection.sendall(json.dumps(request).encode() + b"\n")
            for files in (it for it in arguments if isinstance(it, Files)):
                for content in files.contents.values():
                    connection.sendall(content)
        try:
            reply = _Reply.model_validate_json(replies.readline(MAX_REPLY_BYTES))
        except (OSError, ValidationError) as error:
            limits = f"{CALL_SECONDS} s and {MEMORY_BYTES >> 30} GB"
            raise MetricFailed(f"it gave no score within {limits}") from error
    if reply.score is None:
        raise MetricFailed(reply.error)
    return reply.score


def _described(argument: Any) -> dict[str, Any]:
    if not isinstance(argument, Files):
        return {"value": argument}
    sizes = {name: len(content) for name, content in argument.contents.items()}
    return {"sizes": sizes, "gives": argument.gives, "last_row": argument.last_row}


def _start() -> "tuple[subprocess.Popen[bytes], socket.socket]":
    folder = environment.ensure_installed()
    if not shutil.which("bwrap"):
        raise Refusal("OSWorld's metrics run in a sandbox. Run: sudo apt-get install bubblewrap")
    python = folder / "bin" / "python"
    command = ["bwrap", "--unshare-all", "--unshare-user", "--new-session", "--cap-drop", "ALL"]
    command += ["--uid", str(confined.USER), "--gid", str(confined.USER), "--proc", "/proc"]
    command += ["--dev", "/dev", "--tmpfs", str(confined.WORK)]
    for path in (*SYSTEM, str(python.resolve().parents[1])):
        command += ["--ro-bind-try", path, path]
    # Mounted at new paths, since the real ones may be under /tmp, which each call mounts over.
    command += ["--ro-bind", str(folder), "/venv", "--ro-bind", str(environment.PROGRAM), "/run.py"]
    command += ["--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/"]
    control, theirs = socket.socketpair()
    command += ["/venv/bin/python", "-I", "/run.py", str(theirs.fileno())]
    command += [str(CALL_SECONDS), str(MEMORY_BYTES)]
    with theirs, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            env=VARIABLES,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        theirs.close()
        control.settimeout(START_SECONDS)
        with contextlib.suppress(TimeoutError):
            if control.recv(16):
                return process, control
        control.close()
        log.seek(0)
        said = log.read()[-500:].decode(errors="replace")
    raise Refusal(f"OSWorld's metrics did not start: {said}\nDelete {folder} to install them anew.")
