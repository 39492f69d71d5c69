import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.formats import opendocument
from scoring.formats.actor_files import Unreadable
from scoring.metrics import METRICS
from scoring.taskfile.task_folders import SHARED
from scoring.taskfile.templates import Renderer
from tests.support import bundled, judge

NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
    for prefix in ("chart", "config", "table", "text")
)
COSTS = [["Train", 20], ["Hotel", 90], ["Total", ""]]
SKELETON = {"shared/calc.fods": (SHARED / "calc.fods").read_bytes()}
SKELETON["book.fods"] = b"""{% import "shared/calc.fods" as calc %}
{% call calc.workbook() %}
{% call calc.sheet("Costs", ["What", "Amount"], rows) %}{{ below|safe }}{% endcall %}
{{ calc.sheet("Old rates", [], [[3]]) }}{{ more|safe }}
{% endcall %}"""


def flat(rows=COSTS, below="", more=""):
    return Renderer(SKELETON, {"rows": rows, "below": below, "more": more}).file("book.fods")


def packed(text, parts=None):
    file = io.BytesIO(opendocument.pack(text.encode(), ".fods"))
    with zipfile.ZipFile(file, "a") as archive:
        for name, content in (parts or {}).items():
            archive.writestr(name, f"<root {NAMESPACES}>{content}</root>")
    return file.getvalue()


def check(name, found, **rules):
    return METRICS[name].compare(found, METRICS[name].expects(**rules))


def cells(text, **rules):
    return check("check_ods_cells", packed(text), **rules)


def row(*attributes):
    inside = "".join(f"<table:table-cell {it}/>" for it in attributes)
    return f"<table:table-row>{inside}</table:table-row>"


@pytest.mark.parametrize(
    "name",
    ["total-expenses", "sort-stock", "repeated-sign-ups", "look-up-prices", "repair-payroll"],
)
def test_no_seed_starts_solved(name):
    task = bundled(name)
    for seed in range(3):
        instance = task.instance(seed)
        (file,) = instance.config[0].files
        (result,) = judge(task, {file.path: file.content(task.files, instance.values)}, seed).checks
        assert result.score == 0
        assert "Nothing to check" not in result.found


@pytest.mark.parametrize(
    ("formula", "score"),
    [
        ("=SUM([.B2:.B3])", 1),
        ("=[.$B$2]+[$Costs.B3]", 1),
        ("=SUM([.B:.B])", 1),
        ("=SUM(Amounts)", 1),
        ("=[.B2]+[.C3]", 1),
        ("=[.B2]*0+110", 0),
        ("=SUM([$'Old rates'.B2:.B3])", 0),
        ('=LEN("[.B2:.B3]")', 0),
        ("=[.B4]", 0),
        ("=SUM([#REF!])", 0),
        (110, 0),
    ],
)
def test_a_formula_must_depend_on_its_inputs(formula, score):
    name = '<table:named-range table:name="amounts" table:cell-range-address="$Costs.$B$2:.$B$3"/>'
    text = flat([COSTS[0], [*COSTS[1], "=[.B3]"], ["Total", formula]], more=name)
    assert cells(text, formulas={"B4": ["B2:B3"]}).score == score


def test_an_array_formula_counts_for_all_its_cells():
    first = 'table:formula="of:=[.B2:.B3]" table:number-matrix-rows-spanned="2"'
    text = flat(below=row(first) + row('office:value="90"'))
    assert cells(text, cells={"A6": 90}, formulas={"A6": ["B3"]}).score == 1


@pytest.mark.parametrize(
    ("rows", "slips"),
    [
        ([*COSTS[:2], ["Total", 110]], None),
        ([["Train ", 20, "a note"], COSTS[1], ["Total", 110.0]], None),
        ([*COSTS[:2], ["Total", "110"]], {"B4": "the text 110"}),
        ([["Train", 2], COSTS[1], ["Total", 110]], {"B2, left as it was": "2"}),
        ([*COSTS[:2], ["", 110]], {"A4, left as it was": "(empty)"}),
    ],
)
def test_only_the_named_cells_may_change(rows, slips):
    verdict = cells(flat(rows), cells={"B4": 110}, original=flat())
    assert (verdict.score, verdict.found) == (not slips, slips or {"B4": "110"})


def test_other_sheets_and_formulas_must_stay():
    original = flat([["Twice", "=2*[$'Old rates'.A1]"]])
    assert cells(original.replace('"3"', '"4"'), original=original).score == 0
    changed = original.replace('"3"', '"4"')
    assert cells(changed, original=original, free=["'Old rates'.A1:B2"]).score == 1
    assert cells(flat([["Twice", 6]]), original=original).found == {"B2, left as it was": "6"}
    assert "Sheets" in cells(original.replace('"Old rates"', '"x"'), original=original).found


@pytest.mark.parametrize(
    ("rows", "in_order", "in_any_order"),
    [
        ([COSTS[0], [], COSTS[1]], 1, 1),
        (COSTS[1::-1], 0, 1),
        (COSTS[:1], 0, 0),
        ([*COSTS[:2], COSTS[1]], 0, 0),
        ([["Train", 90], ["Hotel", 20]], 0, 0),
    ],
)
def test_rows_in_a_sheet_and_in_a_csv_file(rows, in_order, in_any_order):
    text = '"What",Amount\r\n' + "\r\n".join(",".join(map(str, it)) for it in rows)
    for any_order, score in enumerate([in_order, in_any_order]):
        rules = {"rows": COSTS[:2], "any_order": any_order}
        assert cells(flat(rows), original=flat(), **rules).score == score
        assert check("check_csv_rows", text, headings=["What", "Amount"], **rules).score == score


def test_a_csv_file_needs_its_delimiter():
    verdict = check("check_csv_rows", "a,b\n", headings=["a", "b"], delimiter=";")
    assert (verdict.score, verdict.found) == (0, {"Headings": "a,b"})


def test_what_a_cell_shows():
    cell = '<table:table-cell office:value="0.125"><text:p>12.5%</text:p></table:table-cell>'
    text = flat(below=f"<table:table-row>{cell}</table:table-row>")
    assert cells(text, cells={"A5": 0.125}, shown={"A5": "12.5%"}).score == 1
    assert cells(text, shown={"A5": "13%"}).found == {"A5 shows": "12.5%"}


@pytest.mark.parametrize(
    ("kind", "series", "slip"),
    [("line", "B2:Costs.B3", "Chart"), ("bar", "B2:Costs.B3", "Kind"), ("line", "B2", "Series")],
)
def test_a_chart(kind, series, slip):
    link = """<draw:object xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
        xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="./Object 1"/>"""
    chart = f"""<chart:chart chart:class="chart:{kind}">
        <chart:title><text:p>Costs</text:p></chart:title>
        <chart:categories table:cell-range-address="Costs.A2:Costs.A3"/>
        <chart:series chart:values-cell-range-address="Costs.{series}"/></chart:chart>"""
    rules = {"kind": "line", "title": "Costs", "categories": ["Train", "Hotel"]}
    rules["series"] = [[20, 90]]
    verdict = check(
        "check_ods_chart", packed(flat(more=link), {"Object 1/content.xml": chart}), **rules
    )
    assert (verdict.score, [*verdict.found]) == (slip == "Chart", [slip])
    assert check("check_ods_chart", packed(flat()), **rules).found == {"Charts": 0}


def test_a_pivot_table_and_not_its_likeness():
    pivot = '<table:data-pilot-table table:target-range-address="Costs.A1:Costs.B3"/>'

    def score(more, values):
        return check("check_ods_pivot", packed(flat(more=more)), values=values).score

    assert score(pivot, {"Hotel": {"Amount": 90}}) == 1
    assert score(pivot, {"Hotel": {"Amount": 20}}) == 0
    assert score(pivot, {"Amount": {"Hotel": 90}}) == 0
    assert score("", {"Hotel": {"Amount": 90}}) == 0


@pytest.mark.parametrize(("target", "score"), [("A5:Costs.B5", 1), ("A4:Costs.B5", 0), ("D5", 0)])
def test_a_pivot_table_may_stand_below_the_rows(target, score):
    pivot = f'<table:data-pilot-table table:target-range-address="Costs.{target}"/>'
    assert cells(flat([*COSTS, ["Sum", 110]], more=pivot), rows=COSTS).score == score


@pytest.mark.parametrize(("mode", "position", "score"), [(2, 1, 1), (2, 2, 0), (1, 1, 0)])
def test_frozen_rows(mode, position, score):
    view = f"""<config:config-item-map-entry config:name="Costs">
        <config:config-item config:name="VerticalSplitMode">{mode}</config:config-item>
        <config:config-item config:name="VerticalSplitPosition">{position}</config:config-item>
        </config:config-item-map-entry>"""
    assert check("check_ods_frozen", packed(flat(), {"settings.xml": view}), rows=1).score == score


def test_a_cell_is_found_behind_long_runs():
    below = '<table:table-row table:number-rows-repeated="1000000"/>'
    below += row('table:number-columns-repeated="26"', 'office:value="7"')
    assert cells(flat(below=below), cells={"AA1000005": 7}).score == 1


@pytest.mark.parametrize(
    "attributes",
    [
        'office:value="1" table:number-columns-repeated="1e300"',
        'office:value="1" table:number-matrix-rows-spanned="999999999"',
        'office:value="nan"',
    ],
)
def test_a_hostile_spreadsheet_is_unreadable(attributes):
    with pytest.raises(Unreadable):
        cells(flat(below=row(attributes)), original=flat())


@settings(max_examples=40, derandomize=True)
@given(st.text("[]$.:'AB012#! ,\"\r\n", max_size=30))
def test_no_formula_or_csv_file_breaks_a_check(text):
    cells(flat([["Any", f"={text}"]]), formulas={"B2": ["A2"]})
    with suppress(Unreadable):
        check("check_csv_rows", text, headings=["A"], rows=[[1]])


@settings(max_examples=25, derandomize=True)
@given(st.data())
def test_a_corrupt_document_is_the_actors_zero(data):
    document = packed(flat())
    position = len(document) - data.draw(st.integers(1, 300) | st.integers(1, len(document)))
    damage = data.draw(st.binary(min_size=1, max_size=4))
    damaged = document[:position] + damage + document[position + len(damage) :]
    assert judge(bundled("sort-stock"), {"/home/user/Documents/stock.ods": damaged}).score == 0
