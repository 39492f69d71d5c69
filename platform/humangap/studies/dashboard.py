"""The figures of a running round."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from django.db.models import Count, Q

from humangap.studies import balance
from humangap.studies.models import Assignment, Exit, Round, Stage, Standing
from humangap.studies.plans import PlannedTask
from sessions.models import Kind, Purpose

LATEST = 30


@dataclass(frozen=True)
class TaskRow:
    task: PlannedTask
    valid: int
    planned: int
    excluded: int
    void: int
    agents: int
    paused_because: str


@dataclass(frozen=True)
class Dashboard:
    """Money is in pence or cents."""

    funnel: list[tuple[str, int]]
    stages: list[tuple[str, int]]
    exits: list[tuple[str, int]]
    finished: int
    waiting: int
    withdrawn: int
    voids: int
    tasks: list[TaskRow]
    hourly: int | None
    minutes: float | None
    owed: int
    flags: dict[str, int]
    noteworthy: list[Assignment]


def build(round: Round) -> Dashboard:
    people, entries = round.participants, round.entries
    exits = Counter(entries.values_list("exit", flat=True))
    stages = Counter(people.exclude(stage=Stage.OUT).values_list("stage", flat=True))
    finished = people.filter(entry__exit=Exit.FINISHED, spent_seconds__gt=0)
    paid = list(finished.values_list("entry__base", "entry__bonus", "spent_seconds"))
    reached = {
        "consented": "Consented",
        "checked": "Passed the device check",
        "admitted": "Got a desktop",
        "practised": "Passed the practice",
    }
    counts = people.aggregate(**{f"n_{name}": Count(name) for name in reached})
    noteworthy = round.assignments.filter(
        ~Q(complaint="") | Q(standing=Standing.VOID) | ~Q(flags="")
    )
    tasks = _tasks(round)
    return Dashboard(
        funnel=[
            ("Arrived", entries.count()),
            *((label, counts[f"n_{name}"]) for name, label in reached.items()),
            ("Finished", len(paid)),
        ],
        stages=[(label, stages[stage]) for stage, label in Stage.choices if stages[stage]],
        exits=[
            (label, exits[way])
            for way, label in Exit.choices
            if exits[way] and way not in (Exit.FINISHED, Exit.WITHDREW)
        ],
        finished=len(paid),
        waiting=stages[Stage.WAITING],
        withdrawn=entries.filter(has_withdrawn=True).count(),
        voids=round.assignments.filter(standing=Standing.VOID).count(),
        tasks=tasks,
        hourly=int(median((base + bonus) * 3600 / seconds for base, bonus, seconds in paid))
        if paid
        else None,
        minutes=median(seconds for *_, seconds in paid) / 60 if paid else None,
        owed=sum(map(sum, entries.values_list("base", "bonus"))),
        flags=dict(
            Counter(
                flag
                for flags in noteworthy.values_list("flags", flat=True)
                for flag in flags.split()
            )
        ),
        noteworthy=list(noteworthy.select_related("task", "attempt").order_by("-id")[:LATEST]),
    )


def _tasks(round: Round) -> list[TaskRow]:
    order = (Standing.VALID, Standing.PLANNED, Standing.EXCLUDED, Standing.VOID)
    coverages = [balance.coverage(round, standing) for standing in order]
    scored = round.study.team.attempts.exclude(kind=Kind.HUMAN).exclude(score=None)
    agents = Counter(
        scored.values_list("version", flat=True) if round.purpose == Purpose.STUDY else ()
    )
    rows = []
    for task in round.plan.tasks:
        valid, planned, excluded, void = (balance.of_task(each, task) for each in coverages)
        rows.append(
            TaskRow(
                task,
                valid,
                planned,
                excluded,
                void,
                agents[task.hash],
                round.paused_tasks.get(task.id, ""),
            )
        )
    return rows
