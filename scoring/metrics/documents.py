"""The metric for text documents, and what slides share with it. See docs/checks/documents.md."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats.office.styles import Document
from scoring.formats.office.text import FORMATTING, Paragraph, Traits, normalized, paragraphs, plain
from scoring.formats.opendocument import OFFICE, STYLE, TEXT
from scoring.metrics.base import MismatchAt, Verdict

TOLERANCE_CM = 0.2
MAX_DIFFERENCES = 3
MAX_SHOWN = 300


class ExpectedDocument(Strict, frozen=True):
    like: str = Field(min_length=1)
    loose: list[str] = []

    def is_loose(self, paragraph: Paragraph) -> bool:
        return any(it in paragraph.text for it in self.loose)

    def matches(self, wanted: Paragraph, found: Paragraph) -> bool:
        if self.is_loose(wanted):
            return normalized(wanted.text) == normalized(found.text)
        return wanted.text == found.text


def check_odt(saved: bytes, rules: ExpectedDocument) -> Verdict:
    wanted, found = Document.wanted(rules.like), Document.saved(saved)
    in_text = compare_paragraphs(_text(wanted), _text(found), rules)
    return document_verdict(chain(in_text, compare_traits(_extras(wanted), _extras(found))))


def _text(document: Document) -> list[Paragraph]:
    return list(paragraphs(document.body, document.styles, document.styles.default("paragraph")))


def _extras(document: Document) -> Traits:
    """What a document has outside its body text."""

    def texts(path: str) -> str:
        found = document.body.iterfind(path)
        return " | ".join(normalized(plain(it, document.styles)) for it in found)

    changes = len(document.body.findall(f".//{TEXT}changed-region"))
    return {
        "footnotes": texts(f".//{TEXT}note[@{TEXT}note-class='footnote']"),
        "comments": texts(f".//{OFFICE}annotation"),
        "tracked changes": str(changes or ""),
        "header": _header_or_footer(document, "header"),
        "footer": _header_or_footer(document, "footer"),
    }


def _header_or_footer(document: Document, kind: str) -> str:
    """Every variant of the header or footer that some page shows."""
    named = (it.get(f"{TEXT}style-name") for it in document.body.iter())
    used = {document.styles.resolve("paragraph", it).get("master", "Standard") for it in named}
    forms = set()
    for master in (it for name, it in document.masters.items() if name in used):
        for variant in ("", "-left", "-first"):
            margin = master.find(f"{{*}}{kind}{variant}")
            if margin is not None and margin.get(f"{STYLE}display") != "false":
                forms.add(" ".join(map(_aligned, paragraphs(margin, document.master_styles, {}))))
            elif not variant:
                forms.add("")
    return " | ".join(sorted(it or "none" for it in forms))


def _aligned(line: Paragraph) -> str:
    return f"{normalized(line.text)} ({line.traits.get('alignment', 'left')})"


def compare_paragraphs(
    wanted: list[Paragraph], found: list[Paragraph], rules: ExpectedDocument
) -> Iterator[MismatchAt]:
    """Stops at the first paragraph with different text, since later ones may be misaligned."""
    for one, other in zip_longest(wanted, found, fillvalue=Paragraph("")):
        if not rules.matches(one, other):
            yield one.traits.get("cell", "text"), one.text, other.text
            return
        is_loose = rules.is_loose(one)
        ignored = FORMATTING if is_loose else set()
        traits = ({k: v for k, v in it.traits.items() if k not in ignored} for it in (one, other))
        for where, expected, seen in compare_traits(*traits):
            yield f'"{one.text[:40]}", {where}', expected, seen
        apart = (abs(a - b) for a, b in zip(one.box, other.box, strict=False))
        if not is_loose and max(apart, default=0) > TOLERANCE_CM:
            yield f'"{one.text[:40]}", box', show_box(one.box), show_box(other.box)


def compare_traits(wanted: Traits, found: Traits) -> Iterator[MismatchAt]:
    for name in wanted | found:
        if wanted.get(name, "") != found.get(name, ""):
            yield name, wanted.get(name, ""), found.get(name, "")


def show_box(box: tuple[float, ...]) -> str:
    return "{:.1f}, {:.1f}, {:.1f} by {:.1f} cm".format(*box)


def document_verdict(mismatches: Iterator[MismatchAt]) -> Verdict:
    if not (first := list(islice(mismatches, MAX_DIFFERENCES))):
        return Verdict(1.0, "No difference", "No difference")
    wanted, found = (
        [f"{it[0]}: {it[side][:MAX_SHOWN] or 'none'}" for it in first] for side in (1, 2)
    )
    return Verdict(0.0, wanted, found)
