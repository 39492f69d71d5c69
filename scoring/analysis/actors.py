"""Infers which actors in a user's table are people, and splits an agent with mixed settings."""

from collections.abc import Callable, Sequence

import polars as pl
from polars import col

from humangap.common.errors import Refusal
from scoring.analysis.outcome_columns import LOOKS_HUMAN, PERSON
from scoring.analysis.outcome_formats import ROW
from scoring.analysis.outcomes import HUMANS, IS_HUMAN, IS_SCORED
from scoring.io import names
from scoring.io.tables import listed

OnRemark = Callable[[str], object]

MAX_AGENTS, MAX_SHOWN = 200, 5
NAMES_FOR_PEOPLE = ["human", HUMANS, "person", "people"]
IS_AGENT = col("kind") == "agent"
# A UUID, as in humangap's own exports. Unlike another program's id, it is globally unique.
HAS_OUR_ID = col("attempt").str.contains(r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
# The text that each setting adds to an agent's name.
SETTINGS = {
    "model": col("model"),
    "mode": col("mode"),
    "clock": col("clock") + " clock",
    "may_run_code": pl.when("may_run_code").then(pl.lit("with code")),
}
LIMITS = {"max_steps": "steps", "time_limit": "s"}


def with_kinds(table: pl.DataFrame, people: Sequence[str], say: OnRemark) -> pl.DataFrame:
    """Fill in the column `kind`. `people` are patterns for actors' names, with * as a wildcard."""
    table = table.with_columns(col("actor").fill_null(col(PERSON)))
    is_unknown, actors = col("kind").is_null(), table["actor"].unique(maintain_order=True)
    if people:
        named = [actor for pattern in people for actor in _matching(pattern, actors)]
        is_person = col("actor").is_in(named)
        if not (agents := table.filter(is_person & IS_AGENT)).is_empty():
            raise Refusal(
                f"--people names {agents['actor'][0]}, whose kind is agent. Leave that actor out, "
                "or add --column kind= to pass over that column."
            )
    else:
        has_human_name = col("actor").str.to_lowercase().is_in(NAMES_FOR_PEOPLE)
        is_person = col(PERSON).is_not_null() | col(LOOKS_HUMAN) | has_human_name
    guess = pl.when(is_person).then(pl.lit("human")).otherwise(pl.lit("agent"))
    table = table.with_columns(kind=col("kind").fill_null(guess), is_guess=is_unknown)
    table = table.with_columns(actor=pl.coalesce(pl.when(IS_HUMAN).then(PERSON), "actor"))
    _refuse_two_kinds(table)
    if not (guessed := table.filter("is_guess")).is_empty():
        say(_kinds_remark(guessed, has_patterns=bool(people)))
    return table


def with_settings_apart(table: pl.DataFrame, say: OnRemark) -> pl.DataFrame:
    """Split an agent whose rows differ in a setting, and add that setting to each part's name."""
    table = table.with_columns(first_name="actor", label=pl.lit(None, pl.String))
    for name in (*SETTINGS, *LIMITS):
        if table[name].n_unique() == 1:
            continue
        value = _setting(name) if name in SETTINGS else _limit(table, name)
        table = table.with_columns(value=value)
        if split := table.drop_nulls("value")["first_name"].unique(maintain_order=True).to_list():
            say(
                f"Several values of {name} make several agents of {listed(split, MAX_SHOWN)}. "
                f"If that column means something else, add --column {name}= to pass over it."
            )
            label = pl.concat_str("label", "value", separator=", ", ignore_nulls=True)
            table = table.with_columns(label=label.replace("", None))
    is_split = col("label").is_not_null()
    return table.with_columns(
        actor=pl.coalesce(col("actor") + " (" + col("label") + ")", "actor"),
        model=col("model").fill_null(pl.when(is_split).then("actor")),  # so that modes are compared
    )


def _matching(pattern: str, actors: pl.Series) -> list[str]:
    parts = names.key(names.tidy(pattern)).split("*")
    exact = f"(?i)^{'.*'.join(map(pl.escape_regex, parts))}$"
    keys = pl.Series(map(names.key, actors))
    if not (found := actors.filter(keys.str.contains(exact)).to_list()):
        raise Refusal(
            f"--people {pattern}: no actor has that name. They are {listed(actors)}. "
            "Name one of them, or several with a *, or leave --people out."
        )
    return found


def _refuse_two_kinds(table: pl.DataFrame) -> None:
    agents = table.filter(IS_AGENT)["actor"].unique()
    if HUMANS in agents:
        raise Refusal(f"The actor {HUMANS!r} stands for all people. Give the agent another name.")
    for actor in table.filter(IS_HUMAN & col("actor").is_in(agents.implode()))["actor"].head(1):
        place = pl.format("{}, row {}", "file", ROW)
        places = table.filter(actor=actor).group_by("kind").agg(place.first())
        where = dict(places.rows())
        raise Refusal(
            f"{actor} is a person ({where['human']}) and an agent ({where['agent']}). Correct the "
            "kind, or name the people with --people, or give one of the two another name."
        )


def _kinds_remark(guessed: pl.DataFrame, has_patterns: bool) -> str:
    """Says how the actors were classified. It names no person, since a report may be shared."""
    people = guessed.filter(IS_HUMAN)["actor"].n_unique()
    agents = guessed.filter(IS_AGENT)["actor"].unique(maintain_order=True)
    as_people = f"{people:,} actors as people" if people > 1 else "1 actor as a person"
    as_people += " (by name, or by their column's heading)" * (not has_patterns)
    as_agents = f"as {'agents' if len(agents) > 1 else 'an agent'} {listed(agents, MAX_SHOWN)}"
    counted = ", and ".join([as_people] * bool(people) + [as_agents] * bool(len(agents)))
    more = "" if has_patterns else " --people NAME says who is a person."
    if people == 1:
        more += (
            " If that one name stands for several people, add --column person=… with the column "
            "that tells them apart."
        )
    return f"With no column for the kind, the report counts {counted}.{more}"


def _setting(name: str) -> pl.Expr:
    """The setting's text. Null for an agent whose rows all have the same value."""
    count = SETTINGS[name].filter(IS_AGENT & IS_SCORED).n_unique().over("first_name")
    return pl.when(IS_AGENT & (count > 1)).then(SETTINGS[name])


def _limit(table: pl.DataFrame, name: str) -> pl.Series:
    """Limits can differ by task, so an agent is split only if it has two values at one task."""
    agent = ["first_name", "label"]
    # Conditions include the time limit, so they keep such attempts apart already.
    task = [*agent, "category", "task", *["conditions"] * (name == "time_limit")]
    # In our own export an actor is one agent, even if a task's limit was changed meanwhile.
    value = pl.when(HAS_OUR_ID).then(col(name).max().over(*task, "file")).otherwise(name)
    table = table.with_columns(value=value.replace(0, None))
    table = table.with_columns(count=col("value").filter(IS_SCORED).n_unique().over(task))
    text = col("value").cast(pl.String).str.strip_suffix(".0") + f" {LIMITS[name]}"
    is_split = IS_AGENT & (col("count").max().over(agent) > 1)
    return table.select(pl.when(is_split).then(text)).to_series()
