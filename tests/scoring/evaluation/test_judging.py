import dataclasses

import pytest

from scoring import metrics
from scoring.metrics.base import Verdict
from tests.support import NOTE, judge, rule


def evaluator(func, **rules):
    return {"func": func, "result": {"type": "vm_file", "path": NOTE}, "expected": rule(**rules)}


def registry(minutes):
    return (
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item>'
        f'<prop oor:name="AutoSaveTimeIntervall"><value>{minutes}</value></prop></item></oor:items>'
    )


@pytest.mark.parametrize(
    ("func", "rules", "right", "wrong"),
    [
        ("exact_match", {"expected": "a\n"}, "a\n", "a"),
        ("exact_match", {"expected": 8}, "8", "8\n"),
        ("match_in_list", {"expected": ["a", "b"]}, "b", "ab"),
        ("match_lines", {"expected": ["a", "b"]}, "b\na\n", "a\nb\nb\n"),
        ("check_include_exclude", {"include": ["a"], "exclude": ["b"]}, "cat", "cab"),
        ("check_json_settings", {"expected": {"a": None}}, '{"a": null, "b": 1}', '{"b": 1}'),
        (
            "check_qt_max_volume",
            {"expected_qt_max_volume": 200},
            "qt-max-volume=200",
            "#qt-max-volume=125",
        ),
        ("check_auto_saving_time", {"minutes": 3}, registry(3), registry(30)),
    ],
)
def test_each_metric_tells_right_from_nearly_right(make_task, func, rules, right, wrong):
    task = make_task(evaluator=evaluator(func, **rules))
    assert judge(task, {NOTE: right.encode()}).score == 1
    assert judge(task, {NOTE: wrong.encode()}).score == 0
    assert judge(task, {NOTE: b"\xff\0<["}).score == 0
    assert "no such file" in judge(task, {}).checks[0].found


def test_a_gold_file_comes_from_the_task(make_task, tmp_path):
    (tmp_path / "os").mkdir()
    (tmp_path / "os" / "gold.txt").write_text("Hello  there\n")
    gold = {
        "expected": {"type": "task_file", "path": "gold.txt"},
        "options": {"ignore_blanks": True},
    }
    task = make_task(evaluator=evaluator("compare_text_file") | gold)
    assert judge(task, {NOTE: b"Hello there"}).score == 1
    assert judge(task, {NOTE: b"hello there"}).score == 0


@pytest.mark.parametrize(
    ("conj", "parts", "score"),
    [("and", [1, 0.5], 0.75), ("and", [1, 0], 0), ("or", [0, 0.5], 0.5), ("or", [0.5, 1], 1)],
)
def test_conj_combines_parts_as_osworld_does(make_task, monkeypatch, conj, parts, score):
    as_given = lambda _, rules: Verdict(rules.expected, "", "")  # noqa: E731
    metric = dataclasses.replace(metrics.METRICS["exact_match"], compare=as_given)
    monkeypatch.setitem(metrics.METRICS, "as_given", metric)
    singles = [evaluator("as_given", expected=part) for part in parts]
    lists = {key: [single[key] for single in singles] for key in singles[0]}
    task = make_task(evaluator=lists | {"conj": conj, "options": [{}, None]})
    assert judge(task, {NOTE: b""}).score == score


def test_impossible_is_right_only_for_an_infeasible_task(make_task):
    assert judge(make_task(), {NOTE: b"hello\n"}, said_impossible=True).score == 0
    infeasible = make_task(evaluator={"func": "infeasible"})
    assert judge(infeasible, {}, said_impossible=True).score == 1
    assert judge(infeasible, {}).score == 0
