"""The tasks and attempts that a command about the past can name."""

from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from humangap.agents.models import Run
from humangap.management import base
from humangap.management.lookup import by_id, find_study
from scoring.tasks.task import Task
from sessions.catalog import offered_tasks
from sessions.models import Attempt, AttemptQuerySet, Kind, TaskVersion


def known_tasks() -> list[Task]:
    """One for each id: the offered task, or else the newest version that was run by its path."""
    ids = {task.id for task in offered_tasks.offered()}
    others = TaskVersion.objects.exclude(task_id__in=ids).order_by("created")
    newest = {version.task_id: version for version in others}
    offered = filter(None, map(offered_tasks.with_id, sorted(ids)))
    return [*offered, *(version.task for version in newest.values())]


def add_choice(parser: ArgumentParser) -> None:
    parser.add_argument("tasks", nargs="*", default=[], metavar="TASK", help=base.TASK_HELP)
    parser.add_argument("--run", metavar="ID", help="only that run's attempts")
    parser.add_argument("--study", metavar="ID", help="only that study's attempts")
    parser.add_argument("--agent", metavar="NAME", help="only that agent's or control's")


def chosen(options: dict[str, Any]) -> AttemptQuerySet:
    attempts = Attempt.objects.filter(_at_any(options["tasks"]))
    if (run := options["run"]) is not None:
        attempts = attempts.filter(run=by_id(Run.objects.all(), run, "run", "runs list").id)
    if (study := options["study"]) is not None:
        attempts = attempts.filter(team=find_study(study).pk)
    if (agent := options["agent"]) is not None:
        attempts = attempts.filter(actor=base.printable(agent)).exclude(kind=Kind.HUMAN)
    return attempts


def _at_any(words: Sequence[str]) -> Q:
    """A task that was run by its path is not on offer, and yet its id names it."""
    if not words:
        return Q()
    stored = list(TaskVersion.objects.values_list("hash", "task_id", "category"))
    unknown = set(words) - {name for _, *names in stored for name in names}
    tasks = base.select_tasks(sorted(unknown), None) if unknown else []
    named = {(task.id, task.category) for task in tasks}
    return Q(
        version__in=[
            version
            for version, task_id, category in stored
            if task_id in words or category in words or (task_id, category) in named
        ]
    )
