"""An agent's steps while 100 people look at the wall and 10 at its desktop."""

import contextlib
import json
import multiprocessing
import statistics
import threading
import time
from collections.abc import Iterator
from itertools import count
from multiprocessing.connection import Connection

import httpx
from django.conf import settings
from websockets.sync.client import ClientConnection, connect

from benchmarks import clients, figures, office, rig
from humangap.client import Client
from sessions.models import Attempt
from tests.humangap.conftest import Installation

AT_THE_WALL, AT_THE_DESKTOP = 100, 10
WALL_SECONDS = 0.7  # as its page asks
STEPS, ROUNDS = 12, 4
MOST = 1.2
CODE = ["pyautogui.click(500, 400)", "pyautogui.write('42\\n')", "pyautogui.press('pagedown')"]
CODE += ["pyautogui.click(300, 500)", "pyautogui.write('17\\n')", "pyautogui.press('pageup')"]


def look(
    origin: str, cookie: str, status: str, endpoints: list[clients.Endpoint], ready: Connection
) -> None:
    seen = threading.Barrier(AT_THE_WALL + 1)

    def socket(path: str) -> ClientConnection:
        headers = {"Cookie": cookie, "Origin": origin}
        address = origin.replace("http", "ws", 1) + path
        return connect(address, additional_headers=headers, proxy=None, open_timeout=60)

    def at_the_wall(wall: ClientConnection) -> None:
        has_seen = False
        while True:
            if any(tile["picture"] for tile in json.loads(wall.recv())["tiles"]) and not has_seen:
                has_seen = seen.wait() >= 0
            time.sleep(WALL_SECONDS)
            wall.send("")

    lookers = [clients.Looker(endpoint) for endpoint in endpoints]
    threads = [threading.Thread(target=list, args=[socket(status)]) for _ in endpoints]
    threads += [
        threading.Thread(target=at_the_wall, args=[socket("/live/tiles")])
        for _ in range(AT_THE_WALL)
    ]
    for thread in threads:
        thread.start()
    seen.wait()
    ready.send(True)
    ready.recv()
    ready.send(all(it.is_alive() for it in threads) and all(it.received for it in lookers))


@contextlib.contextmanager
def watched(server: rig.Server, attempt: Attempt) -> Iterator[None]:
    cookies = httpx.get(server.link, trust_env=False).cookies
    cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
    endpoints = [server.endpoint(attempt, "viewer", cookie) for _ in range(AT_THE_DESKTOP)]
    ours, theirs = multiprocessing.Pipe()
    arguments = server.url, cookie, f"{attempt.get_absolute_url()}status", endpoints, theirs
    viewers = multiprocessing.get_context("spawn").Process(target=look, args=arguments)
    viewers.start()
    try:
        assert ours.poll(120) and ours.recv()
        yield
        ours.send("Are you all still there?")
        assert ours.recv()
    finally:
        viewers.kill()


def main() -> None:
    with rig.server() as server:
        httpx.get(server.link, trust_env=False)  # makes the account
        key = Installation(settings.HOME).json("keys", "create", "benchmark")["key"]
        with Client(server.url, key).start(rig.CALC_TASK.id, "benchmark", max_steps=200) as remote:
            attempt, numbers = Attempt.objects.get(), count()
            office.open_apps(attempt.desktop)

            def steps() -> list[float]:
                codes = (CODE[next(numbers) % len(CODE)] for _ in range(STEPS))
                return [figures.seconds(lambda it: remote.act(code=it), it) for it in codes]

            alone, seen = [], []
            for _ in range(ROUNDS):
                alone += steps()
                with watched(server, attempt):
                    seen += steps()
    ours, baseline = statistics.mean(seen), statistics.mean(alone)
    name = f"An agent's step with {AT_THE_WALL} + {AT_THE_DESKTOP} viewers / with none"
    figures.show(name, ours, baseline, "s", f"ratio {MOST}", ours <= MOST * baseline)


if __name__ == "__main__":
    main()
