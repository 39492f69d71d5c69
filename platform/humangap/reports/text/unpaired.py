"""Why scored attempts have no counterpart on the other side."""

import polars as pl
from polars import col

from humangap.reports.report import Report
from scoring.analysis import outcomes
from scoring.analysis.outcomes import IS_HUMAN

MAX_NAMED = 3


def cause(report: Report) -> pl.Expr:
    """Why a scored row is unpaired. Empty if it is paired."""

    def is_met(*columns: str) -> pl.Expr:
        return outcomes.paired(report.scored, pl.struct(columns).hash())

    causes = {
        "": is_met("cell"),
        "The other side had another time limit": _differs(report, "time_limit"),
        "The other side had another briefing": _differs(report, "briefing"),
        "The other side was scored by another evaluator": is_met("item", "conditions", "seed"),
        "The other side met other conditions": is_met("item"),
    }
    named = (pl.when(holds).then(pl.lit(text)) for text, holds in causes.items())
    return pl.coalesce(*named, pl.lit("The other side has no score for the task"))


def time_limits(report: Report) -> str:
    """A sentence with the remedy, if different time limits leave attempts unpaired."""
    if (apart := _unpaired_by(report, "time_limit")).is_empty():
        return ""
    met = report.scored.join(apart, on=["item", "seed"], how="semi", nulls_equal=True)
    people, agents = (
        _seconds(apart.filter(side)) or _seconds(met.filter(side)) for side in (IS_HUMAN, ~IS_HUMAN)
    )
    remedy = "Run the agents again with people's limit (humangap run --time-limit SECONDS)."
    if not report.has("conditions"):
        remedy = "To compare them all the same, add --column time_limit= to pass over that column."
    return (
        f"{_not_compared(apart)}, because the time limits differ: people had {people} and agents "
        f"{agents}. {remedy}"
    )


def briefings(report: Report) -> str:
    if (apart := _unpaired_by(report, "briefing")).is_empty():
        return ""
    return (
        f"{_not_compared(apart)}, because people and agents had different briefings. An agent gets "
        "a study's own briefing only in that study, so add it there. If it had none, run it again."
    )


def _differs(report: Report, condition: str) -> pl.Expr:
    """Whether the other side attempted a row's task and seed, but never with this `condition`."""
    known = report.scored.select("item", "seed", "kind", condition).drop_nulls(condition)

    def is_met(*columns: str) -> pl.Expr:
        theirs = known.select(pl.struct(*columns, is_human=~IS_HUMAN).hash()).to_series()
        return pl.struct(*columns, is_human=IS_HUMAN).hash().is_in(theirs.implode())

    is_known = col(condition).is_not_null()
    return is_known & is_met("item", "seed") & ~is_met("item", "seed", condition)


def _unpaired_by(report: Report, condition: str) -> pl.DataFrame:
    return report.scored.filter(~col("is_paired")).filter(_differs(report, condition))


def _not_compared(rows: pl.DataFrame) -> str:
    return ("1 attempt is" if len(rows) == 1 else f"{len(rows):,} attempts are") + " not compared"


def _seconds(rows: pl.DataFrame) -> str:
    limits = [f"{it:,g}" for it in rows["time_limit"].drop_nulls().unique().sort()]
    if len(limits) > MAX_NAMED:
        return f"{limits[0]} to {limits[-1]} s"
    return " or ".join(limits) + " s" * bool(limits)
