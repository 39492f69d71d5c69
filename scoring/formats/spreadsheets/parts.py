"""Reads a spreadsheet's charts, pivot tables and frozen rows."""

from dataclasses import dataclass
from itertools import islice
from xml.etree.ElementTree import Element

from scoring.formats.actor_files import Unreadable, parse_xml
from scoring.formats.opendocument import CHART, CONFIG, DRAW, LINK, TABLE, paragraphs, part
from scoring.formats.spreadsheets.cells import Place, Workbook
from scoring.formats.spreadsheets.references import Area, area

MAX_OBJECTS = 5
MAX_SERIES = 20

_FROZEN = "2"  # a mere split of the window is 1

Values = list[str | float]


@dataclass(frozen=True)
class Chart:
    kind: str
    title: str
    categories: Values
    series: list[Values]


def charts(document: bytes, book: Workbook) -> list[Chart]:
    links = [it.get(LINK, "") for it in book.root.iter(f"{DRAW}object")]
    if len(links) > MAX_OBJECTS:
        raise Unreadable(f"it has more than {MAX_OBJECTS} charts and other objects")
    roots = (parse_xml(part(document, f"{it.removeprefix('./')}/content.xml")) for it in links)
    found = (root.find(f".//{CHART}chart") for root in roots)
    return [_chart(it, book) for it in found if it is not None]


def pivot_areas(book: Workbook) -> list[Area]:
    tables = islice(book.root.iter(f"{TABLE}data-pilot-table"), MAX_OBJECTS)
    return [area(it.get(f"{TABLE}target-range-address", ""), "") for it in tables]


def pivot_tables(book: Workbook) -> list[dict[Place, str | float]]:
    """The filled cells of each pivot table."""
    areas = pivot_areas(book)
    return [{at: cell.value for at, cell in book.cells.items() if at in it} for it in areas]


def frozen_rows(document: bytes, sheet: str) -> str:
    entries = parse_xml(part(document, "settings.xml")).iter(f"{CONFIG}config-item-map-entry")
    view = next((it for it in entries if it.get(f"{CONFIG}name") == sheet), Element("none"))
    items = {it.get(f"{CONFIG}name"): it.text or "" for it in view}
    is_frozen = items.get("VerticalSplitMode") == _FROZEN
    return items.get("VerticalSplitPosition", "0") if is_frozen else "0"


def _chart(chart: Element, book: Workbook) -> Chart:
    def values(element: Element | None, attribute: str) -> Values:
        cells = area("" if element is None else element.get(attribute, ""), "")
        return [cell.value for at, cell in book.cells.items() if at in cells]

    title = chart.find(f"{CHART}title")
    series = islice(chart.iter(f"{CHART}series"), MAX_SERIES)
    return Chart(
        kind=chart.get(f"{CHART}class", "").removeprefix("chart:"),
        title="" if title is None else " ".join(paragraphs(title)),
        categories=values(chart.find(f".//{CHART}categories"), f"{TABLE}cell-range-address"),
        series=[values(it, f"{CHART}values-cell-range-address") for it in series],
    )
