"""The report over stored attempts."""

from collections import Counter
from dataclasses import dataclass

from scoring import statistics
from scoring.statistics import Gap, Outcome, Rate
from sessions.models import AttemptQuerySet, Ending, Kind

FEW_TASKS = 10


@dataclass(frozen=True)
class Report:
    rates: list[Rate]
    gaps: list[Gap]
    voids: dict[str, int]
    unpaired: int

    @property
    def has_few_tasks(self) -> bool:
        return any(gap.tasks < FEW_TASKS for gap in self.gaps)


def build(attempts: AttemptQuerySet) -> Report:
    """Controls, practice, pilots and previews never count."""
    sides = [Kind.HUMAN, Kind.AGENT]
    counted = attempts.counted()
    columns = ["actor", "kind", "version__task_id", "version__category", "score__value"]
    rows = counted.exclude(score=None).values_list(*columns, "conditions", "score__evaluator")
    outcomes = [Outcome(*row) for row in rows]
    humans, agents = ([each for each in outcomes if each.kind == side] for side in sides)
    voids = Counter(counted.filter(ending=Ending.VOID).values_list("kind", flat=True))
    return Report(
        rates=statistics.rates(outcomes),
        gaps=statistics.gaps(outcomes),
        voids={side: voids[side] for side in sides},
        unpaired=len(outcomes) - len(statistics.paired(humans, agents)),
    )
