"""How a saved document or presentation differs from the wanted one."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats.office.text import LOOK, Paragraph, Traits, loosely
from scoring.metrics.base import Verdict

TOLERANCE_CM = 0.2
MAX_DIFFERENCES = 3
MAX_SHOWN = 300


class Difference(NamedTuple):
    where: str
    wanted: str
    found: str


class Likeness(Strict, frozen=True):
    like: str = Field(min_length=1)
    loose: list[str] = []

    def is_loose(self, paragraph: Paragraph) -> bool:
        return any(it in paragraph.text for it in self.loose)

    def matches(self, wanted: Paragraph, found: Paragraph) -> bool:
        if self.is_loose(wanted):
            return loosely(wanted.text) == loosely(found.text)
        return wanted.text == found.text


def in_paragraphs(
    wanted: list[Paragraph], found: list[Paragraph], rules: Likeness
) -> Iterator[Difference]:
    """It stops at the first other text, after which the two may be out of step."""
    for one, other in zip_longest(wanted, found, fillvalue=Paragraph("")):
        if not rules.matches(one, other):
            yield Difference(one.traits.get("cell", "text"), one.text, other.text)
            return
        is_loose = rules.is_loose(one)
        traits = (_without(it.traits, LOOK if is_loose else set()) for it in (one, other))
        for it in in_traits(*traits):
            yield it._replace(where=f'"{one.text[:40]}", {it.where}')
        apart = (abs(a - b) for a, b in zip(one.box, other.box, strict=False))
        if not is_loose and max(apart, default=0) > TOLERANCE_CM:
            yield Difference(f'"{one.text[:40]}", box', show_box(one.box), show_box(other.box))


def in_traits(wanted: Traits, found: Traits) -> Iterator[Difference]:
    for name in wanted | found:
        if wanted.get(name, "") != found.get(name, ""):
            yield Difference(name, wanted.get(name, ""), found.get(name, ""))


def show_box(box: tuple[float, ...]) -> str:
    return "{:.1f}, {:.1f}, {:.1f} by {:.1f} cm".format(*box)


def verdict(differences: Iterator[Difference]) -> Verdict:
    if not (first := list(islice(differences, MAX_DIFFERENCES))):
        return Verdict(1.0, "No difference", "No difference")
    wanted, found = (
        [f"{it.where}: {it[side][:MAX_SHOWN] or 'none'}" for it in first] for side in (1, 2)
    )
    return Verdict(0.0, wanted, found)


def _without(traits: Traits, names: set[str]) -> Traits:
    return {name: it for name, it in traits.items() if name not in names}
