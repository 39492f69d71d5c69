"""Reads CSV and xlsx files leniently, and writes CSV that is safe to open in a spreadsheet."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from humangap.common.errors import Refusal
from scoring.io import archives, names, textfiles

MAX_BYTES = 2**24
MAX_UNPACKED_BYTES = 2**27
MAX_ROWS, MAX_COLUMNS = 200_000, 500
HEADER_WITHIN_ROWS = 20
MAX_LISTED = 40
SEPARATORS = ",;\t|"
ENCODINGS = (*textfiles.UNICODE, textfiles.WESTERN)
# The ="…" or the apostrophe by which people keep a spreadsheet from changing a cell.
WRAPPED = r"""^="(.*)"$|^'(.*)$"""

DAMAGED = (*archives.DAMAGED, SyntaxError, LookupError, TypeError)

Grid = Iterator[list[str]]


class Row(NamedTuple):
    number: int
    cells: dict[str, str]  # by `normal_heading`


class Sheet(NamedTuple):
    headings: list[str]  # each a `normal_heading`
    rows: Iterator[tuple[int, list[str]]]  # numbered, with one raw cell for each heading
    written: list[str]  # the headings as the file spells them


class MissingHeadings(Refusal):
    """No row has the required headings. `found` is the row that comes closest."""

    def __init__(self, message: str, found: list[str]) -> None:
        super().__init__(message)
        self.found = found


def normal_heading(heading: str) -> str:
    return " ".join(re.sub("[_-]", " ", names.key(names.tidy(heading))).lower().split())


def read(content: bytes, name: object, *, required: Sequence[str]) -> list[Row]:
    if len(content) > MAX_BYTES:
        raise Refusal(f"{name} is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")
    headings, rows, _ = find(content, name, required=[(it,) for it in required])
    tidied = ((number, [*map(unwrapped, cells)]) for number, cells in rows)
    return [
        Row(number, dict(zip(headings, cells, strict=True)))
        for number, cells in tidied
        if any(cells) and list(map(normal_heading, cells)) != headings
    ]


def find(
    content: bytes, name: object, *, required: Sequence[tuple[str, ...]], max_rows: int = MAX_ROWS
) -> Sheet:
    """Find the table in an xlsx file, or in CSV with any common separator.

    Its header is the first row that has one heading from each group in `required`.
    """
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(f"{name} is in Excel's old format, or has a password. Save it as CSV.")
    is_workbook = content.startswith(b"PK\3\4")
    others: list[tuple[list[str], list[str]]] = []
    for grid in _sheets(content, name) if is_workbook else _csv_readers(content, name):
        with contextlib.suppress(csv.Error):  # as with the wrong separator
            for number, cells in enumerate(itertools.islice(grid, HEADER_WITHIN_ROWS), 1):
                headings = [normal_heading(cell) for cell in cells[: MAX_COLUMNS + 1]]
                if not (lacking := [it[0] for it in required if not {*it} & {*headings}]):
                    check_headings(headings, name)
                    most = min(max_rows, MAX_ROWS) if is_workbook else max_rows
                    return Sheet(headings, _rows(grid, len(headings), number, name, most), cells)
                words = [it for it in cells[:MAX_COLUMNS] if re.search(r"[^\W\d]", it)]
                others.append((lacking, words))
    nothing = [it[0] for it in required], list[str]()
    lacking, found = min(others, key=lambda it: (len(it[0]), -len(it[1])), default=nothing)
    raise MissingHeadings(
        f"{name} has no row of headings with {' and '.join(map(repr, lacking))}. "
        f"It has {listed(found) or 'none'}. Is it the right file?",
        found,
    )


def listed(words: Iterable[str], most: int = MAX_LISTED) -> str:
    every = [names.tidy(word[:60]) for word in words if word.strip()]
    return ", ".join(every[:most]) + f" and {len(every) - most:,} more" * (len(every) > most)


def write(rows: Sequence[Mapping[str, object]]) -> str:
    """As CSV, with text escaped so that no spreadsheet runs it as a formula."""
    output, headings = io.StringIO(), list(dict.fromkeys(name for row in rows for name in row))
    lines: Iterable[Iterable[object]] = [headings, *(map(row.get, headings) for row in rows)]
    csv.writer(output).writerows(map(_escape_formula, line) for line in lines)
    return output.getvalue()


def _escape_formula(value: object) -> object:
    is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if is_formula else value


def check_headings(headings: list[str], name: object) -> None:
    if len(headings) > MAX_COLUMNS:
        raise Refusal(f"{name} has over {MAX_COLUMNS} columns. Remove some.")
    if twice := next((each for each in headings if each and headings.count(each) > 1), None):
        raise Refusal(f"{name} has the column {twice!r} twice. Remove one.")


def _rows(
    grid: Grid, width: int, number: int, name: object, most: int
) -> Iterator[tuple[int, list[str]]]:
    try:
        for cells in grid:
            if (number := number + 1) > most:
                raise Refusal(f"{name} has over {most} rows. Split it.")
            if len(cells) > width and "".join(cells[width:]).strip():
                raise Refusal(
                    f"{name}, row {number}: it has more cells than headings. "
                    "Put quotes around text with a separator."
                )
            yield number, cells if len(cells) == width else (cells + [""] * width)[:width]
    except csv.Error as error:
        raise Refusal(
            f"{name}, after row {number}: a quote is not closed ({error}). Close it."
        ) from error


def unwrapped(cell: str) -> str:
    return re.sub(WRAPPED, lambda found: found[1] or found[2] or "", cell.strip()).strip()


def _csv_readers(content: bytes, name: object) -> Iterator[Grid]:
    content = textfiles.decode(content, name, ENCODINGS).rstrip("\x1a").encode()
    for separator in SEPARATORS:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")  # StringIO takes 4 bytes a letter
        yield csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _sheets(content: bytes, name: object) -> Iterator[Grid]:
    from openpyxl import load_workbook  # noqa: PLC0415  # it is slow to import

    try:
        # Packed anew, since openpyxl would believe the sizes that the file states.
        content = archives.packed(archives.unpacked(content, MAX_UNPACKED_BYTES))
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            rows = sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True)
            yield iter([_texts(row) for row in itertools.islice(rows, MAX_ROWS + 1)])
    except archives.TooLarge as error:
        raise Refusal(f"{name}: {error}. Split it.") from error
    except DAMAGED as error:
        raise Refusal(
            f"{name} is not an Excel workbook that can be read. Save it as CSV."
        ) from error


def _texts(row: Sequence[object]) -> list[str]:
    used = max((place for place, cell in enumerate(row, 1) if cell is not None), default=0)
    return ["" if cell is None else str(cell) for cell in row[:used]]
