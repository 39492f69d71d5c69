"""What a study will cost, how long it will take, and how precise its result will be."""

import math
from dataclasses import dataclass
from decimal import Decimal

from humangap.agents.runs import costs
from humangap.studies.design import plans
from humangap.studies.design.definition import Definition
from scoring.analysis import planning
from scoring.taskfile.schema import Extras

# Prolific's least hourly pay, in pence and cents.
HOURLY_FLOOR = {"GBP": 600, "USD": 800}
SIGNS = {"GBP": "£", "USD": "$", "EUR": "€"}


@dataclass(frozen=True)
class Estimate:
    """Amounts are in pence or cents."""

    people: int
    max_people: int
    minutes_each: int
    minutes_in_all: int
    desktops: int
    hourly: int
    cost: int
    max_cost: int
    agents_cost: int  # a part of `cost`
    agents_max_cost: int
    unpriced: list[str]  # the models whose cost is not known, and so left out


def minor(amount: Decimal) -> int:
    """The amount in pence or cents."""
    return int(amount * 100)


def decimal(amount: int) -> str:
    return f"{Decimal(amount) / 100:.2f}"


def money(amount: int, currency: str) -> str:
    return f"{SIGNS[currency]}{Decimal(amount) / 100:,.2f}"


def estimate(definition: Definition) -> Estimate:
    """`cost` has half of the tasks solved. `max_cost` has all, every spare place and full waits."""
    pay, (people, most) = definition.pay, plans.people_needed(definition)
    minutes = plans.minutes_per_person(definition)
    bonus = pay.bonus_per_task * definition.tasks_per_person
    waiting = pay.base * definition.time.max_wait_minutes / minutes
    with_fee = 1 + pay.fee_percent / 100
    models = of_models(definition)
    agents = _agents_cost(definition, sum(it.usual or 0 for it in models))
    agents_at_most = _agents_cost(definition, sum(it.most or 0 for it in models))
    return Estimate(
        people=people,
        max_people=most,
        minutes_each=minutes,
        minutes_in_all=math.ceil(people / definition.desktops.count) * minutes,
        desktops=definition.desktops.count,
        hourly=minor(pay.base * 60 / minutes),
        cost=minor(people * (pay.base + bonus / 2) * with_fee) + agents,
        max_cost=minor(most * (pay.base + bonus + waiting) * with_fee) + agents_at_most,
        agents_cost=agents,
        agents_max_cost=agents_at_most,
        unpriced=[it.agent for it in models if it.usual is None],
    )


def of_models(definition: Definition) -> list[costs.Estimate]:
    if not (models := [model for model in definition.models if model.name in definition.agents]):
        return []
    limits = [task.max_steps for task in plans.instances(definition)]
    extras = {steps: Extras(max_steps=steps) for steps in set(limits)}
    met = [extras[steps] for steps in limits]
    return [costs.estimate(model, met * definition.agent_repeats) for model in models]


def _agents_cost(definition: Definition, dollars: float) -> int:
    capped = min(float(definition.agent_budget or "inf"), dollars)
    return math.ceil(100 * definition.pay.dollar_rate * capped)


def planner_sizes(definition: Definition) -> dict[str, int]:
    seeds = len(plans.instances(definition)) / len(definition.tasks)  # one, without parameters
    return {
        "tasks": len(definition.tasks),
        "people": plans.people_needed(definition)[0],
        "tasks_per_person": definition.tasks_per_person,
        "agent_runs": max(1, round(seeds * definition.agent_repeats)),
        "dropout": 0,  # a study replaces them
    }


def planner_prices(definition: Definition) -> dict[str, float]:
    pay, each = definition.pay, definition.tasks_per_person
    per_run = sum(it.usual / it.attempts for it in of_models(definition) if it.usual)
    person = (pay.base + pay.bonus_per_task * each / 2) * (1 + pay.fee_percent / 100)
    return {
        "pay_per_person": round(float(person), 2),
        "cost_per_run": float(f"{pay.dollar_rate * per_run:.3g}"),
    }


def interval(definition: Definition) -> float | None:
    """Half the expected width of the gap's interval, with the planner's default scores."""
    return planning.forecast(planning.Design(**planner_sizes(definition))).half_width
