"""Metrics for a spreadsheet's charts, pivot tables and frozen rows. See docs/checks/sheets.md."""

import math
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats import opendocument
from scoring.formats.spreadsheets import parts
from scoring.formats.spreadsheets.cells import Place, Workbook
from scoring.metrics.base import MismatchAt, Verdict, equal
from scoring.metrics.sheets import Value, sheet_verdict, show_row, show_value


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
