import dataclasses
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.management.commands.score import GivenFiles
from scoring import catalog, judging, metrics, opendocument
from scoring.evidence import Evidence
from scoring.getters import Sources
from scoring.metrics.base import Verdict
from tests.support import NOTE, bundled, rule


def judge(task, files, seed=0, said_impossible=False):
    instance, evidence = task.instance(seed), Evidence()
    for getter in instance.getters:
        evidence.add(getter, Sources(GivenFiles(files), task.files))
    return judging.judge(task, instance, evidence, said_impossible=said_impossible)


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
            "#qt-max-volume=200",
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


def starting_document(task, seed, edit=lambda flat: flat):
    instance = task.instance(seed)
    (file,) = instance.config[0].files
    files = {file.local_path: edit(task.files[file.local_path].decode()).encode()}
    return {file.path: file.content(files, instance.values)}


@pytest.mark.parametrize(
    "task", [task for task in catalog.bundled() if task.category != "os"], ids=lambda task: task.id
)
def test_no_seed_starts_solved(task):
    for seed in range(50):
        (check,) = judge(task, starting_document(task, seed), seed).checks
        assert check.score == 0
        assert "Nothing to check" not in check.found


@pytest.mark.parametrize(
    ("formula", "score"),
    [
        ('table:formula="of:=SUM([.B2:.B6])"', 1),
        ('table:formula="of:=[.$B$2]+SUM([.B3:.B6])"', 1),
        ('table:formula="of:=[.B2]*0+751"', 0),
        ("", 0),
    ],
)
def test_a_typed_total_is_not_a_formula(formula, score):
    total = f'<table:table-cell {formula} office:value="{{{{total}}}}"/>'
    task, empty = bundled("total-expenses"), '<table:table-cell table:style-name="bold"/>'
    assert (
        judge(task, starting_document(task, 0, lambda flat: flat.replace(empty, total))).score
        == score
    )


@pytest.mark.parametrize(("replaced", "score"), [(4, 1), (3, 0)])
def test_every_mention_of_the_room_must_change(replaced, score):
    task = bundled("change-venue")
    letter = starting_document(task, 0, lambda flat: flat.replace("rooms.0", "rooms.1", replaced))
    assert judge(task, letter).score == score


def test_a_cell_is_found_behind_long_runs():
    def edit(flat):
        run = '<table:table-row table:number-rows-repeated="1000000"/><table:table-row>'
        run += '<table:table-cell table:number-columns-repeated="26"/>'
        return flat.replace("<table:table-row>", run, 1)

    (document,) = starting_document(bundled("sort-stock"), 0, edit).values()
    assert opendocument.cell(opendocument.body(document), 0, "AA1000001").value == "Product"


@pytest.mark.parametrize(
    "content",
    [b"<a>" * 5000 + b"</a>" * 5000, b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', b" " * 2**26],
    ids=["deep", "entities", "huge"],
)
def test_a_hostile_document_is_the_actors_zero(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", content)
    judgement = judge(
        bundled("change-venue"), {"/home/user/Documents/letter.odt": packed.getvalue()}
    )
    assert (judgement.score, judgement.checks[0].found[:16]) == (0, "Nothing to check")


@given(st.data())
def test_a_corrupt_document_is_the_actors_zero(data):
    task = bundled("sort-stock")
    ((path, document),) = starting_document(task, 0).items()
    position = len(document) - data.draw(st.integers(1, 300) | st.integers(1, len(document)))
    damage = data.draw(st.binary(min_size=1, max_size=4))
    assert (
        judge(task, {path: document[:position] + damage + document[position + len(damage) :]}).score
        == 0
    )
