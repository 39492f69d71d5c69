"""Metrics for presentations. See docs/checks/slides.md."""

import io
from collections.abc import Iterator

from PIL import Image
from pydantic import PositiveInt

from humangap.protocol.validation import Strict
from scoring.formats import opendocument
from scoring.formats.actor_files import Unreadable
from scoring.formats.office.decks import Picture, Slide, slides
from scoring.formats.office.styles import Document
from scoring.formats.office.text import normalized
from scoring.metrics import documents
from scoring.metrics.base import MismatchAt, Verdict
from scoring.metrics.documents import TOLERANCE_CM, ExpectedDocument, show_box

MAX_DISTORTION = 0.05


class WantedPicture(Strict, frozen=True):
    slide: PositiveInt
    pixels: tuple[PositiveInt, PositiveInt]
    within: tuple[float, float, float, float]
    min_width: float = 1


class Deck(ExpectedDocument, frozen=True):
    pictures: list[WantedPicture] = []


def check_odp(saved: bytes, rules: Deck) -> Verdict:
    return documents.document_verdict(_mismatches(saved, rules))


def _mismatches(saved: bytes, rules: Deck) -> Iterator[MismatchAt]:
    wanted, found = slides(Document.wanted(rules.like)), slides(Document.saved(saved))
    titles = [[it.title for it in deck] for deck in (wanted, found)]
    if len(wanted) != len(found) or not all(map(rules.matches, *titles)):
        expected, seen = (" | ".join(it.text for it in each) for each in titles)
        yield "slides", expected, seen
        return
    for number, (one, other) in enumerate(zip(wanted, found, strict=True), 1):
        pictures = [it for it in rules.pictures if it.slide == number]
        in_images = _compare_images(pictures, other.pictures, saved)
        for where, expected, seen in (*_compare_text(one, other, rules), *in_images):
            yield f"slide {number}, {where}", expected, seen


def _compare_text(wanted: Slide, found: Slide, rules: Deck) -> Iterator[MismatchAt]:
    yield from documents.compare_paragraphs(wanted.paragraphs, found.paragraphs, rules)
    yield from documents.compare_traits(wanted.traits, found.traits)
    if normalized(wanted.notes) != normalized(found.notes):
        yield "notes", wanted.notes, found.notes


def _compare_images(
    wanted: list[WantedPicture], found: list[Picture], saved: bytes
) -> Iterator[MismatchAt]:
    if len(wanted) != len(found):
        yield "pictures", str(len(wanted)), str(len(found))
        return
    by_pixels = {_pixels(saved, it): it for it in found}
    for it in wanted:
        if it.pixels in by_pixels:
            yield from _compare_box(it, by_pixels[it.pixels].box)
        else:
            yield "picture's pixels", str(it.pixels), ", ".join(map(str, by_pixels))


def _compare_box(wanted: WantedPicture, box: tuple[float, ...]) -> Iterator[MismatchAt]:
    (x, y, width, height), (left, top, across, down) = box, wanted.within
    if max(left - x, top - y, x + width - left - across, y + height - top - down) > TOLERANCE_CM:
        yield "picture", f"within {show_box(wanted.within)}", show_box(box)
    if width < wanted.min_width - TOLERANCE_CM:
        yield "picture", f"at least {wanted.min_width:g} cm wide", show_box(box)
    if abs(height * wanted.pixels[0] / wanted.pixels[1] - width) > MAX_DISTORTION * width:
        yield "picture", "in its own proportions", show_box(box)


def _pixels(saved: bytes, picture: Picture) -> tuple[int, int]:
    try:
        content = opendocument.part(saved, picture.part)
        return Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]).size
    except (Unreadable, OSError, ValueError, Image.DecompressionBombError) as error:
        raise Unreadable("a picture in it is not an embedded PNG or JPEG") from error
