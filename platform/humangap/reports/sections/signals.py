"""Views on why attempts failed: automatic failure signals, and reviewers' labels."""

import polars as pl
from polars import col

from humangap.reports import charts
from humangap.reports.report import Report
from humangap.reports.report_view import study_view, view
from scoring.analysis.outcomes import HUMANS, OVERALL
from scoring.analysis.signals import NEED_AN_EXAMPLE, SIGNALS, leaning

COLUMNS = {name: name.replace("-", "_") for name in SIGNALS}
LEANINGS = ("grounding", "planning", "neither")


def _shares(report: Report, *by: str) -> pl.DataFrame:
    traced = report.scored.drop_nulls("signals").select(
        *("category", "solved", "signals"),
        actor="side",
        has_example=col("has_example").fill_null(True),
    )
    shares = {}
    for name, column in COLUMNS.items():
        is_seen = col("signals").str.contains(name, literal=True)
        counted = is_seen.filter("has_example") if name in NEED_AN_EXAMPLE else is_seen
        shares[column] = counted.mean()
    found = traced.group_by(*by, "actor").agg(
        attempts=pl.len(), compared=col("has_example").sum(), **shares
    )
    return found.sort(*by, col("actor") != HUMANS, "actor")


@view(
    "Signals in failed and in solved attempts",
    "Signals are worked out from the logs, by one rule for both sides. They are hints, and no "
    "causes: one that is as common in solved attempts explains little. An attempt can have "
    "several. Three of them need an example, another attempt that solved the same instance.",
    chart=charts.shares(["outcome"], [*COLUMNS.values()]),
    needs=("signals",),
    empty="No scored attempt has a log.",
)
def signals(report: Report) -> pl.DataFrame:
    outcome = pl.when("solved").then(pl.lit("Solved")).otherwise(pl.lit("Failed"))
    return _shares(report, "solved").select(outcome.alias("outcome"), pl.exclude("solved"))


@view(
    "Signals in failed attempts, by category",
    "The share of failed attempts that show each.",
    chart=charts.shares(["category"], [*COLUMNS.values()]),
    needs=("signals",),
    empty="No attempt with a log has failed.",
)
def signals_by_category(report: Report) -> pl.DataFrame:
    overall = _shares(report, "solved").with_columns(category=pl.lit(OVERALL))
    found = pl.concat([_shares(report, "category", "solved"), overall], how="diagonal")
    return found.filter(~col("solved")).drop("solved")


@view(
    "Grounding or planning",
    "To which the signals of a failed attempt lean: a click that missed, or a wrong or unfinished "
    "plan. Only attempts with an example count. It is a hint, tried only on planted faults.",
    chart=charts.shares(["category"], LEANINGS),
    needs=("signals",),
    empty="No attempt with an example has failed.",
)
def leanings(report: Report) -> pl.DataFrame:
    failed = report.scored.drop_nulls("signals")
    failed = failed.filter(~col("solved") & col("has_example").fill_null(True))
    of_text = {
        text: leaning([name for name in SIGNALS if name in text]) or "neither"
        for text in failed["signals"].unique()
    }
    leans = col("signals").replace_strict(of_text, return_dtype=pl.String)
    rows = failed.select("category", actor="side", leans=leans)
    rows = pl.concat([rows, rows.with_columns(category=pl.lit(OVERALL))])
    shares = {name: (col("leans") == name).mean() for name in LEANINGS}
    found = rows.group_by("category", "actor").agg(attempts=pl.len(), **shares)
    return found.sort(col("category") == OVERALL, "category", col("actor") != HUMANS, "actor")


causes = study_view(
    "causes",
    "Reviewers' labels",
    "The causes given in the review queue. Those by people and those by models stand apart.",
    empty="Nobody has labelled one of these attempts.",
)

VIEWS = [leanings, signals, signals_by_category, causes]
