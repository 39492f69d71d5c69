"""Serves set-up and collection inside a desktop, one request at a time, on standard input.

It is the sandbox's first process: the actor cannot signal it, and the desktop ends when it does.
The frames are those of `vm_gateway.wire`, which cannot be imported in here.
"""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import stat
import struct
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Reply = tuple[dict[str, Any], bytes]

PR_SET_DUMPABLE = 4
POLL_SECONDS = 0.02
BUSY_SHARE_OF_A_CORE = 0.12

exit_codes: dict[int, int | None] = {}


def spawn(argv: list[str], stdout: int | None = None, stderr: int | None = None) -> int:
    files: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0)]
    files += [(os.POSIX_SPAWN_DUP2, stdout or 0, 1), (os.POSIX_SPAWN_DUP2, stderr or 0, 2)]
    argv = [os.path.expanduser(word) if word.startswith("~/") else word for word in argv]
    pid = os.posix_spawnp(
        argv[0],
        argv,
        os.environ,
        file_actions=files,
        setsid=True,
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
    )
    exit_codes[pid] = None
    return pid


def reap() -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] in exit_codes:
                exit_codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def run(_: bytes, argv: list[str], seconds: float, limit: int) -> Reply:
    # Files, unlike pipes, can stay open in a program that the command leaves running.
    with open(os.memfd_create("out"), "rb") as out, open(os.memfd_create("err"), "rb") as err:
        pid = spawn(argv, out.fileno(), err.fileno())
        deadline = time.monotonic() + seconds
        while exit_codes[pid] is None:
            flooding = max(os.fstat(file.fileno()).st_size for file in (out, err)) > limit
            if flooding or time.monotonic() > deadline:
                os.killpg(pid, signal.SIGKILL)
                break
            time.sleep(0.002)
            reap()
        stdout, stderr = (os.pread(file.fileno(), limit, 0) for file in (out, err))
    return {"code": exit_codes.pop(pid), "split": len(stdout)}, stdout + stderr


def launch(_: bytes, argv: list[str]) -> Reply:
    return {"pid": spawn(argv)}, b""


def poll(_: bytes, pid: int) -> Reply:
    return {"code": exit_codes[pid]}, b""


def resolve(path: str) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(path)))


def read(_: bytes, path: str, limit: int) -> Reply:
    with open(os.open(resolve(path), os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        details = os.fstat(file.fileno())
        # This process may read its own entries in /proc, and the actor may not.
        if not stat.S_ISREG(details.st_mode) or details.st_dev == Path("/proc").stat().st_dev:
            raise OSError("it is not a regular file")
        if details.st_size > limit:
            raise OSError(f"it is larger than {limit >> 20} MB")
        return {}, file.read(limit)


def write(content: bytes, path: str) -> Reply:
    target = resolve(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # opening a pipe that was left there would block
    with target.open("xb") as file:
        file.write(content)
    return {}, b""


def activity() -> tuple[bool, float]:
    """Whether any other thread wants the processor, and the processor seconds used so far."""
    waiting, ticks = False, 0
    for process in Path("/proc").iterdir():
        if process.name.isdigit() and int(process.name) != os.getpid():
            with contextlib.suppress(OSError, IndexError):  # it ended meanwhile
                for thread in (process / "task").iterdir():
                    fields = (thread / "stat").read_bytes().rpartition(b")")[2].split()
                    waiting |= fields[0] in (b"R", b"D")
                    ticks += int(fields[11]) + int(fields[12])
    return waiting, ticks / os.sysconf("SC_CLK_TCK")


def settle(_: bytes, calm: float, seconds: float) -> Reply:
    """Wait until no program has worked for `calm` seconds, or `seconds` have passed."""
    began = since = time.monotonic()
    used_before = activity()[1]
    while (now := time.monotonic()) - since < calm:
        if now - began > seconds:
            return {"settled": False}, b""
        time.sleep(POLL_SECONDS)
        waiting, used = activity()
        if waiting or abs(used - used_before) > calm * BUSY_SHARE_OF_A_CORE:
            since, used_before = time.monotonic(), used
    return {"settled": True}, b""


OPERATIONS: dict[str, Callable[..., Reply]] = {
    operation.__name__: operation for operation in (run, launch, poll, read, write, settle)
}


def serve() -> None:
    with open(0, "rb") as requests, open(1, "wb") as replies:
        while len(lengths := requests.read(8)) == 8:
            request, content = (requests.read(length) for length in struct.unpack(">II", lengths))
            arguments = json.loads(request)
            reap()
            try:
                reply, content = OPERATIONS[arguments.pop("op")](content, **arguments)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                missing = isinstance(error, FileNotFoundError)
                reply, content = {"refused": cause, "missing": missing}, b""
            encoded = json.dumps(reply).encode()
            replies.write(struct.pack(">II", len(encoded), len(content)) + encoded + content)
            replies.flush()


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)  # the actor may not trace it or take its socket
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    shutil.copytree("/etc/skel", Path.home(), symlinks=True, dirs_exist_ok=True)
    serve()
