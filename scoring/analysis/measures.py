"""Measures other than the gap: time, actions and pass@k. They take scored outcomes `with_keys`."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col
from scipy.special import comb

from scoring.analysis.outcomes import HUMANS, IS_HUMAN

MAX_TRIES = 10


def solved_within(scored: pl.DataFrame, measure: str, budgets: Sequence[int]) -> pl.DataFrame:
    """The share of tasks solved within each of `budgets`, which are amounts of `measure`.

    Attempts are weighted as in the gap. A failure counts even if its `measure` is unknown.
    """
    is_known = col(measure).is_not_null()
    rows = scored.filter((is_known | ~col("solved")) & is_known.any().over("side"))
    rows = rows.select("side", "item", "cell", "solved", used=measure)
    instances = col("cell").n_unique().over("side", "item")
    rows = rows.with_columns(weight=1 / instances / pl.len().over("side", "cell"))
    shares = {
        str(budget): col("weight").filter(col("solved") & (col("used") <= budget)).sum()
        / col("weight").sum()
        for budget in budgets
    }
    wide = rows.group_by("side").agg(tasks=col("item").n_unique(), **shares)
    long = wide.unpivot(index=["side", "tasks"], variable_name=measure, value_name="solved")
    return long.with_columns(col(measure).cast(int))


def ratios(scored: pl.DataFrame, measure: str) -> pl.DataFrame:
    """An agent's `measure` over people's: the geometric mean over tasks that both solved."""
    solved = scored.filter(col("solved") & (col(measure) > 0))
    cells = solved.group_by("side", "item", "cell").agg(log=col(measure).log().mean())
    people = cells.filter(side=HUMANS).select("cell", theirs="log")
    tasks = cells.filter(col("side") != HUMANS).join(people, on="cell").group_by("side", "item")
    return (
        tasks.agg((col("log") - col("theirs")).mean())
        .group_by(agent="side")
        .agg(tasks=pl.len(), ratio=col("log").mean().exp())
    )


def tries(scored: pl.DataFrame) -> pl.DataFrame:
    """pass@k and pass^k, over the instances that an agent ran at least k times."""
    runs = scored.filter(~IS_HUMAN).group_by("side", "item", "cell")
    cells = runs.agg(n=pl.len(), c=col("solved").sum())
    each = cells.join(pl.DataFrame({"k": range(1, MAX_TRIES + 1)}), how="cross")
    each = each.filter(col("k") <= col("n"))
    n, c, k = (each[name].to_numpy().astype(np.int64) for name in "nck")
    chances = {"pass_any": 1 - comb(n - c, k) / comb(n, k), "pass_all": comb(c, k) / comb(n, k)}
    return (
        each.with_columns(pl.Series(*it) for it in chances.items())
        .group_by("side", "item", "k")
        .agg(col(*chances).mean())
        .group_by(col("side").alias("agent"), "k")
        .agg(pl.len().alias("tasks"), col(*chances).mean())
        .sort("agent", "k")
    )
