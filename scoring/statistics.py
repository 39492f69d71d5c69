"""The gap between people and an agent, with its interval. The method is in docs/gap.md."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import Literal

from scipy.special import stdtr, stdtrit

HUMANS = "humans"
OVERALL = "overall"


@dataclass(frozen=True)
class Outcome:
    """One scored attempt. Two are compared only if their `conditions` and `evaluator` agree."""

    actor: str
    kind: Literal["human", "agent"]
    task: str
    category: str
    score: float
    conditions: str = ""
    evaluator: str = ""


@dataclass(frozen=True)
class Rate:
    actor: str
    category: str
    tasks: int
    attempts: int
    score: float


@dataclass(frozen=True)
class Gap:
    agent: str
    category: str
    tasks: int
    people: int
    human: float
    model: float
    gap: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None


def rates(outcomes: Sequence[Outcome]) -> list[Rate]:
    """The mean of task means, for all people together and for each agent."""
    sides = [(HUMANS, _humans(outcomes)), *_by_agent(outcomes).items()]
    return [
        Rate(actor, category, len(tasks), len(group), fmean(map(_mean, tasks.values())))
        for actor, side in sides
        for category, group in _by_category(side).items()
        if (tasks := _by_task(group))
    ]


def gaps(outcomes: Sequence[Outcome]) -> list[Gap]:
    humans = _humans(outcomes)
    return _with_holm(
        [
            _gap(agent, category, group)
            for agent, own in _by_agent(outcomes).items()
            for category, group in _by_category(paired(humans, own)).items()
        ]
    )


def paired(one: Sequence[Outcome], other: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes of either side that the other side met under the same conditions."""

    def cell(outcome: Outcome) -> tuple[str, ...]:
        return outcome.task, outcome.category, outcome.conditions, outcome.evaluator

    shared = set(map(cell, one)) & set(map(cell, other))
    return [outcome for outcome in (*one, *other) if cell(outcome) in shared]


def _gap(agent: str, category: str, outcomes: list[Outcome]) -> Gap:
    humans = _by_task(_humans(outcomes))
    models = _by_task(outcome for outcome in outcomes if outcome.kind == "agent")
    differences = [_mean(humans[task]) - _mean(models[task]) for task in humans]
    tasks, people = len(humans), len({outcome.actor for outcome in _humans(outcomes)})
    human, model = (fmean(map(_mean, side.values())) for side in (humans, models))
    gap = Gap(agent, category, tasks, people, human, model, fmean(differences))
    if (freedom := min(tasks, people) - 1) < 1:
        return gap
    floor = (_binomial_variance(humans) + _binomial_variance(models)) / tasks**2
    error = math.sqrt(max(variance(differences) / tasks + _person_variance(humans), floor))
    margin = float(stdtrit(freedom, 0.975)) * error
    p = 2 * float(stdtr(freedom, -abs(gap.gap) / error))
    return replace(gap, low=max(-1, gap.gap - margin), high=min(1, gap.gap + margin), p=p)


def _person_variance(humans: dict[str, list[Outcome]]) -> float:
    """What is added by one person's attempts being alike."""
    by_person: dict[str, float] = defaultdict(float)
    independent = 0.0
    for attempts in humans.values():
        if (count := len(attempts)) > 1:
            mean, weight = _mean(attempts), math.sqrt(count / (count - 1)) / (len(humans) * count)
            for attempt in attempts:
                residual = (attempt.score - mean) * weight
                by_person[attempt.actor] += residual
                independent += residual**2
    return max(0, sum(total**2 for total in by_person.values()) - independent)


def _binomial_variance(side: dict[str, list[Outcome]]) -> float:
    scores = [outcome.score for attempts in side.values() for outcome in attempts]
    rate = (sum(scores) + 1) / (len(scores) + 2)
    return rate * (1 - rate) * sum(1 / len(attempts) for attempts in side.values())


def _with_holm(found: list[Gap]) -> list[Gap]:
    tested = [
        (gap.p, i) for i, gap in enumerate(found) if gap.p is not None and gap.category != OVERALL
    ]
    adjusted = 0.0
    for rank, (p, index) in enumerate(sorted(tested)):
        adjusted = max(adjusted, min(1.0, p * (len(tested) - rank)))
        found[index] = replace(found[index], p_holm=adjusted)
    return found


def _mean(outcomes: list[Outcome]) -> float:
    return fmean(outcome.score for outcome in outcomes)


def _humans(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.kind == "human"]


def _by_agent(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    return _grouped((each for each in outcomes if each.kind == "agent"), "actor")


def _by_task(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    return _grouped(outcomes, "task")


def _by_category(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    return _grouped(outcomes, "category") | ({OVERALL: outcomes} if outcomes else {})


def _grouped(outcomes: Iterable[Outcome], field: str) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[getattr(outcome, field)].append(outcome)
    return dict(sorted(groups.items()))
