"""How long a desktop takes to start, and what an agent's attempt costs beside its steps."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks import figures, rig
from humangap.agents import registry, scripted
from scoring.guest.setup_steps import SETTLE_SECONDS
from scoring.tasks import catalog
from scoring.tasks.task import Task
from sessions.models import State
from vm_gateway.backends import BACKENDS
from vm_gateway.client import IDLE_SECONDS
from vm_gateway.images import image_store

STARTS = 7
OSWORLD_SLEEPS_SECONDS = 80
TARGET_SECONDS = 8
BARE_CALC = """
dbus-daemon --session --fork --address="$DBUS_SESSION_BUS_ADDRESS"
xfwm4 --sm-client-disable &
until wmctrl -m; do sleep 0.03; done
soffice Documents/expenses.ods &
until wmctrl -l | grep expenses; do sleep 0.05; done
"""


async def bare_start() -> float:
    """Seconds until Calc rests, with only a window manager."""
    instance = rig.CALC_TASK.instance(0)
    (file,) = instance.config[0].files
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        desktop = await BACKENDS["sandbox"].start(
            image_store.current(), rig.CALC_TASK.extras.spec, Path(folder)
        )

        async def ask(content: bytes = b"", **request: object) -> float:
            reply, _ = await desktop.ask_helper(request, content)
            assert reply in ({}, {"is_idle": True}) or reply["code"] == 0
            return time.monotonic() - began

        await ask(file.content(rig.CALC_TASK.files, instance.values), op="write", path=file.path)
        await ask(op="run", argv=["sh", "-c", BARE_CALC], seconds=60, limit=2**20)
        rested = await ask(op="await_idle", idle=IDLE_SECONDS, seconds=SETTLE_SECONDS)
        await desktop.stop()
    return rested


def request_to_running() -> float:
    began = time.monotonic()
    attempt = rig.person_at(rig.CALC_TASK)
    seconds = time.monotonic() - began
    rig.call_off(attempt)
    return seconds


def overhead(task: Task) -> float:
    """From the request to the score, for an agent that takes no step."""
    attempt = registry.start(scripted.control("idle"), task, 0, None)
    assert rig.await_state(attempt, State.FINISHED).score, attempt.cause
    return (attempt.finished - attempt.created).total_seconds()


def main() -> None:
    categories = {task.category: task for task in reversed(catalog.bundled())}
    with rig.server():
        request_to_running()  # warms the workers and the disk's cache
        starts = [(asyncio.run(bare_start()), request_to_running()) for _ in range(STARTS)]
        overheads = {name: overhead(task) for name, task in categories.items()}
    rested, ours = map(statistics.median, zip(*starts, strict=True))
    figures.show("Request to usable Calc / Calc in a bare sandbox", ours, rested, "s")
    slowest = max(overheads, key=overheads.__getitem__)
    for name, seconds in [
        (f"median of {len(overheads)} categories", statistics.median(overheads.values())),
        (slowest, overheads[slowest]),
    ]:
        target = f"{TARGET_SECONDS} s", seconds <= TARGET_SECONDS
        figures.show(
            f"Overhead, {name} / OSWorld's sleeps", seconds, OSWORLD_SLEEPS_SECONDS, "s", *target
        )


if __name__ == "__main__":
    main()
