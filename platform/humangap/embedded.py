"""The whole product on one machine: a private Redis, the gateway, workers and the web server."""

import fcntl
import shutil
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from django.conf import settings

from humangap import doctor, home
from humangap.supervisor import READY_SECONDS, Part, Supervisor, is_listening
from sessions import lifecycle, notify, work
from sessions.models import Attempt, State
from vm_gateway import proxy
from vm_gateway.errors import Refusal
from vm_gateway.locks import try_lock


@contextmanager
def server(listener: socket.socket, demo_token: str = "") -> Iterator[Supervisor]:
    doctor.require(doctor.FOR_PAGES + doctor.FOR_DESKTOPS)
    with _lock_file("server") as lock:
        if not try_lock(lock):
            raise Refusal(
                f"humangap is already running on the data in {settings.HOME}. "
                "Stop that demo, server or run, or set HUMANGAP_HOME to another folder."
            )
        web = _python_part("web", str(listener.fileno()))
        web.inherits, web.environment = (listener.fileno(),), {"HUMANGAP_DEMO_TOKEN": demo_token}
        websockify = _python_part("websockify")
        websockify.socket = settings.GATEWAY.relay
        with _running(web, websockify, spares=home.spares()) as supervisor:
            yield supervisor


@contextmanager
def workers() -> Iterator[Callable[[], None]]:
    """Use the running server, or start what a command needs. Call the result now and then."""
    doctor.require(doctor.FOR_DESKTOPS)
    with _lock_file("commands") as commands, _lock_file("server") as lock:
        fcntl.flock(commands, fcntl.LOCK_SH)
        if not try_lock(lock):
            yield _joined(lock)
            return
        _call_off_unfinished("The command or server that ran it was killed.")
        with _running() as supervisor:
            try:
                yield supervisor.keep_up
            finally:
                _serve_other_commands(commands, supervisor)


def _serve_other_commands(commands: IO[str], supervisor: Supervisor) -> None:
    if not try_lock(commands):
        sys.stderr.write("Waiting for another command that uses these workers. Ctrl+C stops it.\n")
    while not try_lock(commands):
        supervisor.keep_up()
        time.sleep(0.1)


def _joined(lock: IO[str]) -> Callable[[], None]:
    def check() -> None:
        if try_lock(lock):
            raise Refusal("The server that did the work was stopped. Run the command again.")

    deadline = time.monotonic() + READY_SECONDS
    while not is_listening(settings.GATEWAY.control):
        check()
        if time.monotonic() > deadline:
            raise Refusal(f"The running server does not answer. See {settings.HOME / 'logs'}.")
        time.sleep(0.05)
    home.make_socket_folder()  # checks whose it is
    return check


@contextmanager
def _running(*more: Part, spares: int = 0) -> Iterator[Supervisor]:
    redis = ["redis-server", "--port", "0", "--unixsocket", str(home.redis_socket())]
    redis += ["--save", "", "--dir", str(home.socket_folder()), "--loglevel", "warning"]
    gateway = _python_part("gateway", str(spares))
    gateway.socket = settings.GATEWAY.control
    gateway.stop_signal = signal.SIGTERM  # it completes its recordings
    supervisor = Supervisor(settings.HOME / "logs")
    home.make_socket_folder()
    proxy.blocked_networks()  # a faulty setting is refused now, and not at a desktop's request
    with ExitStack() as stack:
        stack.callback(_stop, supervisor)
        for part in (Part("redis", redis, home.redis_socket()), gateway, *more):
            supervisor.start(part)
        supervisor.await_sockets()
        for queue in ("attempts", "agents"):
            part = _python_part("worker", queue)
            part.name = f"worker-{queue}"
            supervisor.start(part)
        yield supervisor


def _stop(supervisor: Supervisor) -> None:
    """Leave no attempt unfinished, since its desktop will be gone."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        stack.callback(shutil.rmtree, home.socket_folder(), ignore_errors=True)
        supervisor.stop()
        _call_off_unfinished("The server was stopped.")


def _call_off_unfinished(cause: str) -> None:
    """For when no worker is running."""
    with notify.silenced():
        for attempt in Attempt.objects.unfinished():
            lifecycle.stop(attempt, cause)
        for attempt in Attempt.objects.filter(state=State.JUDGING):
            work.score(attempt)


def _python_part(name: str, *arguments: str) -> Part:
    # -P: a folder named like one of our packages may lie in the user's working folder.
    return Part(name, [sys.executable, "-P", "-m", "humangap.parts", name, *arguments])


def _lock_file(name: str) -> IO[str]:
    file: IO[str] = (settings.HOME / f"{name}.lock").open("w")
    return file
