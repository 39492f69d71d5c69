"""The server that calls desktop-env's metrics. It runs in their virtualenv, inside bubblewrap.

It imports the metrics once, and forks a child with its own namespaces for each call, since some
metrics run an actor's files, and those must not see another attempt's.
"""

import ctypes
import importlib
import json
import os
import re
import select
import signal
import socket
import sys
import types
from pathlib import Path
from typing import IO, Any

USER = 1000
NEW_USERS, NEW_MOUNTS, NEW_PROCESSES, NEW_NETWORK, NEW_IPC = (
    1 << it for it in (28, 17, 29, 30, 27)
)
WORK, WORK_MEGABYTES, MAX_PROCESSES = Path("/tmp"), 2048, 200  # noqa: S108


def check_play_and_exit(vlcrc: str, rules: dict[str, Any]) -> bool:
    values = ["0", *re.findall(r"^play-and-exit=(.*)$", Path(vlcrc).read_text(), re.MULTILINE)]
    return bool(values[-1].strip() == str(rules["expected_play_and_exit"]))


def check_structure_sim_with_threshold(found: str, gold: str, ssim_threshold: float = 0.9) -> bool:
    gimp = importlib.import_module("desktop_env.evaluators.metrics.gimp")
    pictures = gimp.Image.open(found), gimp.Image.open(gold)
    return bool(gimp.structure_check_by_ssim(*pictures, threshold=ssim_threshold))


def load_metrics() -> dict[str, Any]:
    # Only a metric that is not offered uses it, and it would bring 5 GB of PyTorch.
    sys.modules["easyocr"] = types.ModuleType("easyocr")
    added = {it.__name__: it for it in (check_play_and_exit, check_structure_sim_with_threshold)}
    return vars(importlib.import_module("desktop_env.evaluators.metrics")) | added


def isolate(memory: int) -> None:
    """Enter new namespaces. The next child is their PID 1, so killing it kills all of them."""
    import resource  # noqa: PLC0415  # Windows has none, and reads this module's constants

    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(NEW_USERS | NEW_MOUNTS | NEW_PROCESSES | NEW_NETWORK | NEW_IPC):
        raise OSError(ctypes.get_errno(), "no namespaces")
    Path("/proc/self/setgroups").write_text("deny")
    for kind in ("uid", "gid"):
        Path(f"/proc/self/{kind}_map").write_text(f"{USER} {USER} 1")
    for folder in (b"/dev/shm", b"/proc", bytes(WORK)):
        if libc.mount(b"tmpfs", folder, b"tmpfs", 0, b"size=%dm" % WORK_MEGABYTES):
            raise OSError(ctypes.get_errno(), "no folder of its own")
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_NPROC, (MAX_PROCESSES, MAX_PROCESSES))
    os.chdir(WORK)


def write_files(argument: dict[str, Any], folder: Path, request: IO[bytes]) -> Any:
    """Write an argument's files, and return what OSWorld's getter would have returned."""
    if "value" in argument:
        return argument["value"]
    folder.mkdir()
    for name, size in argument["sizes"].items():
        (folder / name).write_bytes(request.read(size))
    given = [str(folder / it) if it in argument["sizes"] else None for it in argument["gives"]]
    if argument["last_row"] and given[0]:
        return importlib.import_module("pandas").read_excel(given[0]).iloc[-1].astype(str).tolist()
    return given[0] if len(given) == 1 else given


def answer(connection: socket.socket, metrics: dict[str, Any]) -> None:
    request = connection.makefile("rb")
    call = json.loads(request.readline())
    reply: dict[str, Any]
    try:
        folders = WORK / "result", WORK / "expected"
        arguments = [
            write_files(*it, request) for it in zip(call["arguments"], folders, strict=False)
        ]
        if call["metric"] == "check_python_file_by_test_suite":
            sys.path.append(str(folders[0]))  # in OSWorld, the suite lies beside what it imports
        reply = {"score": float(metrics[call["metric"]](*arguments, **call["options"]))}
    except (Exception, SystemExit) as error:  # noqa: BLE001  # the caller decides whose fault it is
        reply = {"error": f"{type(error).__name__}: {error}"[:500]}
    connection.sendall(json.dumps(reply).encode() + b"\n")


def supervise(
    connection: socket.socket, metrics: dict[str, Any], seconds: float, memory: int
) -> None:
    """Answer one call in an isolated child, and kill the child when its time is up."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    isolate(memory)
    if not (child := os.fork()):
        os.setsid()
        answer(connection, metrics)
        return
    select.select([os.pidfd_open(child)], [], [], seconds)
    os.kill(child, signal.SIGKILL)


def serve(control: socket.socket, seconds: float, memory: int) -> None:
    metrics = load_metrics()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control.send(b"ready")
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if not os.fork():
                try:
                    control.close()
                    for output in (1, 2):
                        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
                    supervise(connection, metrics, seconds, memory)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]), int(sys.argv[3]))
