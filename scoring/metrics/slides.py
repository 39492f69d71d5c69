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
from scoring.formats.office.text import loosely
from scoring.metrics import likeness
from scoring.metrics.base import Metric, Verdict
from scoring.metrics.likeness import TOLERANCE_CM, Difference, Likeness, show_box

MAX_DISTORTION = 0.05


class WantedPicture(Strict, frozen=True):
    slide: PositiveInt
    pixels: tuple[PositiveInt, PositiveInt]
    within: tuple[float, float, float, float]
    min_width: float = 1


class Deck(Likeness, frozen=True):
    pictures: list[WantedPicture] = []


def check_odp(saved: bytes, rules: Deck) -> Verdict:
    return likeness.verdict(_differences(saved, rules))


def _differences(saved: bytes, rules: Deck) -> Iterator[Difference]:
    wanted, found = slides(Document.wanted(rules.like)), slides(Document.saved(saved))
    titles = [[it.title for it in deck] for deck in (wanted, found)]
    if len(wanted) != len(found) or not all(map(rules.matches, *titles)):
        yield Difference("slides", *(" | ".join(it.text for it in each) for each in titles))
        return
    for number, (one, other) in enumerate(zip(wanted, found, strict=True), 1):
        pictures = [it for it in rules.pictures if it.slide == number]
        for it in (*_in_slide(one, other, rules), *_in_pictures(pictures, other.pictures, saved)):
            yield it._replace(where=f"slide {number}, {it.where}")


def _in_slide(wanted: Slide, found: Slide, rules: Deck) -> Iterator[Difference]:
    yield from likeness.in_paragraphs(wanted.paragraphs, found.paragraphs, rules)
    yield from likeness.in_traits(wanted.traits, found.traits)
    if loosely(wanted.notes) != loosely(found.notes):
        yield Difference("notes", wanted.notes, found.notes)


def _in_pictures(
    wanted: list[WantedPicture], found: list[Picture], saved: bytes
) -> Iterator[Difference]:
    if len(wanted) != len(found):
        yield Difference("pictures", str(len(wanted)), str(len(found)))
        return
    by_pixels = {_pixels(saved, it): it for it in found}
    for it in wanted:
        if it.pixels in by_pixels:
            yield from _in_place(it, by_pixels[it.pixels].box)
        else:
            yield Difference("picture's pixels", str(it.pixels), ", ".join(map(str, by_pixels)))


def _in_place(wanted: WantedPicture, box: tuple[float, ...]) -> Iterator[Difference]:
    (x, y, width, height), (left, top, across, down) = box, wanted.within
    if max(left - x, top - y, x + width - left - across, y + height - top - down) > TOLERANCE_CM:
        yield Difference("picture", f"within {show_box(wanted.within)}", show_box(box))
    if width < wanted.min_width - TOLERANCE_CM:
        yield Difference("picture", f"at least {wanted.min_width:g} cm wide", show_box(box))
    if abs(height * wanted.pixels[0] / wanted.pixels[1] - width) > MAX_DISTORTION * width:
        yield Difference("picture", "in its own proportions", show_box(box))


def _pixels(saved: bytes, picture: Picture) -> tuple[int, int]:
    try:
        content = opendocument.part(saved, picture.part)
        return Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]).size
    except (Unreadable, OSError, ValueError, Image.DecompressionBombError) as error:
        raise Unreadable("a picture in it is not an embedded PNG or JPEG") from error


METRICS = {"check_odp": Metric(check_odp, "file", Deck)}
