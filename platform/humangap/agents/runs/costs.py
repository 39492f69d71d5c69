"""Estimates what a model's attempts will cost, in dollars."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from humangap.agents import prices, registry
from humangap.agents.definition import USUAL_MAX_TOKENS, Claude, Model, ProviderModel, Responses
from humangap.agents.harnesses.provider import MAX_HISTORY_TOKENS
from humangap.agents.models import RunPlan
from humangap.agents.prices import Usage
from scoring.taskfile.schema import Extras
from sessions.models import Attempt, Kind, TaskVersion, Turn
from sessions.templatetags.wording import dollars

# Tokens, for a model that has not been measured yet.
PROMPT, PICTURE, TABLE, REPLY = 1000, 1500, 7000, 300
USUAL_HISTORY = 3
MEASURED_ATTEMPTS = 200


@dataclass(frozen=True)
class Estimate:
    """The amounts are for all of the attempts, and None if the model's prices are not known."""

    agent: str
    attempts: int
    usual: float | None = None
    most: float | None = None
    measured: int = 0  # the earlier attempts that `usual` is from

    def __str__(self) -> str:
        named = f"{self.agent}, {self.attempts:,} attempt{'s' * (self.attempts != 1)}"
        if self.usual is None:
            return f"{named}: the cost is not known. Give it input_price and output_price."
        basis = f"from its last {self.measured}" if self.measured else "if it takes half its steps"
        return (
            f"{named}: about {dollars(self.usual)} {basis}, and up to {dollars(self.most)} "
            "with every step and the longest replies."
        )


def estimate(agent: Model, tasks: Iterable[Extras]) -> Estimate:
    """The estimate for one attempt at each task."""
    limits = Counter(agent.step_limit(task.max_steps) for task in tasks)
    if not prices.are_known(agent):
        return Estimate(agent.name, limits.total())
    cap = 5 * REPLY
    if isinstance(agent, ProviderModel):
        cap = agent.chosen_max_tokens or USUAL_MAX_TOKENS
    usual = most = 0.0
    for steps, count in limits.items():
        usual += count * _cost(agent, (steps + 1) // 2, min(REPLY, cap), may_cache=True)
        most += count * _cost(agent, steps, cap, may_cache=False)
    if measured := _measured(agent):
        usual = limits.total() * fmean(measured)
    return Estimate(agent.name, limits.total(), usual, max(usual, most), len(measured))


def of_run(plan: RunPlan) -> list[Estimate]:
    """An estimate for each of the run's agents that is likely to cost money."""
    agents = [it.agent for it in plan.agents]
    if not (paid := [it for it in agents if isinstance(it, Model) and prices.is_paid(it)]):
        return []
    versions = TaskVersion.objects.in_bulk([it.hash for it in plan.instances])
    tasks = [versions[it.hash].task.extras for it in plan.instances] * plan.repeats
    return [estimate(agent, tasks) for agent in paid]


def _measured(agent: Model) -> list[float]:
    """The known costs of the model's latest scored attempts."""
    own = Attempt.objects.filter(kind=Kind.AGENT, actor=registry.spec_for(agent).actor)
    latest = own.filter(score__isnull=False).order_by("-score")[:MEASURED_ATTEMPTS]
    turns = Turn.objects.filter(attempt__in=latest).order_by().values_list("attempt")
    return [cost for _, cost in turns.annotate(all=Turn.total_cost()) if cost is not None]


def _cost(agent: Model, steps: int, reply: int, *, may_cache: bool) -> float:
    seen = PICTURE * (agent.mode != "tree") + TABLE * (agent.mode != "screenshot")
    keeps_all = isinstance(agent, Claude | Responses)
    kept = steps if keeps_all else getattr(agent, "history", USUAL_HISTORY)
    total = 0.0
    for step in range(steps):
        sent = PROMPT + seen + min(step, kept) * (seen + REPLY)
        sent = min(sent, MAX_HISTORY_TOKENS) if keeps_all else sent
        read = sent - seen - REPLY if may_cache and keeps_all and step else 0
        total += prices.cost(agent, Usage(sent, reply, read, (sent - read) * keeps_all)) or 0
    return total
