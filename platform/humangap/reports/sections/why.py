"""Views that break the gap down by skill, difficulty and input mode."""

from itertools import combinations

import polars as pl
from polars import col

from humangap.reports import charts
from humangap.reports.report import EASY, HARD, MEDIUM, Report
from humangap.reports.report_view import view
from humangap.reports.sections.agents import DIFFERENCE
from humangap.reports.sections.headline import split
from scoring.analysis import gaps
from scoring.analysis.outcomes import IS_HUMAN

# From most to least assistance, so that a positive difference means that the assistance helped.
MODES = ["marks", "both", "tree", "screenshot"]
MAX_PAIRS, MOST_CHANGED = 60, 5
NO_MODES = "No model has attempted the same task in two input modes, with one clock and step limit."


def _mode_pairs(report: Report) -> gaps.Pairs:
    """Pairs of agents with one model and equal limits, so that only the input mode differs."""
    known = report.scored.filter(~IS_HUMAN).drop_nulls(["model", "mode"]).group_by("actor")
    agents = known.agg(col("model", "mode", "clock").first(), col("max_steps").min())
    place = col("mode").replace_strict(MODES, range(len(MODES)), default=-1)
    rows = agents.sort("model", place, "actor").select(
        "actor", "mode", alike=pl.struct("model", "clock", "max_steps")
    )
    pairs = combinations(rows.rows(), 2)
    return [(a[0], b[0]) for a, b in pairs if a[1] != b[1] and a[2] == b[2]][:MAX_PAIRS]


@view(
    "By skill",
    "The tasks' tags. A task can have several, so the rows overlap.",
    chart=charts.dumbbells("tag"),
    needs=("tags",),
)
def skills(report: Report) -> pl.DataFrame:
    return split(report.by_tag, "tag")


@view(
    "By difficulty",
    "A task's difficulty is the median time that people spent on it. The same attempts give "
    "people's score, so the two are not independent.",
    chart=charts.dumbbells("difficulty"),
    needs=("seconds",),
)
def difficulty(report: Report) -> pl.DataFrame:
    place = col("difficulty").cast(pl.Enum([EASY, MEDIUM, HARD]))
    return split(report.scored, "difficulty").sort(place, "agent")


@view(
    "Input modes, by category",
    "The same model in two modes, paired by task. Above zero, the first does better.",
    chart=charts.intervals("category", "first", "second"),
    needs=("model", "mode"),
    empty=NO_MODES,
)
def modes(report: Report) -> pl.DataFrame:
    pairs = _mode_pairs(report)
    found = pl.concat(gaps.differences(report.scored, pairs, by) for by in ("category", None))
    found = found.select(col("group").alias("category"), *DIFFERENCE)
    return found.sort("first", "second", maintain_order=True)


@view(
    "Input modes, by skill",
    "The same pairs, by the tasks' tags.",
    chart=charts.intervals("tag", "first", "second"),
    needs=("model", "mode", "tags"),
    empty=NO_MODES,
)
def modes_by_skill(report: Report) -> pl.DataFrame:
    found = gaps.differences(report.by_tag, _mode_pairs(report), "tag")
    return found.select(col("group").alias("tag"), *DIFFERENCE).sort("first", "second", "tag")


@view(
    "The tasks that a mode helps and harms most",
    f"Up to {MOST_CHANGED} of each, for each pair. With few runs, much of this is chance.",
    needs=("model", "mode"),
    empty="No task has different scores in two input modes of one model.",
)
def modes_by_task(report: Report) -> pl.DataFrame:
    found = gaps.per_task(report.scored, _mode_pairs(report)).select(
        *("first", "second", "task", "category", "one", "other"),
        difference=(col("one") - col("other")).round(9),
        fewest_runs=pl.min_horizontal("n", "k"),
    )
    found = found.filter(col("difference") != 0).sort(-col("difference").abs(), "category", "task")
    place = pl.int_range(pl.len()).over("first", "second", col("difference") > 0)
    return found.filter(place < MOST_CHANGED).sort("first", "second", -col("difference"), "task")


VIEWS = [skills, difficulty, modes, modes_by_skill, modes_by_task]
