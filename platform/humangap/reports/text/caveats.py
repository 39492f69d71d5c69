"""Writes a report's caveats on step limits, time limits and clocks."""

import polars as pl
from polars import col

from humangap.reports.report import Report
from scoring.analysis.outcomes import HUMANS, IS_HUMAN, OVERALL

NOTABLE_SHARE = 0.1
CLOCKS = {
    "acting": "acting time, which leaves out the wait for the model",
    "wall": "wall time, which includes the wait for the model",
}

_WAITED = pl.when(clock="acting").then("model_seconds").fill_null(0)
_OUT_OF_STEPS = (col("steps") >= col("max_steps")).fill_null(False)
# Recorded times fall a little short of the limit that they reached.
_OUT_OF_TIME = (IS_HUMAN | (col("seconds") - _WAITED >= 0.9 * col("time_limit"))).fill_null(False)


def reached(report: Report, agent: str, category: str) -> str:
    """A clause for each side of a comparison whose attempts often ended at a limit."""
    rows = report.scored.lazy().filter(col("side").is_in([HUMANS, agent]))
    if category != OVERALL:
        rows = rows.filter(category=category)
    compared = (
        rows.filter(col("side").n_unique().over("cell") == 2)
        .select(
            "side",
            "ending",
            "max_steps",
            "time_limit",
            by_steps=_OUT_OF_STEPS,
            by_time=_OUT_OF_TIME,
        )
        .collect()
    )
    clauses = []
    for side, whose in ((agent, f"{agent}'s"), (HUMANS, "people's")):
        own = compared.filter(side=side)
        ended = own.filter(ending="limit")
        if (share := len(ended) / len(own)) > NOTABLE_SHARE:
            clauses.append(f"{_limit_names(ended)} ended {share:.0%} of {whose} attempts")
    return " and ".join(clauses)


def clocks(report: Report) -> str:
    return " ".join(
        f"The time limit of {names} ran on {meaning}."
        for clock, meaning in CLOCKS.items()
        if (names := _agents_on_clock(report, clock))
    )


def on_wall_time(report: Report) -> str:
    """A sentence on the agents whose result a slow provider can have decided."""
    names = _agents_on_clock(report, "wall")
    if not names:
        return ""
    others = " The other agents' clock left it out." * bool(_agents_on_clock(report, "acting"))
    return f"Waiting for the model counted against the time limit of {names} (wall time).{others}"


def _agents_on_clock(report: Report, clock: str) -> str:
    agents = report.scored.select("kind", "actor", "clock").filter(~IS_HUMAN).unique()
    names = agents.filter(clock=clock)["actor"].sort()
    return "every agent" if 1 < len(names) == len(agents) else ", ".join(names)


def _limit_names(ended: pl.DataFrame) -> str:
    by_steps, others = ended.filter("by_steps"), ended.filter(~col("by_steps"))
    names = []
    if len(steps := by_steps["max_steps"].unique()):
        names.append(f"the step limit of {steps[0]:,}" if len(steps) == 1 else "the step limit")
    if len(times := others.filter("by_time")["time_limit"].unique()):
        is_one = len(times) == 1 and times[0]
        names.append(f"the time limit of {times[0]:,g} s" if is_one else "the time limit")
    if not others["by_time"].all():
        names.append("another limit" if names else "a limit")
    return " or ".join(names)
