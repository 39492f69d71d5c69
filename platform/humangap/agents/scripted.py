"""The controls and `script:FILE`: agents that play fixed steps."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from humangap.common.errors import Refusal
from scoring.io import textfiles
from scoring.scripts import script_parser
from scoring.scripts.script_parser import Script
from scoring.tasks.task import Task

SCRIPT_PREFIX = "script:"
CONTROLS = {
    "reference": "plays the task's own solution",
    "near-miss": "plays a solution with one slip",
    "idle": "does nothing and says it is done",
    "give-up": "says at once that the task cannot be done",
}


@dataclass(frozen=True)
class Agent:
    """A control has no `text`."""

    name: str
    text: str | None = None

    @property
    def driver(self) -> dict[str, Any]:
        return {} if self.text is None else {"script": self.text}

    def script(self, task: Task, seed: int) -> Script:
        if self.text is not None:
            return script_parser.parse(self.text, self.name)
        if self.name in ("idle", "give-up"):
            return Script([], "impossible" if self.name == "give-up" else "done")
        return task.solution(self.name, task.instance(seed))


def is_control(name: str) -> bool:
    """A task's further near misses are numbered."""
    return name in CONTROLS or bool(re.fullmatch(r"near-miss-\d{1,2}", name))


def control(name: str) -> Agent:
    if not is_control(name):
        raise Refusal(f"There is no agent {name!r}. The controls are {', '.join(CONTROLS)}.")
    return Agent(name)


def from_text(name: str, text: str) -> Agent:
    return Agent(f"{SCRIPT_PREFIX}{name}", text)


def load(path: Path) -> Agent:
    text = textfiles.read_text(path)
    if not text.strip():
        raise Refusal(f"{path} is empty. Write one step a line, or use the agent idle.")
    script_parser.parse(text, path)
    return from_text(path.name.encode(errors="replace").decode()[:100], text)
