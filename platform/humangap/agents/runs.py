"""Runs agents on tasks from the command line, and waits for the results."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db.models import Q

from humangap import doctor, embedded
from humangap.agents import launching
from humangap.outages import skipped_without_database
from scoring.tasks import Task
from sessions import hosts, lifecycle, placement
from sessions.models import Attempt, State
from vm_gateway.errors import Refusal

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Job:
    agent: launching.Agent
    task: Task
    seed: int
    backend: str


def run(jobs: Sequence[Job], on_finish: Callable[[Attempt, bool], None]) -> list[list[Attempt]]:
    """For each job, its attempt and those that replaced it.

    `on_finish` gets each attempt, and whether it is its job's last.
    """
    if len(jobs) > lifecycle.MAX_UNFINISHED:
        raise Refusal(f"A run has at most {lifecycle.MAX_UNFINISHED} attempts. Split it.")
    if not settings.MANY_HOSTS:
        doctor.require([doctor.for_backend(name) for name in {job.backend for job in jobs}])
    image = hosts.usual_image()
    for job in jobs:
        lifecycle.refuse_unless_runnable(job.task, job.seed, job.backend, image)
        job.agent.check(job.task, job.seed)
    results: list[list[Attempt]] = [[] for _ in jobs]
    waiting: dict[UUID, list[Attempt]] = {}
    stall = ""
    with embedded.workers() as keep_up:
        try:
            for job, result in zip(jobs, results, strict=True):
                waiting[launching.start(job.agent, job.task, job.seed, job.backend).id] = result
            while waiting:
                keep_up()
                with skipped_without_database():
                    stall = _say_if_stalled(jobs[0].backend, image.digest, stall)
                    _take_finished(waiting, on_finish)
                time.sleep(POLL_SECONDS)
        finally:
            ours = Q(id__in=waiting) | Q(replaces__in=waiting)
            for attempt in Attempt.objects.unfinished().filter(ours).order_by("-created"):
                lifecycle.stop(attempt, "The run was interrupted.")
    return results


def _say_if_stalled(backend: str, image: str, said: str) -> str:
    try:
        hosts.offered(backend, image)
        if placement.is_all_reserved(backend):
            raise Refusal("Open studies have reserved every desktop.")
    except Refusal as refusal:
        if str(refusal) != said:
            sys.stderr.write(f"{refusal} The run waits; Ctrl+C stops it.\n")
        return str(refusal)
    return ""


def _take_finished(
    waiting: dict[UUID, list[Attempt]], on_finish: Callable[[Attempt, bool], None]
) -> None:
    finished = Attempt.objects.filter(id__in=waiting, state=State.FINISHED)
    for attempt in finished.select_related("score", "version", "replacement"):
        result = waiting.pop(attempt.id)
        result.append(attempt)
        if replacement := getattr(attempt, "replacement", None):
            waiting[replacement.id] = result
        if attempt.cause.startswith(launching.UNUSABLE):
            raise Refusal(attempt.cause)
        on_finish(attempt, replacement is None)
