"""Runs a script on a desktop, locating each `find(...)` target just before its step."""

import time

from scoring.evaluation import guests
from scoring.scripts.script_parser import ScriptStep
from scoring.scripts.targets import Box, Target
from vm_gateway.client import STEP_IDLE_SECONDS, RemoteDesktop

FIND_SECONDS, BUSY_SECONDS = 20, 40
POLL_SECONDS = 0.3


class NotFound(Exception):
    """A script's target did not show in time."""


def aim(step: ScriptStep, desktop: RemoteDesktop) -> ScriptStep | None:
    """The step with each target replaced by its point. None if the step is only a `wait_for`."""
    return step.at([_await(target, desktop, step.text) for target in step.targets])


def _await(target: Target, desktop: RemoteDesktop, line: str) -> tuple[int, int]:
    deadline = time.monotonic() + FIND_SECONDS * desktop.slowness
    is_last_try = False
    while bool(box := _look(target, desktop)) == target.gone:
        if is_last_try:
            tree = guests.on(desktop).accessibility_tree
            names = [] if target.gone else target.similar_names(tree())
            hint = f" The screen has {', '.join(names)}." if names else ""
            raise NotFound(f"The script waited in vain at `{line[:300]}`.{hint}")
        if is_last_try := time.monotonic() > deadline:  # a busy host may only be slow
            desktop.settle(BUSY_SECONDS, STEP_IDLE_SECONDS)
        else:
            time.sleep(POLL_SECONDS * desktop.slowness)
    return target.point(box) if box else (0, 0)


def _look(target: Target, desktop: RemoteDesktop) -> Box | None:
    area = None
    if target.is_in_tree and not (area := target.in_tree(guests.on(desktop).accessibility_tree())):
        return None
    return target.in_picture(desktop.screenshot(), area) if target.colour else area
