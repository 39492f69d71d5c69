"""Metrics for PDF files. See docs/checks/documents.md."""

import io
import unicodedata
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import Unreadable
from scoring.metrics.base import MAX_QUOTED, Verdict

MAX_BYTES = 2**23
MAX_PAGES = 100
MAX_DRAWING_BYTES = 2**21


class Pdf(Strict, frozen=True):
    pages: Annotated[list[list[str]], Field(min_length=1)] | None = None
    include: list[str] = []
    exclude: list[str] = []
    orientation: Literal["portrait", "landscape"] | None = None


class Page(NamedTuple):
    text: str
    orientation: str


def check_pdf(saved: bytes, rules: Pdf) -> Verdict:
    pages = _read(saved)
    if rules.pages and len(rules.pages) != len(pages):
        return Verdict(0.0, {"pages": len(rules.pages)}, {"pages": len(pages)})
    for number, page in enumerate(pages, 1):
        name, wanted = f"page {number}", rules.pages[number - 1] if rules.pages else []
        if missing := [it for it in wanted if _normalized(it) not in _normalized(page.text)]:
            return Verdict(0.0, {name: missing}, {name: page.text[:MAX_QUOTED]})
        if rules.orientation not in (None, page.orientation):
            return Verdict(0.0, {name: rules.orientation}, {name: page.orientation})
    text = _normalized("".join(page.text for page in pages))
    if missing := [it for it in rules.include if _normalized(it) not in text]:
        return Verdict(0.0, {"with": missing}, {"without": missing})
    if unwanted := [it for it in rules.exclude if _normalized(it) in text]:
        return Verdict(0.0, {"without": unwanted}, {"with": unwanted})
    return Verdict(1.0, "No difference", "No difference")


def _normalized(text: str) -> str:
    """Without spaces, which a PDF does not store, and with ligatures such as "fi" expanded."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _read(saved: bytes) -> list[Page]:
    import pypdf  # noqa: PLC0415 (slow to import)

    if len(saved) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES >> 20} MB")
    # pypdf lets built-in errors through when an object is not of the type that it expects.
    malformed = ArithmeticError, AssertionError, AttributeError, LookupError, RuntimeError
    malformed_too = TypeError, ValueError, pypdf.errors.PyPdfError, pypdf.errors.DependencyError
    try:
        pages = pypdf.PdfReader(io.BytesIO(saved)).pages
        if not 0 < len(pages) <= MAX_PAGES:
            raise Unreadable(f"it should have from 1 to {MAX_PAGES} pages")
        found, drawn = [], 0
        for page in pages:
            content = page.get_contents()
            drawn += 0 if content is None else len(content.get_data())
            if drawn > MAX_DRAWING_BYTES:
                raise Unreadable("its pages hold too much")
            is_wide = (page.mediabox.width > page.mediabox.height) != bool(page.rotation % 180)
            text = " ".join(page.extract_text().split())
            found.append(Page(text, "landscape" if is_wide else "portrait"))
    except (*malformed, *malformed_too) as error:
        raise Unreadable("it is not a readable PDF file") from error
    return found
