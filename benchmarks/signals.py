"""Plants faults in reference solutions, plays them on real desktops, and sees what the signals say.

Run: .venv/bin/python -m benchmarks.signals [TASKS_PER_CATEGORY [SEED]]
"""

import ast
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable

from humangap.agents import registry, scripted
from humangap.management.base import migrate
from humangap.runtime import embedded
from scoring.analysis import signals
from scoring.tasks import catalog
from scoring.tasks.task import REFERENCE, Task
from sessions.eventlog import timeline
from sessions.models import Attempt, State
from tests.support import wait_for

POINT = re.compile(r"(?<=lick\()(\d+), (\d+)")
TEXT = re.compile(r"(?<=\.write\()'(?:[^'\\]|\\.)*'")
SHIFT_PIXELS = (15, 50)
# A line of the reference, and what it came to with its targets as points, unless it only waited.
Line = tuple[str, str]
Changes = dict[int, str]


def shifted_clicks(lines: list[Line], chance: random.Random) -> Changes:
    """Half of the steps that click, each in a direction of its own."""

    def shift(found: re.Match[str]) -> str:
        by = chance.uniform(*SHIFT_PIXELS) * 1j ** chance.uniform(0, 4)
        return f"{max(0, round(int(found[1]) + by.real))}, {max(0, round(int(found[2]) + by.imag))}"

    places = [place for place, (_, aimed) in enumerate(lines) if POINT.search(aimed)]
    chosen = chance.sample(places, (len(places) + 1) // 2)
    return {place: POINT.sub(shift, lines[place][1]) for place in chosen}


def skipped_step(lines: list[Line], chance: random.Random) -> Changes:
    return {chance.choice([place for place, (_, aimed) in enumerate(lines) if aimed]): ""}


def wrong_value(lines: list[Line], chance: random.Random) -> Changes:
    """One letter or digit of one typed text."""
    spots = [
        (place, found.start() + letter.start())
        for place, (_, aimed) in enumerate(lines)
        for found in TEXT.finditer(aimed)
        for letter in re.finditer(r"(?<!\\)[a-y0-8]", found[0])
    ]
    if not spots:
        return {}
    place, at = chance.choice(spots)
    aimed = lines[place][1]
    return {place: aimed[:at] + chr(ord(aimed[at]) + 1) + aimed[at + 1 :]}


FAULTS: dict[Callable[[list[Line], random.Random], Changes], str] = {
    shifted_clicks: "grounding",
    skipped_step: "planning",
    wrong_value: "planning",
}


def lines_of(reference: Attempt) -> list[Line]:
    played = (ast.unparse(ast.parse(it.detail)) for it in timeline.read(reference).steps())
    steps = reference.version.task.solution(REFERENCE, reference.instance).steps
    return [(it.text, next(played).replace("\n", "; ") if it.actions else "") for it in steps]


def with_fault(lines: list[Line], changes: Changes) -> str:
    """From the fault on it plays blindly, since its targets may never show."""
    first = min(changes)
    blind = [changes.get(place, aimed or "time.sleep(1)") for place, (_, aimed) in enumerate(lines)]
    return "\n".join([text for text, _ in lines[:first]] + blind[first:])


def sample(per_category: int, chance: random.Random) -> list[Task]:
    possible = defaultdict(list)
    for task in catalog.bundled():
        if not task.instance(0).is_infeasible:
            possible[task.category].append(task)
    return [task for some in possible.values() for task in chance.sample(some, per_category)]


def play(tasks: list[Task], seed: int, chance: random.Random) -> None:
    with embedded.workers() as supervise:

        def await_all() -> None:
            wait_for(lambda: supervise() or not Attempt.objects.unfinished().exists(), 10 * 3600)

        for task in tasks:
            registry.start(scripted.control(REFERENCE), task, seed, None)
        await_all()
        for reference in Attempt.objects.filter(score__value=1).order_by("created"):
            lines = lines_of(reference)
            for fault in FAULTS:
                if changes := fault(lines, chance):
                    agent = scripted.from_text(fault.__name__, with_fault(lines, changes))
                    registry.start(agent, reference.version.task, seed, None)
        await_all()


def print_confusion() -> None:
    names = ["planted", "harmless", "failed", *signals.SIGNALS, "grounding", "planning", "neither"]
    print(f"{'':<16}", *(f"{name:>11}" for name in names))
    right = failed = 0
    for fault, truth in FAULTS.items():
        counts = Counter[str]()
        planted = Attempt.objects.filter(actor__contains=fault.__name__, state=State.FINISHED)
        for score, text in planted.exclude(score=None).values_list(
            "score__value", "trace__signals"
        ):
            found = (text or "").split()
            seen = ["failed", *found, signals.leaning(found) or "neither"]
            counts.update(["planted", *(["harmless"] if score == 1 else seen)])
        print(f"{fault.__name__:<16}", *(f"{counts[name]:>11}" for name in names))
        right, failed = right + counts[truth], failed + counts["failed"]
    print(f"Grounding was told from planning in {right} of {failed} failures: {right / failed:.0%}")


def main(per_category: int = 2, seed: int = 0) -> None:
    migrate()
    chance = random.Random(seed)  # noqa: S311
    play(sample(per_category, chance), seed, chance)
    print_confusion()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
