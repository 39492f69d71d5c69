"""Views on single tasks: each task's gap, and signs that a task is broken."""

import polars as pl
from polars import col

from humangap.reports import charts
from humangap.reports.report import Report
from humangap.reports.report_view import view
from humangap.reports.sections.headline import split
from scoring.analysis import gaps
from scoring.analysis.outcomes import IS_HUMAN, IS_REAL, IS_SCORED, OVERALL

MANY_VOIDS, VOID_SHARE = 2, 0.2
FEW_PEOPLE = 3


@view(
    "Task by task",
    "Below a dotted line, people do better. A larger mark stands for several tasks.",
    chart=charts.tasks,
)
def tasks(report: Report) -> pl.DataFrame:
    found = gaps.per_task(report.scored, gaps.against_people(report.scored)).select(
        "task",
        "category",
        agent="second",
        n="n",
        runs="k",
        human="one",
        model="other",
        gap=col("one") - col("other"),
    )
    return found.sort(-col("gap").round(9), "category", "task", "agent")


@view(
    "Task health",
    f"Tasks worth a look: {FEW_PEOPLE} or more people tried and none solved it, doing nothing "
    "earns a score, a person called it unclear or broken, or faults voided a fifth of its "
    "attempts.",
    empty="No task shows any of these.",
)
def health(report: Report) -> pl.DataFrame:
    is_idle, by_people = (col("kind") == "control") & (col("actor") == "idle"), IS_REAL & IS_HUMAN
    counts = IS_REAL & col("excluded").is_null()
    tried, is_void = counts & IS_HUMAN & IS_SCORED, counts & ~IS_SCORED
    each = report.rows.group_by("category", "task")
    each_task = each.agg(
        people=col("person").filter(tried).n_unique(),
        is_solved=(tried & col("solved")).any(),
        idle_scores=(is_idle & (col("score") > 0)).any(),
        flagged=(by_people & col("flagged_task")).sum(),
        voids=is_void.sum(),
        faults=(is_void & (col("void_kind").fill_null("fault") == "fault")).sum(),
        attempts=counts.sum(),
    )
    signs = {
        "no person solves it": (col("people") >= FEW_PEOPLE) & ~col("is_solved"),
        "doing nothing scores": col("idle_scores"),
        "people flag it": col("flagged") > 0,
        "often void": col("faults") >= (VOID_SHARE * col("attempts")).clip(MANY_VOIDS),
    }
    named = (pl.when(holds).then(pl.lit(sign)) for sign, holds in signs.items())
    finding = pl.concat_str(*named, separator="; ", ignore_nulls=True).alias("finding")
    found = each_task.select("task", "category", finding, "people", "flagged", "voids", "attempts")
    return found.filter(col("finding") != "").sort("category", "task")


@view(
    "Impossible tasks, apart",
    "Their right answer is that they cannot be done, so an agent that always says so solves them. "
    "The last column is what the control give-up earns by that rule.",
    chart=charts.dumbbells("kind_of_task"),
    needs=("impossible",),
)
def impossible(report: Report) -> pl.DataFrame:
    is_impossible = col("impossible").any().over("cell")  # one side's rows may not say so
    kind = pl.when(is_impossible).then(pl.lit("Impossible")).otherwise(pl.lit("Possible"))
    scored = report.scored.with_columns(kind_of_task=kind)
    apart = split(scored, "kind_of_task")
    apart = apart.with_columns(give_up=(col("kind_of_task") == "Impossible").cast(float))
    share = apart.group_by("agent").agg(give_up=col("give_up").dot("tasks") / col("tasks").sum())
    together = report.gaps.filter(category=OVERALL).join(share, on="agent").sort("agent")
    together = together.with_columns(kind_of_task=pl.lit("All"))
    return pl.concat([apart, together.select(apart.columns)])


VIEWS = [tasks, health, impossible]
