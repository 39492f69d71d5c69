"""500 attempts on real desktops, while parts are killed at random.

A restart would hide a leak. So one server and one host are never killed, and those are measured.
"""

import contextlib
import json
import os
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import psycopg
import pytest
from websockets import WebSocketException
from websockets.sync.client import connect

from tests.humangap.cluster import Cluster
from tests.support import NOTE, definition, step, wait_for, write_task
from vm_gateway.rfb import codec

pytestmark = [pytest.mark.desktop, pytest.mark.slow]

ATTEMPTS = int(os.environ.get("SOAK_ATTEMPTS", "500"))
STAGES = 5
SECONDS_BETWEEN_KILLS = 5, 25
MAX_MEMORY_GROWTH, MAX_MORE_FILES = 1.1, 8
PARTS = "gateway", "websockify", "attempts", "agents"
SERVER_PARTS = "web", "studies"
VICTIMS = [*PARTS, *SERVER_PARTS, "desktop", "host", "redis", "postgresql"]
KEY = codec.KeyInput(ord("a"), down=True).encode()


def part(parent, name):
    children = psutil.Process(parent.pid).children()
    return next((it for it in children if name in it.cmdline()), None)


class Soak:
    def __init__(self, folder, stack):
        (folder / "files").mkdir()
        self.cluster = Cluster(folder, stack, HUMANGAP_STORAGE=str(folder / "files"))
        self.shaky_server = stack.enter_context(self.cluster.machine("second").demo())
        for host in ("steady", "shaky"):
            self.cluster.join(host, HUMANGAP_DESKTOPS="3")
        config = [step("write_file", files={NOTE: "hello\n"})]
        extras = {"screen": [800, 600], "time_limit": 120}
        self.task = write_task(folder, definition(config=config, humangap=extras))
        self.cluster.server.json("tasks", "import", self.task)
        self.script = folder / "script"
        self.script.write_text("pyautogui.press('a')\npyautogui.click(400, 300)")
        self.is_over, self.kills, self.chance = threading.Event(), Counter(), random.Random(0)
        self.victims = []

    def count(self, condition="true"):
        with contextlib.suppress(psycopg.OperationalError):
            return self.cluster.rows(f"SELECT count(*) FROM attempts_attempt WHERE {condition}")[0][
                0
            ]
        return -1

    def stage(self, until):
        self.is_over.clear()
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(it) for it in (self.run_agents, self.be_a_person)]
            try:
                while self.count() < until and not any(job.done() for job in jobs):
                    time.sleep(self.chance.uniform(*SECONDS_BETWEEN_KILLS))
                    self.kill()  # in this thread, with which a restarted server would end
            finally:
                self.is_over.set()
            for job in jobs:
                job.result()
        wait_for(lambda: self.count("state <> 'finished'") == 0, 300)
        wait_for(self.are_hosts_empty)

    def are_hosts_empty(self):
        spools = (self.cluster.folder / host / "running" for host in self.cluster.processes)
        gateways = (part(it, "gateway") for it in self.cluster.processes.values())
        is_tidy = all(list(spool.rglob("*")) == [spool / "desktops"] for spool in spools)
        return is_tidy and all(it and not it.children() for it in gateways)

    def run_agents(self):
        """A run may be refused or paused by a kill. It must still say why, and end."""
        while not self.is_over.is_set():
            arguments = self.task, "--agent", f"script:{self.script}", "--repeats", 16, "--json"
            output, errors = self.cluster.server.spawn("run", *arguments).communicate(timeout=900)
            assert "Traceback" not in errors, errors
            assert json.loads(output)["attempts"] if output else errors

    def be_a_person(self):
        with httpx.Client(trust_env=False, timeout=60, follow_redirects=True) as browser:
            browser.get(self.cluster.demo.link)
            while not self.is_over.wait(0.5) or self.count("kind = 'human' AND ending = ''"):
                server = self.chance.choice([self.cluster.demo, self.shaky_server])
                with contextlib.suppress(httpx.HTTPError, WebSocketException, OSError):
                    self.attempt(browser, server.url)

    def attempt(self, browser, origin):
        page = browser.get(task := f"{origin}/tasks/os/note/").raise_for_status()
        form = {"csrfmiddlewaretoken": re.search(r'token" value="(\w+)"', page.text)[1]}
        url = browser.post(task, data=form | {"actor": "person"}).url
        token = browser.post(f"{url}token", data=form).raise_for_status().json()["token"]
        address = f"{url}screen?token={token}".replace("http", "ws", 1)
        cookies = {"Cookie": "; ".join(f"{name}={it}" for name, it in browser.cookies.items())}
        with connect(address, origin=origin, proxy=None, additional_headers=cookies) as screen:
            for answer in (codec.VERSION, codec.NO_SECURITY, codec.SHARED, KEY):
                screen.recv(30)
                screen.send(answer)
        browser.post(f"{url}end", data=form | {"ending": "done"})

    def kill(self):
        self.victims = self.victims or self.chance.sample(VICTIMS, len(VICTIMS))
        victim = self.victims.pop()
        with contextlib.suppress(psutil.NoSuchProcess):
            self.kills[victim] += self.strike(victim)

    def strike(self, victim):
        hosts = self.cluster.processes
        if victim in ("redis", "postgresql"):
            getattr(self.cluster, victim).stop()
            getattr(self.cluster, victim).start()
            return True
        if victim == "host":
            hosts["shaky"].kill()
            silent = "SELECT FROM attempts_host WHERE seen < now() - interval '21 seconds'"
            wait_for(lambda: self.cluster.rows(silent))
            self.cluster.join("shaky", HUMANGAP_DESKTOPS="3")
            return True
        if victim == "desktop":
            gateway = part(self.chance.choice(list(hosts.values())), "gateway")
            found = next(iter(gateway.children() if gateway else []), None)
        else:
            machine = self.shaky_server.process if victim in SERVER_PARTS else hosts["shaky"]
            found = part(machine, victim)
        if found:
            found.kill()
        return bool(found)

    def usage(self):
        """Of each part that is never killed: its id, megabytes, open files and child processes."""
        parts = {name: part(self.cluster.processes["steady"], name) for name in PARTS}
        parts |= {name: part(self.cluster.demo.process, name) for name in SERVER_PARTS}
        return {
            name: (it.pid, it.memory_info().rss >> 20, it.num_fds(), len(it.children()))
            for name, it in parts.items()
        }


def test_every_attempt_ends_once_and_nothing_grows(tmp_path):
    with contextlib.ExitStack() as stack:
        soak, usages = Soak(tmp_path, stack), []
        for number in range(1, STAGES + 1):
            soak.stage(ATTEMPTS * number // STAGES)
            usages.append(soak.usage())
            print(soak.count(), "attempts:", {k: v[1:] for k, v in usages[-1].items()})  # noqa: T201
        rows = soak.cluster.rows(
            "SELECT id::text, kind, ending, cause, recording, ARRAY"
            " (SELECT value FROM attempts_score WHERE attempt_id = attempts_attempt.id)"
            " FROM attempts_attempt"
        )
    print(soak.kills, Counter(row[1:4] for row in rows), sep="\n")  # noqa: T201

    # Its set-up solves the task, so any other score would be a fault that became a failure.
    for _, _, ending, cause, recording, scores in rows:
        assert (scores, bool(cause)) == (([], True) if ending == "void" else ([1], False))
        assert ending == "void" or (tmp_path / "files" / recording).is_file()
    scored = Counter(kind for _, kind, ending, *_ in rows if ending != "void")
    assert len(rows) >= ATTEMPTS and scored["human"] and scored.total() > len(rows) / 2
    assert {it.name for it in (tmp_path / "files" / "attempts").iterdir()} <= {it[0] for it in rows}

    # The first two stages fill caches and thread pools.
    for name, (pid, megabytes, files, children) in usages[1].items():
        last = usages[-1][name]
        assert (last[0], last[3]) == (pid, children), name
        assert last[1] <= MAX_MEMORY_GROWTH * megabytes and last[2] <= files + MAX_MORE_FILES, name
