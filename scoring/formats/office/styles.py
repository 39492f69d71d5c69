"""Loads an OpenDocument file's content and styles, and resolves inherited style properties."""

import re
from typing import Self
from xml.etree.ElementTree import Element

from scoring.formats import opendocument
from scoring.formats.actor_files import Unreadable, parse_xml
from scoring.formats.opendocument import OFFICE, STYLE, TEXT

Properties = dict[str, str]  # by an attribute's name, without its namespace

MAX_ELEMENTS = 50_000
MAX_ANCESTORS = 20
_CM_PER_UNIT = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72, "pc": 2.54 / 6}
_TEXT_PROPERTIES = {"font-weight", "font-style", "font-size", "color", "text-underline-style"}
_PAGE_PROPERTIES = {"visibility", "type", "subtype", "transition-type", "duration"}
_COMPARED = _TEXT_PROPERTIES | _PAGE_PROPERTIES | {"text-align", "fill", "fill-color"}


class Styles:
    """The styles that one XML part can use: the document's named ones, and its automatic ones."""

    def __init__(self, styles: Element, part: Element) -> None:
        self._own: dict[tuple[str, str | None], tuple[Properties, str | None]] = {}
        self._numbered: set[str | None] = set()
        named = styles.findall(f"{OFFICE}styles/*")
        for it in named + part.findall(f"{OFFICE}automatic-styles/*"):
            name, family = it.get(f"{STYLE}name"), it.get(f"{STYLE}family", "")
            self._own[family, name] = _properties(it), it.get(f"{STYLE}parent-style-name")
            if len(it) and it[0].tag == f"{TEXT}list-level-style-number":
                self._numbered.add(name)

    def default(self, family: str) -> Properties:
        return self._own.get((family, None), ({}, None))[0]

    def resolve(self, family: str, name: str | None) -> Properties:
        found: Properties = {}
        for _ in range(MAX_ANCESTORS):
            if name is None or (family, name) not in self._own:
                break
            own, name = self._own[family, name]
            found = own | found
        return found

    def is_numbered(self, list_style: str | None) -> bool:
        return list_style in self._numbered


class Document:
    def __init__(self, content: Element, styles: Element) -> None:
        if sum(1 for root in (content, styles) for _ in root.iter()) > MAX_ELEMENTS:
            raise Unreadable(f"it has more than {MAX_ELEMENTS} elements")
        if (body := content.find(f"{OFFICE}body/*")) is None:
            raise Unreadable("it has no body")
        self.body = body
        self.styles, self.master_styles = Styles(styles, content), Styles(styles, styles)
        self.masters = {it.get(f"{STYLE}name"): it for it in styles.iter(f"{STYLE}master-page")}

    @classmethod
    def saved(cls, packed: bytes) -> Self:
        names = "content.xml", "styles.xml"
        return cls(*(parse_xml(opendocument.part(packed, name)) for name in names))

    @classmethod
    def wanted(cls, flat: str) -> Self:
        """Parse the task's expected document. Its errors are the task's fault, not the actor's."""
        try:
            root = parse_xml(flat.encode())
            return cls(root, root)
        except Unreadable as problem:
            raise ValueError(f"like should be a flat OpenDocument file, but {problem}") from problem


def centimetres(length: str | None) -> float:
    if not (found := re.fullmatch(r"(-?\d{0,6}\.?\d{1,20})(cm|mm|in|pt|pc)", length or "0cm")):
        raise Unreadable(f"it has {str(length)[:20]!r} in place of a length")
    return float(found[1]) * _CM_PER_UNIT[found[2]]


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _properties(style: Element) -> Properties:
    pairs = ((local_name(key), value) for group in style for key, value in group.items())
    found = {key: value[:40] for key, value in pairs if key in _COMPARED}
    if style.find(f"*[@{STYLE}use-window-font-color='true']") is not None:
        found["color"] = "#000000"
    if master := style.get(f"{STYLE}master-page-name"):
        found["master"] = master
    return found
