"""OpenDocument files: zips a task's flat XML file, and unzips what an actor saved."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from scoring.formats.actor_files import Unreadable, parse_xml
from scoring.io import archives

FLAT_SUFFIXES = {".fods": ".ods", ".fodt": ".odt", ".fodp": ".odp"}
MAX_CONTENT_BYTES = 2**25
MAX_SPACES = 100

_KINDS = {".fods": "spreadsheet", ".fodt": "text", ".fodp": "presentation"}
_NAMESPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, TABLE, TEXT, DRAW = map(_NAMESPACE, ("office", "table", "text", "drawing"))
STYLE, PRESENTATION, SVG = map(_NAMESPACE, ("style", "presentation", "svg-compatible"))
CHART, CONFIG = map(_NAMESPACE, ("chart", "config"))
LINK = "{http://www.w3.org/1999/xlink}href"
_MANIFEST = """<?xml version="1.0" encoding="UTF-8"?>
<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"
    manifest:version="1.3">
  <manifest:file-entry manifest:full-path="/" manifest:version="1.3" manifest:media-type="{}"/>
  <manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
  <manifest:file-entry manifest:full-path="styles.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""


def pack(flat: bytes, suffix: str) -> bytes:
    """Zip a flat file directly, since converting it with LibreOffice would take seconds."""
    media_type = f"application/vnd.oasis.opendocument.{_KINDS[suffix]}"
    styles = flat.partition(b"<office:body>")[0] + flat.rpartition(b"</office:body>")[2]
    parts = {"mimetype": media_type.encode(), "content.xml": flat, "styles.xml": styles}
    parts["META-INF/manifest.xml"] = _MANIFEST.format(media_type).encode()
    return archives.packed(parts)


def part(document: bytes, name: str) -> bytes:
    try:
        (content,) = archives.unpacked(document, MAX_CONTENT_BYTES, name).values()
    except archives.TooLarge as error:
        raise Unreadable(str(error)) from error
    except archives.DAMAGED as error:
        raise Unreadable("it is not an OpenDocument file") from error
    return content


def body(document: bytes) -> Element:
    if (found := parse_xml(part(document, "content.xml")).find(f"{OFFICE}body")) is None:
        raise Unreadable("it has no body")
    return found


def paragraphs(element: Element) -> list[str]:
    """The paragraphs and headings with text, without comments, notes and tracked deletions."""
    return [text for each in _paragraph_elements(element) if (text := _text(each).strip())]


def as_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Unreadable(f"it has {text[:20]!r} in place of a number")
    return number


def _is_annotation(element: Element) -> bool:
    return element.tag.endswith(("}annotation", "}notes", "}note", "}tracked-changes"))


def _paragraph_elements(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag in (f"{TEXT}p", f"{TEXT}h"):
            yield child
        elif not _is_annotation(child):
            yield from _paragraph_elements(child)


def _text(element: Element) -> str:
    if element.tag == f"{TEXT}s":
        return " " * int(min(max(as_number(element.get(f"{TEXT}c", "1")), 0), MAX_SPACES))
    if element.tag in (f"{TEXT}tab", f"{TEXT}line-break"):
        return "\t" if element.tag.endswith("tab") else "\n"
    inner = (("" if _is_annotation(each) else _text(each)) + (each.tail or "") for each in element)
    return (element.text or "") + "".join(inner)
