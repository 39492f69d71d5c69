"""Extracts each slide's text, pictures, notes and settings from a presentation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from scoring.formats.actor_files import Unreadable
from scoring.formats.office.styles import Document, Styles, centimetres, local_name
from scoring.formats.office.text import Paragraph, Traits, normalized, paragraphs, plain
from scoring.formats.opendocument import DRAW, LINK, PRESENTATION, SVG

MAX_SLIDES = 200


@dataclass(frozen=True)
class Picture:
    part: str
    box: tuple[float, ...]


@dataclass(frozen=True)
class Slide:
    paragraphs: list[Paragraph]  # the title first
    pictures: list[Picture]
    notes: str
    traits: Traits

    @property
    def title(self) -> Paragraph:
        return self.paragraphs[0] if self.paragraphs else Paragraph("[empty slide]")


def slides(document: Document) -> list[Slide]:
    if len(pages := document.body.findall(f"{DRAW}page")) > MAX_SLIDES:
        raise Unreadable(f"it has more than {MAX_SLIDES} slides")
    masters = {name: _master(it, document.master_styles) for name, it in document.masters.items()}
    return [
        _slide(page, document.styles, masters.get(page.get(f"{DRAW}master-page-name"), {}))
        for page in pages
    ]


def _master(master: Element, styles: Styles) -> Traits:
    own = (it for it in _shapes(master) if not it.get(f"{PRESENTATION}class"))
    texts = sorted(filter(None, (plain(it, styles) for it in own)))
    return {"text of the master": " | ".join(map(normalized, texts))} | _page_traits(master, styles)


def _slide(page: Element, styles: Styles, of_master: Traits) -> Slide:
    texts, pictures = [], []
    for shape in sorted(_shapes(page), key=_title_first):
        # A table is saved with a picture of itself.
        if len(shape) and shape[0].tag == f"{DRAW}image":
            pictures.append(Picture(shape[0].get(LINK, ""), _box(shape)))
        elif found := _paragraphs(shape, styles):
            texts.append(found)
    # Sorted by text, since neither the z-order nor the positions of shapes are stable.
    texts[1:] = sorted(texts[1:], key=lambda it: it[0].text.casefold())
    notes = page.iterfind(f"{PRESENTATION}notes/{DRAW}frame")
    return Slide(
        [paragraph for text in texts for paragraph in text],
        pictures,
        " ".join(filter(None, (plain(it, styles) for it in notes))),
        of_master | _page_traits(page, styles),
    )


def _shapes(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag in (f"{DRAW}g", f"{DRAW}a"):
            yield from _shapes(child)
        elif child.tag.startswith(DRAW) and child.get(f"{PRESENTATION}placeholder") != "true":
            yield child


def _title_first(shape: Element) -> tuple[bool, float]:
    return shape.get(f"{PRESENTATION}class") != "title", _box(shape)[1]


def _box(shape: Element) -> tuple[float, ...]:
    return tuple(centimetres(shape.get(f"{SVG}{it}")) for it in ("x", "y", "width", "height"))


def _paragraphs(shape: Element, styles: Styles) -> list[Paragraph]:
    if shape.find("{*}table") is not None:  # its size follows from its rows
        return list(paragraphs(shape, styles, styles.resolve("graphic", "standard")))
    inherited = styles.resolve("graphic", shape.get(f"{DRAW}style-name"))
    inherited |= styles.resolve("presentation", shape.get(f"{PRESENTATION}style-name"))
    found = list(paragraphs(shape, styles, inherited))
    if not found and shape.find(f"{DRAW}text-box") is None:
        found = [Paragraph(f"[{local_name(shape.tag)}]")]
    return [replace(it, box=_box(shape)) for it in found]


def _page_traits(page: Element, styles: Styles) -> Traits:
    found = styles.resolve("drawing-page", page.get(f"{DRAW}style-name"))
    traits = {}
    if found.get("visibility") == "hidden":
        traits["hidden"] = "yes"
    if "type" in found:
        # Impress stores "Cut" as a variant of "Wipe".
        is_cut = (found["type"], found.get("subtype")) == ("barWipe", "fadeOverColor")
        traits["transition"] = "cut" if is_cut else found["type"]
    if found.get("transition-type") == "automatic":
        traits["advances after"] = _seconds(found.get("duration", ""))
    if (fill := found.get("fill", "none")) != "none":
        colour = found.get("fill-color", "") if fill == "solid" else fill
        traits["background"] = "" if colour == "#ffffff" else colour
    return traits


def _seconds(duration: str) -> str:
    found = re.fullmatch(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?", duration)
    hours, minutes, seconds = map(float, found.groups("0") if found else "000")
    return f"{hours * 3600 + minutes * 60 + seconds:g} s"
