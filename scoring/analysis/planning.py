"""Power analysis: forecasts how precise a study will be. The method is in docs/gap.md."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import expit, stdtrit

from scoring.analysis import simulation

POWER = 0.8


@dataclass(frozen=True)
class Design:
    tasks: int
    people: int
    tasks_per_person: int
    agent_runs: int
    human_rate: float = 0.7
    agent_rate: float = 0.5
    dropout: float = 0.1
    pay_per_person: float = 0
    cost_per_run: float = 0

    @property
    def cost(self) -> float:
        return self.people * self.pay_per_person + self.tasks * self.agent_runs * self.cost_per_run


@dataclass(frozen=True)
class Forecast:
    """Without two tasks and two people there is no interval. `detectable` is None if over 1."""

    paired_tasks: int
    half_width: float | None
    detectable: float | None


def forecast(design: Design) -> Forecast:
    people, each = design.people * (1 - design.dropout), min(design.tasks_per_person, design.tasks)
    tasks = min(design.tasks, math.floor(people * each))
    if (freedom := min(tasks, math.floor(people)) - 1) < 1:
        return Forecast(tasks, None, None)
    error = math.sqrt(_expected_variance(design, tasks, people, each))
    significant, likely = stdtrit(freedom, [0.975, POWER]) * error
    detectable = float(significant + likely)
    return Forecast(tasks, min(float(significant), 1), detectable if detectable <= 1 else None)


def alternatives(design: Design) -> dict[str, Design]:
    tasks, people = 2 * design.tasks, 2 * design.people
    return {
        "As given": design,
        "Twice the tasks": replace(design, tasks=tasks),
        "Twice the people": replace(design, people=people),
        "Twice the agent's runs": replace(design, agent_runs=2 * design.agent_runs),
        "Twice the tasks and people": replace(design, tasks=tasks, people=people),
    }


def _expected_variance(design: Design, tasks: int, people: float, each: int) -> float:
    """The expected value of V in docs/gap.md, if tasks are assigned to people evenly."""
    between, of_people, of_agent, of_person = _variances(design.human_rate, design.agent_rate)
    attempts, runs = people * each, tasks * design.agent_runs
    # Where some tasks get one attempt more than others, the weights are uneven.
    fewest, rest = divmod(attempts / tasks, 1)
    squares = ((1 - rest) / fewest + rest / (fewest + 1)) / tasks
    of_task = between + of_agent / design.agent_runs
    if_unrelated = of_task / tasks + of_people * squares
    of_same_person = of_person * (each - 1) / attempts
    # Tasks that share people differ less than others, and so do people who share tasks.
    v_task = if_unrelated - of_same_person / (tasks - 1)
    v_people = of_same_person - of_task * (1 / tasks - squares) / (people - 1)
    v_people += (if_unrelated + of_same_person) * squares  # residuals are taken from the gap itself
    floor = _spread(design.human_rate, attempts) * squares + _spread(design.agent_rate, runs) / runs
    return max(v_task + max(v_people, 0), floor)


def _spread(rate: float, attempts: float) -> float:
    smoothed = (rate * attempts + 1) / (attempts + 2)
    return smoothed * (1 - smoothed)


@lru_cache(64)
def _variances(human_rate: float, agent_rate: float) -> tuple[float, float, float, float]:
    """Between tasks' gaps, within a task for people and for the agent, and between people."""
    tasks = simulation.Tasks.drawn(10_000, np.random.default_rng(0))
    persons = simulation.PERSON * simulation.NORMAL[2::5]
    chances = expit(tasks.for_people(human_rate) + persons)
    people, agent = chances.mean(axis=1), expit(tasks.for_agent(agent_rate)[:, 0])
    within = [(it * (1 - it)).mean() for it in (people, agent)]
    return (people - agent).var(), within[0], within[1], chances.mean(axis=0).var()
