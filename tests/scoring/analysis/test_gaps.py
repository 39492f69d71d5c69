import json

import polars as pl
import pytest
from polars import col

from scoring.analysis import gaps, measures, outcomes
from tests.support import outcomes_of, shared


def scored(rows, *more):
    return outcomes.with_keys(outcomes_of(rows, *more))


def assert_right(table, right_values):
    rows = pl.concat([gaps.gaps(table, "category"), gaps.gaps(table)]).rename({"group": "category"})
    found = {(row["agent"], row["category"]): row for row in rows.to_dicts()}
    expected = json.loads(shared(right_values).read_text())["gaps"]
    assert {row["agent"] for row in expected} == set(rows["agent"])
    for row in expected:
        values = found[row["agent"], row["category"]]
        assert {key: values[key] for key in row} == pytest.approx(row, abs=1e-6)


@pytest.mark.parametrize("path", ["simulated-outcomes", "gap/equal-sides", "gap/uneven-seeds"])
def test_simulated_studies_give_their_known_gaps(path):
    table = outcomes.with_all_columns(pl.read_csv(shared(f"{path}.csv"), infer_schema_length=None))
    right_values = f"gap/{path.removeprefix('gap/')}.json"
    assert_right(outcomes.with_keys(table).drop_nulls("score"), right_values)


def test_real_people_who_took_uneven_shares_give_their_known_gaps():
    people = pl.read_csv(shared("lyptus/completions.csv")).select(
        actor="expert_id", kind=pl.lit("human"), task="task_id", score=col("passed").cast(int)
    )
    agents = pl.read_parquet(shared("lyptus/model_runs.parquet")).select(
        actor="alias", kind=pl.lit("agent"), task="task_id", score="score_binarized"
    )
    table = pl.concat([people, agents]).with_columns(category=pl.lit("terminal"))
    assert_right(outcomes.with_keys(outcomes.with_all_columns(table)), "lyptus/gaps.json")


def test_agreeing_outcomes_still_get_an_interval():
    humans = [(f"p{n}", "human", f"t{n}", "os", 1) for n in range(10)]
    agent = [("a", "agent", f"t{n}", "os", 0) for n in range(10)]
    found = gaps.gaps(scored(humans + agent)).select("gap", "low", "high").row()
    # The floor is 2 * (11/12 * 1/12) * 10 / 10**2, and t(0.975, 9) is 2.2622.
    assert found == pytest.approx((1, 1 - 2.2622 * 0.12360, 1), abs=1e-4)


def test_people_who_differ_widen_the_interval():
    def width(is_alike):
        rows = [
            (f"p{n}", "human", f"t{task}", "os", (n + task * (not is_alike)) % 2)
            for task in range(20)
            for n in range(4)
        ]
        rows += [("a", "agent", f"t{task}", "os", 0.5) for task in range(20) for _ in range(50)]
        return gaps.gaps(scored(rows))["high"].item()

    # Each |u| is 0.5 / 80, so V is 4 * (20 u)**2 / (3/4) - 80 u**2. t(0.975, 3) is 3.1824.
    assert width(is_alike=True) == pytest.approx(3.1824 * (1 / 12 - 1 / 320) ** 0.5, abs=1e-4)
    assert width(is_alike=False) < 0.2


def test_only_equal_conditions_and_evaluators_are_paired():
    rows = [
        ("p", "human", "t", "os", 1, "same", "v1"),
        ("a", "agent", "t", "os", 0.25, "same", "v1"),
        ("a", "agent", "t", "os", 1, "other", "v1"),
        ("a", "agent", "t", "os", 1, "same", "v2"),
        ("a", "agent", "t", "os", 1, "v1", "same"),
        ("a", "agent", "t", "vlc", 1, "same", "v1"),
    ]
    found = gaps.gaps(scored(rows, "conditions", "evaluator"))
    assert found.select("gap", "low", "high").row() == (0.75, None, None)


def test_a_rate_is_the_mean_of_task_means():
    scores = [("easy", 1), ("easy", 1), ("easy", 1), ("hard", 0)]
    found = gaps.rates(scored([("p", "human", task, "os", x) for task, x in scores]))
    assert found.rows() == [("humans", category, 2, 4, 0.5) for category in ("os", "overall")]


def test_two_agents_have_a_degree_of_freedom_for_each_task_but_one():
    rows = [(name, "agent", f"t{n}", "os", name == "a") for name in "ab" for n in range(3)]
    found = gaps.differences(scored(rows), [("a", "b")]).select("people", "difference", "p").row()
    # With two degrees of freedom p is 1 - t / sqrt(2 + t**2), and here t**2 is 9 / 0.96.
    assert found == (None, 1, pytest.approx(0.09216, abs=1e-4))


def test_holms_correction_never_reverses_the_order():
    adjusted = gaps.holm(pl.Series([0.04, None, 0.01, 0.03, 0.9]))
    assert adjusted.round(9).to_list() == [0.09, None, 0.04, 0.09, 0.9]


def test_pass_at_k_and_pass_to_the_k():
    runs = {"t1": [1, 1, 0, 0], "t2": [1]}
    rows = [("a", "agent", task, "os", x, x == 1) for task, xs in runs.items() for x in xs]
    found = measures.tries(scored(rows, "solved")).drop("agent").rows()
    expected = [(1, 2, 0.75, 0.75), (2, 1, 5 / 6, 1 / 6), (3, 1, 1, 0), (4, 1, 1, 0)]
    assert found == [pytest.approx(row) for row in expected]


def test_failures_stay_in_the_denominator_of_time_and_out_of_ratios():
    rows = [
        ("p", "human", "t1", "os", 1, True, 10),
        ("q", "human", "t1", "os", 0, False, 1),
        ("p", "human", "t2", "os", 1, True, 100),
        ("a", "agent", "t1", "os", 1, True, 80),
        ("a", "agent", "t2", "os", 1, True, 50),
        ("a", "agent", "t3", "os", 1, True, 9),
    ]
    table = scored(rows, "solved", "seconds")
    shares = measures.solved_within(table, "seconds", [5, 10, 100]).filter(side="humans")
    assert shares.sort("seconds")["solved"].to_list() == [0, 0.25, 0.75]
    assert measures.ratios(table, "seconds").row() == ("a", 2, pytest.approx(2))


def test_every_figure_of_a_side_counts_an_instance_once():
    rows = [("a", "agent", "t", "os", 1, True, 10, "easy")] * 9
    rows += [("a", "agent", "t", "os", 0, False, 10, "hard")]
    rows += [("a", "agent", "t", "os", 1, True, 160, "long")] * 2
    rows += [("p", "human", "t", "os", 1, True, 10, seed) for seed in ("easy", "long")]
    table = scored(rows, "solved", "seconds", "seed")
    assert gaps.rates(table).filter(actor="a")["score"][0] == pytest.approx(2 / 3)
    assert gaps.per_task(table, [("humans", "a")]).select("n", "k", "other").row() == (2, 11, 1)
    within = measures.solved_within(table, "seconds", [10]).filter(side="a")
    assert within["solved"].item() == pytest.approx(1 / 3)
    assert measures.ratios(table, "seconds")["ratio"].item() == pytest.approx(4)
    assert measures.tries(table)["pass_any"][:2].to_list() == pytest.approx([2 / 3, 1])
