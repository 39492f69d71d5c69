"""Metrics for spreadsheets' cells, charts and pivot tables. See docs/checks/sheets.md."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, zip_longest
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from humangap.protocol.validation import Strict
from scoring.formats import opendocument
from scoring.formats.actor_files import Unreadable, parse_xml
from scoring.formats.spreadsheets import parts
from scoring.formats.spreadsheets.cells import Cell, Place, Workbook
from scoring.formats.spreadsheets.references import Dependencies, area, place
from scoring.metrics.base import MAX_SHOWN_MISMATCHES, MismatchAt, Verdict, equal

MAX_IN_LINE = 100
MAX_CSV = 2**20
_CELL = "[A-Z]{1,3}[1-9][0-9]{0,6}"
Address = Annotated[str, Field(pattern=rf"^(\w+\.|'[^']+'\.)?{_CELL}$")]
Range = Annotated[str, Field(pattern=rf"^(\w+\.|'[^']+'\.)?{_CELL}(:{_CELL})?$")]
Value = float | str


class Rows(Strict, frozen=True):
    rows: list[list[Value]] = []
    any_order: bool = False
    ignore_case: bool = False
    tolerance: float = Field(default=1e-9, ge=0)

    def agree(self, wanted: Value, found: Value) -> bool:
        if isinstance(wanted, float) and isinstance(found, float):
            return math.isclose(wanted, found, abs_tol=self.tolerance)
        if self.ignore_case and isinstance(wanted, str) and isinstance(found, str):
            return wanted.casefold() == found.casefold()
        return wanted == found

    def same(self, wanted: Sequence[Value], found: Sequence[Value]) -> bool:
        return all(self.agree(*pair) for pair in zip_longest(wanted, found, fillvalue=""))


class Cells(Rows, frozen=True):
    sheet: str | None = None
    cells: dict[Address, Value] = {}
    shown: dict[Address, str] = {}
    formulas: dict[Address, list[Range]] = {}
    first_row: int = Field(default=2, ge=1)
    original: str | None = None
    free: list[Range] = []

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.cells or self.shown or self.formulas or self.rows or self.original):
            raise ValueError("this check could never fail. Give cells, rows or original.")
        return self

    @cached_property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def rows_cover(self, at: Place, sheet: str) -> bool:
        return at.sheet == sheet and at.row >= self.first_row and at.column <= self.width


class Csv(Rows, frozen=True):
    headings: list[str] = Field(min_length=1)
    delimiter: Literal[",", ";", "\t"] = ","


class Chart(Strict, frozen=True):
    kind: Literal["bar", "line", "circle", "area", "scatter"]
    title: str | None = None
    categories: list[Value]
    series: list[list[float]] = Field(min_length=1)


class Pivot(Strict, frozen=True):
    values: dict[str, dict[str, float]] = Field(min_length=1)


class Frozen(Strict, frozen=True):
    sheet: str | None = None
    rows: int = Field(ge=0)


def check_ods_cells(document: bytes, rules: Cells) -> Verdict:
    book = Workbook(opendocument.body(document))
    original = Workbook(parse_xml(rules.original.encode())) if rules.original else book
    sheet = rules.sheet or next(iter(original.sheets), "")
    if lost := sorted({sheet, *original.sheets} - {*book.sheets}):
        return sheet_verdict([("Sheets", lost[0], ", ".join(book.sheets)[:200])], {})
    mismatches = (
        *_wrong_cells(book, sheet, rules),
        *_wrong_formulas(book, sheet, rules),
        *_wrong_rows(_rows(book, sheet, rules), rules),
        *_unwanted_changes(book, original, sheet, rules),
    )
    asked = {address: show_value(value) for address, value in (rules.cells | rules.shown).items()}
    return sheet_verdict(mismatches, asked or {"Cells": "as asked"})


def check_csv_rows(text: str, rules: Csv) -> Verdict:
    if len(text) > MAX_CSV:
        raise Unreadable(f"it is larger than {MAX_CSV >> 20} MB")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=rules.delimiter)
    try:
        rows = {n: [_field(it.strip()) for it in row] for n, row in enumerate(reader, 1)}
    except csv.Error as error:
        raise Unreadable("it is not a CSV file") from error
    filled = {n: row for n, row in rows.items() if any(it != "" for it in row)}
    headings = filled.pop(min(filled, default=0), [])
    if not rules.same([*map(_field, rules.headings)], headings):
        return sheet_verdict([("Headings", show_row(rules.headings), show_row(headings))], {})
    return sheet_verdict(_wrong_rows(filled, rules), {"Rows": "as asked"})


def sheet_verdict(mismatches: Iterable[MismatchAt], asked: dict[str, str]) -> Verdict:
    """Shows the first mismatches or, if there are none, the first items of `asked`."""
    if first := list(islice(mismatches, MAX_SHOWN_MISMATCHES)):
        return Verdict(0.0, {it[0]: it[1] for it in first}, {it[0]: it[2] for it in first})
    brief = dict(islice(asked.items(), MAX_SHOWN_MISMATCHES))
    return Verdict(1.0, brief, brief)


def _wrong_cells(book: Workbook, sheet: str, rules: Cells) -> Iterator[MismatchAt]:
    for address, wanted in rules.cells.items():
        if not rules.agree(wanted, found := book[place(address, sheet)].value):
            yield _mismatch(address, wanted, found)
    for address, wanted in rules.shown.items():
        if (found := book[place(address, sheet)].shown) != wanted:
            yield f"{address} shows", wanted, show_value(found)


def _wrong_formulas(book: Workbook, sheet: str, rules: Cells) -> Iterator[MismatchAt]:
    dependencies = Dependencies(book)
    for address, inputs in rules.formulas.items():
        read = dependencies.of(at := place(address, sheet))
        needed = (cell for each in inputs for cell in area(each, sheet))
        if not (book[at].formula and all(any(it in each for each in read) for it in needed)):
            wanted = f"one that uses {', '.join(inputs)}" if inputs else "any"
            yield f"{address}'s formula", wanted, _show_formula(book[at].formula) or "none"


def _rows(book: Workbook, sheet: str, rules: Cells) -> dict[int, list[Value]]:
    found: dict[int, list[Value]] = defaultdict(lambda: [""] * rules.width)
    pivots = parts.pivot_areas(book)
    for at, cell in book.cells.items():
        if rules.rows_cover(at, sheet) and cell.value != "" and not any(at in it for it in pivots):
            found[at.row][at.column - 1] = cell.value
    return found


def _wrong_rows(found: dict[int, list[Value]], rules: Rows) -> Iterator[MismatchAt]:
    missing = list(rules.rows)
    for number, row in found.items():
        candidates = missing if rules.any_order else missing[:1]
        if match := next((it for it in candidates if rules.same(it, row)), None):
            missing.remove(match)
        elif rules.any_order or not missing:
            yield f"Row {number}", "no such row", show_row(row)
        else:
            yield f"Row {number}", show_row(missing.pop(0)), show_row(row)
    for row in missing:
        yield f"The row {show_row(row)}", "there", "missing"


def _unwanted_changes(
    book: Workbook, original: Workbook, sheet: str, rules: Cells
) -> Iterator[MismatchAt]:
    """Only filled cells must stay as they were: the actor may use empty ones as scratch space."""
    free = [area(each, sheet) for each in (*rules.free, *rules.cells, *rules.formulas)]
    for at, before in original.cells.items() if rules.original else ():
        if rules.rows_cover(at, sheet) or any(at in each for each in free):
            continue
        if not _is_unchanged(before, book[at]):
            name = at.address if at.sheet == sheet else f"{at.sheet}.{at.address}"
            was, now = (_show_formula(it.formula) or it.value for it in (before, book[at]))
            yield _mismatch(f"{name}, left as it was", was, now)


def _is_unchanged(before: Cell, after: Cell) -> bool:
    if before.formula:
        was, now = (_show_formula(it.formula).replace("$", "") for it in (before, after))
        return was == now
    if isinstance(before.value, float) and isinstance(after.value, float):
        return math.isclose(before.value, after.value)
    return before.value == after.value


def _field(text: str) -> Value:
    return float(text) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text) else text


def _mismatch(name: str, wanted: Value, found: Value) -> MismatchAt:
    is_text = isinstance(wanted, float) and isinstance(found, str) and found
    return name, show_value(wanted), ("the text " if is_text else "") + show_value(found)


def _show_formula(formula: str) -> str:
    """Much as Calc's formula bar shows it."""
    text = formula[:200].removeprefix("of:").replace("[.", "").replace(":.", ":")
    return text.translate(str.maketrans("", "", "[] "))


def show_row(row: Sequence[Value]) -> str:
    return " | ".join(map(show_value, row[:MAX_IN_LINE]))


def show_value(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else value[:200] or "(empty)"


def check_ods_chart(document: bytes, rules: Chart) -> Verdict:
    charts = parts.charts(document, Workbook(opendocument.body(document)))
    if len(charts) != 1:
        return equal({"Charts": 1}, {"Charts": len(charts)})
    (chart,) = charts
    aspects: list[MismatchAt] = [
        ("Kind", rules.kind, show_value(chart.kind)),
        ("Categories", show_row(rules.categories), show_row(chart.categories)),
        ("Series", sorted(map(show_row, rules.series)), sorted(map(show_row, chart.series))),
    ]
    if rules.title is not None:
        aspects.append(("Title", show_value(rules.title), show_value(chart.title)))
    return sheet_verdict((it for it in aspects if it[1] != it[2]), {"Chart": "as asked"})


def check_ods_pivot(document: bytes, rules: Pivot) -> Verdict:
    tables = parts.pivot_tables(Workbook(opendocument.body(document)))
    none: list[MismatchAt] = [("Pivot table", "one", "none")]
    mismatches = min(([*_wrong_figures(it, rules)] for it in tables), key=len, default=none)
    return sheet_verdict(mismatches, {"Pivot table": "as asked"})


def check_ods_frozen(document: bytes, rules: Frozen) -> Verdict:
    sheet = rules.sheet or next(iter(Workbook(opendocument.body(document)).sheets), "")
    found = show_value(parts.frozen_rows(document, sheet))
    return equal({"Frozen rows": str(rules.rows)}, {"Frozen rows": found})


def _wrong_figures(table: dict[Place, Value], rules: Pivot) -> Iterator[MismatchAt]:
    labels = {value: at for at, value in table.items()}
    for row, figures in rules.values.items():
        for column, wanted in figures.items():
            left, top = labels.get(row), labels.get(column)
            if not (left and top and top.row < left.row and left.column < top.column):
                yield f"{row}, {column}", show_value(wanted), "no such row and column"
                continue
            found = table.get(left._replace(column=top.column), "")
            if isinstance(found, str) or not math.isclose(found, wanted):
                yield f"{row}, {column}", show_value(wanted), show_value(found)
