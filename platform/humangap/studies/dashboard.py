"""The figures on a round's dashboard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from django.db.models import Count, Q

from humangap.studies.assignment import balance, exclusions
from humangap.studies.design.plans import PlannedTask
from humangap.studies.models import Assignment, Exit, Round, Stage, Standing
from sessions.models import BY_PERSON, Attempt, Purpose, SetAside
from sessions.views.attempt_list import Unindexed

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
    is_set_aside: bool


@dataclass(frozen=True)
class Dashboard:
    """Money is in pence or cents."""

    funnel: list[tuple[str, int]]
    stages: list[tuple[str, int]]
    exits: list[tuple[str, int]]
    finished: int
    waiting: int
    withdrawn: int
    without_input: int
    voids: int
    tasks: list[TaskRow]
    hourly: int | None
    minutes: float | None
    owed: int
    flags: dict[str, int]
    noteworthy: list[Assignment]


def build(round: Round) -> Dashboard:
    people, entries = round.participants, round.entries
    ways = entries.values_list("exit", "has_withdrawn")
    exits = Counter(Exit.WITHDREW.value if has_withdrawn else way for way, has_withdrawn in ways)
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
    is_noteworthy = ~Q(complaint="") | ~Q(flags="")
    is_noteworthy |= Q(standing__in=[Standing.VOID, Standing.EXCLUDED])
    noteworthy = sorted(
        round.assignments.filter(is_noteworthy).values_list("id", "standing", "flags")
    )
    latest = Assignment.objects.filter(id__in=[row[0] for row in noteworthy[-LATEST:]])
    return Dashboard(
        funnel=[
            ("Arrived", exits.total()),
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
        withdrawn=exits[Exit.WITHDREW],
        without_input=exclusions.count_without_input(round),
        voids=sum(standing == Standing.VOID for _, standing, _ in noteworthy),
        tasks=_tasks(round),
        hourly=int(median((base + bonus) * 3600 / seconds for base, bonus, seconds in paid))
        if paid
        else None,
        minutes=median(seconds for *_, seconds in paid) / 60 if paid else None,
        owed=sum(map(sum, entries.values_list("base", "bonus"))),
        flags=dict(Counter(flag for _, _, flags in noteworthy for flag in flags.split())),
        noteworthy=list(latest.select_related("task", "attempt").order_by("-id")),
    )


def _tasks(round: Round) -> list[TaskRow]:
    grouped = round.assignments.values_list("standing", "task", "seed").annotate(Count("id"))
    covered: dict[str, balance.Coverage] = defaultdict(Counter)
    for standing, version, seed, count in grouped:
        covered[standing][version, seed] = count
    theirs = Q(team=round.study_id) & ~BY_PERSON & ~Q(score=None)
    scored = Attempt.objects.filter(Unindexed(theirs)).values_list("version", flat=True)
    agents, aside = Counter(scored if round.purpose == Purpose.STUDY else ()), SetAside.task_ids()
    return [
        TaskRow(
            task,
            **{name: balance.of_task(covered[name], task) for name in Standing.values},
            agents=agents[task.hash],
            paused_because=round.paused_tasks.get(task.id, ""),
            is_set_aside=task.id in aside,
        )
        for task in round.plan.tasks
    ]
