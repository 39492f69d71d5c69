"""Views for a paper's reviewers: participant flow, exclusions and sensitivity analyses."""

import polars as pl
from polars import col

from humangap.reports import charts
from humangap.reports.report import Report
from humangap.reports.report_view import study_view, view
from humangap.reports.sections.headline import SHOWN
from humangap.reports.text import caveats
from scoring.analysis import gaps, outcomes
from scoring.analysis.outcomes import IS_HUMAN, IS_REAL, IS_SCORED, SIDES, VOID_CAUSE

NO_STUDY = "This is known only in the report of one study, once people have come."


def _overall(column: str, cases: dict[str, pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(
        gaps.gaps(rows).select(pl.lit(name).alias(column), *SHOWN) for name, rows in cases.items()
    )


def _where(rows: pl.DataFrame, holds: pl.Expr) -> pl.DataFrame:
    return rows.lazy().filter(holds).select(gaps.INPUT_COLUMNS).collect()


def _among_people(report: Report, column: str, bands: dict[str, pl.Expr]) -> pl.DataFrame:
    cases = {name: _where(report.scored, ~IS_HUMAN | holds) for name, holds in bands.items()}
    return _overall(column, cases)


@view(
    "What was left out, and why",
    "Limits, give-ups and walking away are scored, and never left out. Stored practice, previews "
    "and pilots do not enter a report at all.",
    empty="Nothing was left out.",
)
def left_out(report: Report) -> pl.DataFrame:
    causes = [
        pl.when(~col("kind").is_in(SIDES)).then(pl.lit("Neither a person nor a model")),
        pl.when(~IS_REAL).then("Its purpose is " + col("purpose")),
        "Excluded: " + col("excluded"),
        pl.when(~IS_SCORED).then("Void, " + VOID_CAUSE),
        caveats.why_unpaired(report),
    ]
    found = report.rows.group_by(cause=pl.coalesce(causes), kind="kind").len("attempts")
    return found.filter(col("cause") != "").sort("cause", "kind")


@view(
    "The gap under other rules",
    "The overall gap. If the rows agree, exclusions, drop-outs and voids did not make it.",
    chart=charts.intervals("rule"),
)
def sensitivity(report: Report) -> pl.DataFrame:
    cases = {"As reported": report.scored}
    cases["Without exclusions"] = _where(report.rows, IS_REAL & IS_SCORED)
    if report.has("finished"):
        cases["Finishers only"] = _where(report.scored, col("finished").fill_null(True))
    for score in (0, 1):
        cases[f"Every void as {score}"] = outcomes.with_voids_as(score, report.counted)
    return _overall("rule", cases)


@view(
    "By experience",
    "The overall gap, by how people rated their own skill with the task's app. Each row has its "
    "own people, and perhaps its own tasks.",
    chart=charts.dumbbells("experience"),
    needs=("experience",),
)
def by_experience(report: Report) -> pl.DataFrame:
    level = col("experience")
    bands = {"None, or beginner": level <= 2, "Average": level == 3, "Good, or expert": level >= 4}
    return _among_people(report, "experience", bands)


@view(
    "By connection delay",
    "The overall gap, by the median round trip during a person's attempt.",
    chart=charts.dumbbells("delay"),
    needs=("round_trip_ms",),
)
def by_delay(report: Report) -> pl.DataFrame:
    delay = col("round_trip_ms")
    bands = {"Under 50 ms": delay < 50, "50 to 150 ms": delay.is_between(50, 150)}
    return _among_people(report, "delay", bands | {"Over 150 ms": delay > 150})


@view(
    "By task order",
    "The overall gap, by a task's place among its person's tasks: learning, or fatigue.",
    chart=charts.dumbbells("place"),
    needs=("order",),
)
def by_order(report: Report) -> pl.DataFrame:
    order = col("order")
    bands = {"First": order <= 1, "Second": order == 2, "Third": order == 3, "Later": order > 3}
    return _among_people(report, "place", bands)


@view(
    "Before and after regrading",
    "The overall gap over the same attempts, with the first score that each got and with today's.",
    chart=charts.intervals("scores"),
    needs=("first_score",),
    empty="No regrade has changed a score that is compared.",
)
def regrades(report: Report) -> pl.DataFrame:
    scored = report.scored
    if scored.filter(col("first_score") != col("score"), "is_paired").is_empty():
        return pl.DataFrame()
    before = scored.with_columns(score=pl.coalesce("first_score", "score"))
    return _overall("scores", {"Before": before, "After": scored})


VIEWS = [
    study_view(
        "flow",
        "From arrival to analysis",
        "How many people got so far. Those who withdrew, even after finishing, were erased, and "
        "count only as arrivals.",
        chart=charts.bars("people", "stage"),
        empty=NO_STUDY,
    ),
    study_view(
        "participants",
        "Who took part",
        "The people in the analysis. Answers that fewer than five gave are put together.",
        empty=NO_STUDY,
    ),
    study_view(
        "departures",
        "Departures from the frozen plan",
        "The margin, the primary comparisons and the pass threshold stay those of the launch.",
        empty="None is known. Only the report of one launched study has a plan.",
    ),
    left_out,
    study_view(
        "set_aside",
        "Tasks set aside",
        "Their attempts are excluded, voids too.",
        empty="No task with attempts is set aside.",
    ),
    sensitivity,
    by_experience,
    by_delay,
    by_order,
    regrades,
]
