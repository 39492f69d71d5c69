"""A study as the planner sees it."""

from humangap.studies.design import estimate, plans
from humangap.studies.design.definition import Definition
from scoring.analysis import planning


def sizes(definition: Definition) -> dict[str, int]:
    seeds = len(plans.instances(definition)) / len(definition.tasks)  # one, without parameters
    return {
        "tasks": len(definition.tasks),
        "people": plans.people_needed(definition)[0],
        "tasks_per_person": definition.tasks_per_person,
        "agent_runs": max(1, round(seeds * definition.agent_repeats)),
        "dropout": 0,  # a study replaces them
    }


def prices(definition: Definition) -> dict[str, float]:
    pay, each = definition.pay, definition.tasks_per_person
    per_run = sum(it.usual / it.attempts for it in estimate.of_models(definition) if it.usual)
    rate = 1 if pay.currency == "USD" else float(pay.per_dollar)
    person = (pay.base + pay.bonus_per_task * each / 2) * (1 + pay.fee_percent / 100)
    return {
        "pay_per_person": round(float(person), 2),
        "cost_per_run": float(f"{rate * per_run:.3g}"),
    }


def interval(definition: Definition) -> float | None:
    """Half the width of the gap's, with the scores that the planner begins with."""
    return planning.forecast(planning.Design(**sizes(definition))).half_width
