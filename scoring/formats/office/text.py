"""Extracts paragraphs from OpenDocument XML, with their structure and formatting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from scoring.formats.office.styles import Properties, Styles, local_name
from scoring.formats.opendocument import TEXT

Traits = dict[str, str]  # such as {"heading": "level 1", "bold": "two words"}
Run = tuple[str, Properties]

FORMATTING = {"bold", "italic", "underlined", "size", "colour", "alignment"}
_NOT_BODY_TEXT = {"annotation", "notes", "tracked-changes", "index-title", "title", "desc"}
_PLACEHOLDERS = {"s": " ", "line-break": " ", "tab": "\t", "note": "[note]", "image": "[picture]"}
_PLACEHOLDERS |= {"page-number": "[page]", "page-count": "[pages]"}
_ALIGNMENTS = {"center": "centred", "end": "right", "right": "right", "justify": "justified"}
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_EMPHASES = {
    "bold": "font-weight",
    "italic": "font-style",
    "underlined": "text-underline-style",
}


@dataclass(frozen=True)
class Paragraph:
    text: str
    traits: Traits = field(default_factory=dict)
    box: tuple[float, ...] = ()  # of its shape on a slide: x, y, width and height in cm


def paragraphs(
    element: Element, styles: Styles, inherited: Properties, role: Traits | None = None
) -> Iterator[Paragraph]:
    """The non-empty paragraphs, without comments, notes and tracked deletions."""
    role = role or {}
    for child in element:
        match local_name(child.tag):
            case "p" | "h":
                if (found := _paragraph(child, styles, inherited, role)).text:
                    yield found
            case "table":
                yield from _in_table(child, styles, inherited)
            case "table-of-content":
                entries = (it.text.rstrip("0123456789 ") for it in paragraphs(child, styles, {}))
                yield Paragraph("[table of contents]", {"entries": " | ".join(entries)})
            case "list":
                is_numbered = styles.is_numbered(child.get(f"{TEXT}style-name"))
                kind = "nested" if role.get("list") else "numbers" if is_numbered else "bullets"
                yield from paragraphs(child, styles, inherited, role | {"list": kind})
            case "list-header":
                yield from paragraphs(child, styles, inherited, role | {"list": ""})
            case name if name not in _NOT_BODY_TEXT:
                yield from paragraphs(child, styles, inherited, role)


def plain(element: Element, styles: Styles) -> str:
    return " ".join(it.text for it in paragraphs(element, styles, {}))


def normalized(text: str) -> str:
    """Without differences in case, quotes, dashes and spacing, which autocorrect can cause."""
    text = re.sub(r" (?=[.,;:]|\[note])", "", text.casefold().translate(_PLAIN_MARKS))
    return re.sub(r"([.,;:])\[note]", r"[note]\1", text).strip('". ')


def _in_table(table: Element, styles: Styles, inherited: Properties) -> Iterator[Paragraph]:
    groups = [*table.iterfind("{*}table-header-rows"), *table.iterfind("{*}table-rows"), table]
    rows = (row for group in groups for row in group.iterfind("{*}table-row"))
    for number, row in enumerate(rows, 1):
        found: list[Paragraph] = []
        for column, cell in enumerate(row, 1):
            found += paragraphs(cell, styles, inherited, {"cell": f"row {number}, column {column}"})
        yield from found or [Paragraph("[empty row]", {"cell": f"row {number}"})]


def _paragraph(element: Element, styles: Styles, inherited: Properties, role: Traits) -> Paragraph:
    own = inherited | styles.resolve("paragraph", element.get(f"{TEXT}style-name"))
    runs = list(_runs(element, styles, own))
    text = "".join(piece for piece, _ in runs)
    # A line of a header or footer is often placed by the tab stops in the middle and at the right.
    by_tabs = {1: "centred", 2: "right"}.get(len(text) - len(text.lstrip("\t")), "")
    alignment = _ALIGNMENTS.get(own.get("text-align", ""), by_tabs)
    traits = role | _formatting(runs) | {"alignment": alignment}
    if element.tag == f"{TEXT}h":
        traits["heading"] = f"level {element.get(f'{TEXT}outline-level', '1')}"
    return Paragraph(" ".join(text.split()), {key: it for key, it in traits.items() if it})


def _runs(element: Element, styles: Styles, properties: Properties) -> Iterator[Run]:
    yield element.text or "", properties
    for child in element:
        if (name := local_name(child.tag)) in _PLACEHOLDERS:
            yield _PLACEHOLDERS[name], {}
        elif name not in _NOT_BODY_TEXT:
            own = styles.resolve("text", child.get(f"{TEXT}style-name"))
            yield from _runs(child, styles, properties | own)
        yield child.tail or "", properties


def _formatting(runs: list[Run]) -> Traits:
    """Only that of letters and digits, since a selection often includes a space or a comma."""
    formatting = {}
    for trait, key in _EMPHASES.items():
        marked = (
            " " if properties.get(key, "none") in ("none", "normal") and text else text
            for text, properties in runs
        )
        formatting[trait] = " ".join(re.findall(r"\w+", "".join(marked)))
    lettered = [properties for text, properties in runs if properties and re.search(r"\w", text)]
    formatting["size"] = ", ".join(sorted({it.get("font-size", "") for it in lettered}))
    formatting["colour"] = ", ".join(sorted({it.get("color", "#000000") for it in lettered}))
    return formatting
