"""Metrics for spreadsheets, texts and slides in LibreOffice's own formats."""

import math
from typing import Annotated

from pydantic import Field

from scoring import opendocument
from scoring.metrics.base import Verdict, equal
from scoring.validation import Strict

Address = Annotated[str, Field(pattern=r"^[A-Z]{1,3}[1-9][0-9]{0,6}$")]


class Cells(Strict, frozen=True):
    sheet: int = Field(default=0, ge=0)
    cells: dict[Address, float | str] = Field(min_length=1)
    formulas: dict[Address, list[Address]] = {}


class Paragraphs(Strict, frozen=True):
    paragraphs: list[str]


class Slides(Strict, frozen=True):
    slides: list[list[str]]


def check_ods_cells(document: bytes, rules: Cells) -> Verdict:
    """Each cell has its value, and each of `formulas` is computed from the cells listed for it."""
    body = opendocument.body(document)
    expected: dict[str, object] = {}
    found: dict[str, object] = {}
    for address, wanted in rules.cells.items():
        value = opendocument.cell(body, rules.sheet, address).value
        if isinstance(value, float) and isinstance(wanted, float) and math.isclose(value, wanted):
            value = wanted
        expected[address], found[address] = _plain(wanted), _plain(value)
    for address, inputs in rules.formulas.items():
        formula = opendocument.cell(body, rules.sheet, address).formula or ""
        label = f"{address} is computed from"
        expected[label] = inputs
        found[label] = [each for each in inputs if opendocument.refers_to(formula, each)]
    return equal(expected, found)


def check_odt_paragraphs(document: bytes, rules: Paragraphs) -> Verdict:
    return equal(rules.paragraphs, opendocument.paragraphs(opendocument.body(document)))


def check_odp_slides(document: bytes, rules: Slides) -> Verdict:
    return equal(rules.slides, opendocument.slides(opendocument.body(document)))


def _plain(value: str | float) -> str | float:
    return int(value) if isinstance(value, float) and value.is_integer() else value
