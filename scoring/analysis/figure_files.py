"""Reads published success rates from a table with a row for each system, or for each figure."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from humangap.common.errors import Refusal
from scoring.analysis.outcomes import OVERALL
from scoring.io import names, tables
from scoring.tasks.catalog import CATEGORY_NAMES, GROUPS

MAX_FIGURES, MAX_TEXT = 20_000, 300
LONG, WIDE = ("system", "category", "success percent"), ("model", "success rate")
# The category that each normalized heading stands for.
COLUMNS = {tables.normal_heading(name): name for name in CATEGORY_NAMES} | {"success rate": OVERALL}
COLUMNS |= {name.lower(): name for name in GROUPS if name != "OS"}
EXTRAS = {
    "additional a11y tree used": "with the tree",
    "additional coding based action": "with code",
    "multiple rollout": "several tries",
}
_NUMBER = r"\s*(\d{1,6}(?:[.,]\d+)?)\s*"


class Figure(BaseModel):
    system: str
    input: str
    max_steps: int | None
    category: str
    published: float
    source: str


def read(content: bytes, name: str) -> tuple[list[Figure], list[str]]:
    """The figures, and the cells that were skipped because they hold no rate."""
    figures, skipped = [], []
    for row, category, cell in _cells(content, name):
        cells = row.cells
        if not (system := names.tidy(cells.get("system") or cells.get("model", ""))):
            raise Refusal(f"{name}, row {row.number}: it names no system. Fill that in.")
        if (rate := _rate(cell)) is None:
            skipped.append(f"row {row.number}, {category}, {cell[:20]!r}")
            continue
        steps = re.fullmatch(r"(\d{1,6})(\.0)?", cells.get("max steps", ""))
        extras = [said for key, said in EXTRAS.items() if cells.get(key, "").lower() == "yes"]
        paper = [cells.get(key, "") for key in ("paperauthors", "paperlink")]
        figure = Figure(
            system=system[:MAX_TEXT],
            input=(names.tidy(cells.get("input mode", "")) or ", ".join(extras))[:MAX_TEXT],
            max_steps=int(steps[1]) if steps else None,
            category=category[:MAX_TEXT],
            published=rate,
            source=(cells.get("source") or "; ".join(filter(None, [name, *paper])))[:MAX_TEXT],
        )
        figures.append(figure)
    if not 0 < len(figures) <= MAX_FIGURES:
        raise Refusal(f"{name} must have from 1 to {MAX_FIGURES} rates, such as 72.4 or 17/46.")
    if len(figures) > 1 and 0 < max(figure.published for figure in figures) <= 0.01:
        raise Refusal(f"{name} has no rate above 1. Write percentages, such as 72.4.")
    return figures, skipped


def _cells(content: bytes, name: str) -> Iterator[tuple[tables.Row, str, str]]:
    try:
        tables.find(content, name, required=[(it,) for it in WIDE])
    except Refusal:
        for row in tables.read(content, name, required=LONG):
            category = names.tidy(row.cells["category"])
            category = COLUMNS.get(tables.normal_heading(category), category)
            yield row, category, row.cells["success percent"]
        return
    for row in tables.read(content, name, required=WIDE):
        yield from ((row, it, row.cells[key]) for key, it in COLUMNS.items() if row.cells.get(key))


def _rate(cell: str) -> float | None:
    if not (found := re.fullmatch(rf"{_NUMBER}(?:%|/{_NUMBER})?", cell)):
        return None
    part, whole = (float(it.replace(",", ".")) for it in (found[1], found[2] or "100"))
    return part / whole if part <= whole > 0 else None
