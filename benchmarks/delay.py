"""From a key press to the changed pixel: alone, and beside 10 and 20 desktops in use."""

import contextlib
import multiprocessing
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from django.conf import settings

from benchmarks import clients, figures, office, rig
from sessions.models import Attempt
from tests import servers

PRESSES, PRESSES_IN_A_CROWD, ROUNDS = 50, 20, 10
CROWDS = (1, 10, 20)
Endpoint = Callable[[], clients.Endpoint]


@contextlib.contextmanager
def bare_websockify(target: Path) -> Iterator[Endpoint]:
    port = servers.free_port()
    command = [sys.executable, "-m", "websockify", f"127.0.0.1:{port}", f"--unix-target={target}"]
    # In a session of its own, as each of our parts is, so that the kernel favours neither.
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        next(line for line in process.stderr if b"proxying from" in line)
        yield lambda: clients.Endpoint(f"ws://127.0.0.1:{port}/")
        process.terminate()


def delays(presses: int, *endpoints: Endpoint) -> list[list[float]]:
    """The endpoints take turns, so that each meets the same load."""
    found: list[list[float]] = [[] for _ in endpoints]
    for _ in range(ROUNDS):
        for endpoint, times in zip(endpoints, found, strict=True):
            with contextlib.closing(clients.Probe(endpoint())) as probe:
                times += [probe.milliseconds() for _ in range(presses)]
    return found


def work(endpoints: list[clients.Endpoint], ready: Connection) -> None:
    """In a process of its own, so that the probe shares no interpreter with it."""

    def forever(looker: clients.Looker, late: float) -> None:
        person = office.Person(looker.send)
        person.pause(late)
        while True:
            person.work()

    for number, looker in enumerate([clients.Looker(it) for it in endpoints]):
        late = office.SECONDS * number / len(endpoints)
        threading.Thread(target=forever, args=(looker, late)).start()
    time.sleep(late)
    ready.send(True)


@contextlib.contextmanager
def in_use(server: rig.Server, attempts: list[Attempt]) -> Iterator[None]:
    ours, theirs = multiprocessing.Pipe()
    endpoints = [server.endpoint(it, "actor") for it in attempts]
    people = multiprocessing.get_context("spawn").Process(target=work, args=(endpoints, theirs))
    people.start()
    try:
        assert ours.poll(5 * office.SECONDS)
        yield
        assert people.is_alive()
    finally:
        people.kill()


def alone(endpoints: tuple[Endpoint, Endpoint]) -> None:
    times = delays(PRESSES, *endpoints)
    for name, percent, most in (("median", 50, 2), ("99th percentile", 99, 10)):
        ours, bare = (np.percentile(it, percent) for it in times)
        figures.show(
            f"Key to pixel, {name} / bare websockify",
            ours,
            bare,
            "ms",
            f"+{most} ms",
            ours - bare <= most,
        )


def beside(
    server: rig.Server, endpoints: tuple[Endpoint, Endpoint], attempts: list[Attempt]
) -> dict[str, float]:
    """The cores of each part, the desktops' megabytes, and the delay that we add."""
    with in_use(server, attempts):
        gateway, relay = server.part("gateway"), server.part("websockify")
        groups = {
            "gateway": [gateway],
            "desktops": gateway.children(recursive=True),
            "websockify": [relay, *relay.children()],
            "web server": [server.part("web")],
            "workers": [server.part("attempts"), server.part("agents")],
        }
        cores = rig.cores_used(groups, lambda: time.sleep(office.SECONDS))
        times = delays(PRESSES_IN_A_CROWD, *endpoints)
        memory = rig.megabytes([it for group in groups.values() for it in group])
    ours, bare = (np.percentile(it, 95) for it in times)
    return cores | {"memory": memory, "delay": ours, "added": ours - bare}


def compare(count: int, many: dict[str, float], one: dict[str, float]) -> None:
    def show(name: str, key: str, unit: str, target: str = "", most: float = 0) -> None:
        name = f"{count} desktops in use / one: {name}"
        figures.show(name, many[key], one[key], unit, target, many[key] < most)

    show("gateway", "gateway", "cores", "under 1", 1)
    show("added delay, 95th percentile", "added", "ms", "under 20 ms", 20)
    show("whole delay, 95th percentile", "delay", "ms")
    for part in ("desktops", "websockify", "web server", "workers"):
        show(part, part, "cores")
    show("memory of all", "memory", "MB")


def main() -> None:
    task, attempts, found = rig.empty_task(rig.USUAL), [], []
    with rig.server(desktops=CROWDS[-1] + 1) as server:
        probed = rig.person_at(task)
        clients.light_lamp(probed.desktop)
        (screen,) = settings.GATEWAY.desktops.glob("*/rfb/socket")
        with bare_websockify(screen) as bare:
            endpoints = partial(server.endpoint, probed, "actor"), bare
            alone(endpoints)
            for count in CROWDS:
                while len(attempts) < count:
                    attempts.append(rig.person_at(task))
                    office.open_apps(attempts[-1].desktop)
                found.append(beside(server, endpoints, attempts))
                if count > 1:
                    compare(count, found[-1], found[0])


if __name__ == "__main__":
    main()
