"""The controls and `script:FILE`: agents that play fixed steps without looking at the screen."""

from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from scoring import scripts, textfiles
from scoring.scripts import Script
from scoring.tasks import Task
from sessions import lifecycle
from sessions.models import Attempt, Kind, Purpose
from vm_gateway.errors import Refusal

SCRIPT_PREFIX = "script:"
CONTROLS = {
    "reference": "plays the task's own solution",
    "idle": "does nothing and says it is done",
    "give-up": "says at once that the task cannot be done",
}


@dataclass(frozen=True)
class Agent:
    """A control has no `text`."""

    name: str
    text: str | None = None

    def script(self, task: Task, seed: int) -> Script:
        if self.text is not None:
            return scripts.parse(self.text, self.name)
        if self.name == "reference":
            return task.reference(task.instance(seed))
        return Script([], "impossible" if self.name == "give-up" else "done")


def control(name: str) -> Agent:
    if name not in CONTROLS:
        raise Refusal(f"There is no agent {name!r}. Use {', '.join(CONTROLS)} or script:FILE.")
    return Agent(name)


def from_text(name: str, text: str) -> Agent:
    return Agent(f"{SCRIPT_PREFIX}{name}", text)


def from_argument(argument: str) -> Agent:
    if not argument.startswith(SCRIPT_PREFIX):
        return control(argument)
    path = Path(argument.removeprefix(SCRIPT_PREFIX)).expanduser()
    text = textfiles.read_text(path)
    if not text.strip():
        raise Refusal(f"{path} is empty. Write one step a line, or use the agent idle.")
    scripts.parse(text, path)
    return from_text(path.name.encode(errors="replace").decode()[:100], text)


def of_attempt(attempt: Attempt) -> Agent:
    return Agent(attempt.actor, attempt.driver.get("script"))


def _distinct_name(agent: Agent, task: Task, seed: int) -> str:
    """One name may have a script for each task instance. Another script there is another agent."""
    earlier = Attempt.objects.filter(version=task.hash, seed=task.instance(seed).seed)
    rows = earlier.filter(actor__startswith=agent.name).values_list("actor", "driver")
    taken = {actor for actor, driver in rows if driver.get("script") != agent.text}
    names = chain([agent.name], (f"{agent.name} ({number})" for number in count(2)))
    return next(name for name in names if name not in taken)


def terms(agent: Agent, **others: Any) -> lifecycle.Terms:
    if agent.text is None:
        return lifecycle.Terms(Kind.CONTROL, agent.name, purpose=Purpose.CHECK, **others)
    return lifecycle.Terms(Kind.AGENT, agent.name, driver={"script": agent.text}, **others)


def start(
    agent: Agent, task: Task, seed: int, backend: str, *, owner: User | None = None
) -> Attempt:
    agent.script(task, seed)  # a refusal should come before a desktop does
    if agent.text is not None:
        agent = replace(agent, name=_distinct_name(agent, task, seed))
    return lifecycle.start(task, seed, terms(agent, owner=owner, backend=backend))
