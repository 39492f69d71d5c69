"""Reads a spreadsheet's cells into a mapping by sheet, row and column."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scoring.formats.actor_files import Unreadable
from scoring.formats.opendocument import OFFICE, TABLE, as_number, paragraphs

MAX_CELLS = 100_000


class Place(NamedTuple):
    """Rows and columns count from 1."""

    sheet: str
    row: int
    column: int

    @property
    def address(self) -> str:
        letters, rest = "", self.column
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(65 + letter) + letters
        return f"{letters}{self.row}"


@dataclass(frozen=True)
class Cell:
    value: str | float = ""
    shown: str = ""
    formula: str = ""


EMPTY = Cell()


class Workbook:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.sheets: list[str] = []
        self.cells: dict[Place, Cell] = {}
        self._cells_left = MAX_CELLS
        for table in root.iterfind(f".//{OFFICE}spreadsheet/{TABLE}table"):
            self.sheets.append(table.get(f"{TABLE}name", ""))
            self._read(table, self.sheets[-1])

    def __getitem__(self, place: Place) -> Cell:
        return self.cells.get(place, EMPTY)

    def _read(self, table: Element, sheet: str) -> None:
        arrays = []
        for row, rows in _runs(table.iter(f"{TABLE}table-row"), "rows"):
            for element, columns in _runs(row, "columns"):
                if (cell := _cell(element)) == EMPTY:
                    continue
                self.cells |= dict.fromkeys(self._places(sheet, rows, columns), cell)
                if f"{TABLE}number-matrix-rows-spanned" in element.attrib:
                    down = _span(element, "matrix-rows-spanned", rows.start)
                    across = _span(element, "matrix-columns-spanned", columns.start)
                    arrays += [(place, cell.formula) for place in self._places(sheet, down, across)]
        # An array formula is stored only in the first of the cells that it fills.
        self.cells |= {place: replace(self[place], formula=formula) for place, formula in arrays}

    def _places(self, sheet: str, rows: range, columns: range) -> list[Place]:
        self._cells_left -= len(rows) * len(columns)
        if self._cells_left < 0:
            raise Unreadable(f"it has more than {MAX_CELLS:,} filled cells")
        return [Place(sheet, *position) for position in product(rows, columns)]


def _runs(elements: Iterable[Element], kind: str) -> Iterator[tuple[Element, range]]:
    """Equal rows or cells are stored once, and a run of them can be a million long."""
    start = 1
    for element in elements:
        run = _span(element, f"{kind}-repeated", start)
        yield element, run
        start = run.stop


def _span(element: Element, count: str, start: int) -> range:
    length = as_number(element.get(f"{TABLE}number-{count}", "1"))
    return range(start, start + int(min(max(length, 1), 2**24)))


def _cell(element: Element) -> Cell:
    # A chart or picture that is anchored to a cell stands inside it, and is not its text.
    own = Element("cell")
    own.extend(child for child in element if child.tag.endswith("}p"))
    shown = "\n".join(paragraphs(own))
    formula = element.get(f"{TABLE}formula", "")
    if (number := element.get(f"{OFFICE}value")) is not None:
        return Cell(as_number(number), shown, formula)
    day = element.get(f"{OFFICE}date-value", "").removesuffix("T00:00:00")
    return Cell(day or shown, shown, formula)
