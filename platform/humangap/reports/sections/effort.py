"""Views on time, actions, cost and limits."""

import polars as pl
from polars import col

from humangap.reports import charts
from humangap.reports.report import Report
from humangap.reports.report_view import ReportView, view
from scoring.analysis import gaps, measures
from scoring.analysis.outcomes import HUMANS, IS_HUMAN

SECONDS = (5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 450, 600, 900, 1800, 3600, 7200, 14400)
COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)
NO_SCORES = "No scored attempt has this."
PEOPLE_FIRST = col("actor") != HUMANS, col("actor")


def _solved_by(name: str, measure: str, budgets: tuple[int, ...], about: str) -> ReportView:
    def make(report: Report) -> pl.DataFrame:
        rows = report.comparable
        most = rows.select(col(measure).filter("solved").max().fill_null(0)).item()
        last = next((it for it in budgets if it >= most), int(most) + 1)
        found = measures.solved_within(rows, measure, [*(it for it in budgets if it < last), last])
        return found.rename({"side": "actor"}).sort(*PEOPLE_FIRST, measure)

    chart = charts.curves("actor", measure, "solved")
    return ReportView(f"by_{name}", make, f"Solved by {name}", about, chart, (measure,), NO_SCORES)


by_time = _solved_by(
    "time",
    "seconds",
    SECONDS,
    "The share of tasks solved within so many seconds of wall time. A failure is never solved. "
    "Each curve is over that actor's own tasks, which the legend counts.",
)
by_actions = _solved_by(
    "actions",
    "actions",
    COUNTS,
    "A click, a drag, a scroll, a shortcut or a run of typing is one action, by the same rule for "
    "both sides.",
)
by_steps = _solved_by(
    "steps",
    "steps",
    COUNTS,
    "A person's step is one action. An agent's is one turn, which may hold several.",
)


@view(
    "Speed",
    "Medians over solved attempts. A ratio is the geometric mean over the tasks that both solved.",
    needs=("seconds",),
    empty="No task has been solved.",
)
def speed(report: Report) -> pl.DataFrame:
    solved = report.comparable.filter("solved").group_by(actor="side")
    found = solved.agg(
        col("seconds", "model_seconds", "actions").median(),
        turns=col("steps").filter(~IS_HUMAN).median(),
    )
    time, actions = (measures.ratios(report.scored, it) for it in ("seconds", "actions"))
    for ratios in (
        time.select(actor="agent", tasks_both_solved="tasks", time_ratio="ratio"),
        actions.select(actor="agent", action_ratio="ratio"),
    ):
        found = found.join(ratios, on="actor", how="left")
    return found.sort(PEOPLE_FIRST)


@view(
    "Efficiency (WES)",
    "OSWorld-Human's score, as means over the tasks that an actor attempted. WES+ is the score, "
    "times the reference's steps over the actor's. WES- is the score less 1, times the actor's "
    "steps over their limit, or over their longest attempt's where no limit is known.",
    empty="It needs reference steps. Import the tasks of OSWorld-Human, which have them.",
)
def efficiency(report: Report) -> pl.DataFrame:
    steps = col("steps").clip(1)
    limit = col("max_steps").fill_null(steps.max().over("side"))
    rows = report.scored.drop_nulls(["steps", "reference_steps"]).with_columns(
        wes_single=col("score") * col("reference_steps") / steps,
        wes_grouped=col("score") * col("reference_groups") / steps,
        wes_minus=(col("score") - 1) * steps / limit,
    )
    names = "score", "wes_single", "wes_grouped", "wes_minus"
    each = gaps.task_means(rows, *names).group_by(actor="side")
    return each.agg(pl.len().alias("tasks"), col(*names).mean()).sort(PEOPLE_FIRST)


@view(
    "Cost per solved task",
    "In dollars, over the scored attempts whose cost is known, failures included.",
    chart=charts.bars("cost_per_solved", "actor"),
    needs=("cost",),
    empty=NO_SCORES,
)
def cost(report: Report) -> pl.DataFrame:
    each = report.scored.drop_nulls("cost").group_by(actor="side")
    found = each.agg(attempts=pl.len(), successes=col("solved").sum(), cost=col("cost").sum())
    return found.with_columns(
        cost_per_attempt=col("cost") / col("attempts"),
        cost_per_solved=pl.when(col("successes") > 0).then(col("cost") / col("successes")),
    ).sort(PEOPLE_FIRST)


@view(
    "Limits",
    "Each side's longest limits, and the share of its attempts that hit one. Those are scored. "
    "Acting time leaves out the wait for the model, and wall time includes it.",
    needs=("ending",),
    empty=NO_SCORES,
)
def limits(report: Report) -> pl.DataFrame:
    has_wall_clock = IS_HUMAN & col("time_limit").is_not_null()
    found = report.scored.group_by(actor="side").agg(
        pl.len().alias("attempts"),
        col("time_limit").max(),
        pl.when(has_wall_clock).then(pl.lit("wall")).otherwise("clock").max().alias("clock"),
        col("max_steps").max(),
        at_limit=pl.when(col("ending").count() > 0).then(col("ending").eq_missing("limit").mean()),
    )
    return found.sort(PEOPLE_FIRST)


VIEWS = [by_time, by_actions, by_steps, speed, efficiency, cost, limits]
