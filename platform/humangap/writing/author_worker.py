"""A host's worker attends each author's desktop: it records, and it checks when asked."""

import logging
import threading
import time
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection

from humangap.common.errors import Refusal
from humangap.writing.models import Sitting
from humangap.writing.script_recorder import Recording
from scoring.evaluation import guests, judging
from scoring.tasks.task import Task
from sessions.database import release_database
from sessions.fields import storable
from sessions.lifecycle import transitions
from sessions.models import Attempt, State
from vm_gateway.capture import events
from vm_gateway.errors import DesktopFault

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.15
SETTLE_SECONDS = 2
# The screen is read again and again, until the author has done nothing for this long.
WATCH_SECONDS = 5

_attendants: dict[UUID, threading.Thread] = {}


def start_missing() -> None:
    for ended in [key for key, thread in _attendants.items() if not thread.is_alive()]:
        del _attendants[ended]
    running = Sitting.objects.filter(attempt__state=State.RUNNING, attempt__host=settings.HOST_NAME)
    for sitting in running.exclude(pk__in=[*_attendants]).select_related("attempt"):
        attendant = Attendant(sitting.attempt)
        _attendants[sitting.pk] = threading.Thread(target=attendant.run, daemon=True)
        _attendants[sitting.pk].start()


class Attendant:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._row = attempt, Sitting.objects.filter(attempt=attempt)
        self._recording = Recording()
        self._position = 0
        self._stirred = time.monotonic()

    def run(self) -> None:
        try:
            while sitting := self._row.filter(attempt__state=State.RUNNING).first():
                self._attend(sitting)
                release_database()
                time.sleep(POLL_SECONDS)
        except (DesktopFault, FileNotFoundError):
            pass  # the desktop has gone, and the life cycle sees to its attempt
        finally:
            connection.close()

    def answer(self, sitting: Sitting) -> None:
        self._row.update(answer=self._verdict(sitting), answered=sitting.asked, has_looked=False)
        self._recording.tree = None

    def _attend(self, sitting: Sitting) -> None:
        self._follow()
        if not sitting.draft.is_open:
            transitions.stop(self._attempt, "The folder was closed.")
        elif sitting.asked > sitting.answered:
            self.answer(sitting)
        elif not self._recording.tree or time.monotonic() < self._stirred + WATCH_SECONDS:
            self._look()

    def _follow(self) -> bool:
        """Take in the log's news. True if there was input."""
        before = self._recording.inputs
        with settings.GATEWAY.event_log(str(self._attempt.id)).open("rb") as file:
            file.seek(self._position)
            for event, position in events.read(file):
                self._recording.add(event)
                self._position, self._stirred = position, time.monotonic()
        if has_input := self._recording.inputs > before:
            last = storable("".join(self._recording.steps(self._attempt.instance.values)[-1:]))
            self._row.update(last_step=last, inputs=self._recording.inputs, has_looked=False)
        return has_input

    def _look(self) -> None:
        """A tree that was read during a click may show what came of it, so it is dropped."""
        if is_first := not self._recording.tree:
            self._attempt.desktop.settle(SETTLE_SECONDS)
            if self._follow():
                return
        tree = guests.on(self._attempt.desktop).accessibility_tree()
        if not self._follow():
            self._recording.tree = tree
            if is_first:
                self._row.update(has_looked=True)

    def _verdict(self, sitting: Sitting) -> dict[str, Any]:
        assert sitting.version
        try:
            return self._check(sitting, sitting.version.task)
        except (guests.TaskFault, Refusal) as fault:
            return {"fault": str(fault)}
        except DesktopFault:
            raise
        except Exception as error:  # as for any attempt, whatever a metric raises is its fault
            logger.exception("The evaluator failed for the attempt %s.", self._attempt.id)
            return {"fault": f"The evaluator failed: {type(error).__name__}: {error}"}

    def _check(self, sitting: Sitting, task: Task) -> dict[str, Any]:
        instance, desktop = task.instance(self._attempt.seed), self._attempt.desktop
        steps, earlier = self._recording.steps(instance.values), sitting.steps_before_postconfig
        if not sitting.with_postconfig:
            instance = replace(instance, postconfig=[])
        elif instance.postconfig and earlier is None:
            self._row.update(steps_before_postconfig=len(steps))
        try:
            evidence, notes = guests.on(desktop).collect(task, instance)
        finally:
            desktop.allow_sudo(self._attempt.version.task.extras.root == "actor")
        judged = judging.judge(task, instance, evidence, said_impossible=instance.is_infeasible)
        return judged.model_dump() | {
            "notes": [*self._attempt.notes, *notes],
            "steps": steps,
            "is_impossible": instance.is_infeasible,
            "is_outdated": not task.shares_conditions(self._attempt.version.task, instance.seed),
            "went_on_after_postconfig": earlier is not None and len(steps) > earlier,
        }
