"""The metric for the wiki's pages, as `dump-wiki` prints them. See docs/checks/wiki.md."""

import re
import tomllib
from collections.abc import Iterator
from itertools import zip_longest

from pydantic import BaseModel

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import Unreadable, parse_json
from scoring.metrics.base import MAX_QUOTED, Mismatch, Verdict, verdict_of

MAX_LENGTH = 2**20
PLAYGROUND = "playground:"

_ITEM = re.compile(r"^(?:  |\t)[ \t]*\*(.*)", re.MULTILINE)
_OWN_ADDRESS = re.compile(r"localhost:8800/[\w/.]*\?(?:id|media)=:?([\w:.-]+)")


class Page(BaseModel):
    text: str
    title: str
    links: list[str]

    @property
    def targets(self) -> list[str]:
        """The linked pages and uploads, including those that are linked by their full URL."""
        return [*self.links, *_OWN_ADDRESS.findall(self.text.replace("%3A", ":"))]


class Dump(BaseModel):
    pages: dict[str, Page]
    uploads: dict[str, list[str]]


class Additions(Strict, frozen=True, coerce_numbers_to_str=True):
    title: str | None = None
    has: list[str] = []
    lacks: list[str] = []
    links: list[str] = []
    files: list[str] = []
    bullets: list[str] = []


class Wiki(Strict, frozen=True):
    pages: str
    growing: dict[str, Additions] = {}

    @property
    def texts(self) -> dict[str, str]:
        return {page: history[-1]["text"] for page, history in tomllib.loads(self.pages).items()}


def check_wiki(found: str, rules: Wiki) -> Verdict:
    if len(found) > MAX_LENGTH:
        raise Unreadable(f"the wiki holds over {MAX_LENGTH >> 20} MB")
    dump = parse_json(Dump, found, "the wiki's pages could not be listed")
    return verdict_of(_mismatches(dump, rules), "The pages as asked", MAX_QUOTED)


def _mismatches(dump: Dump, rules: Wiki) -> Iterator[Mismatch]:
    pages = dump.pages
    texts = dict.fromkeys(rules.growing, "") | rules.texts
    for name, text in texts.items():
        if name not in pages:
            mismatches = [("a page", "no such page")]
        elif asked := rules.growing.get(name):
            page = pages[name]
            mismatches = [*_compare_words(page, text, asked), *_compare_links(page, dump, asked)]
        else:
            mismatches = [*_compare_lines(pages[name].text, text)]
        yield from ((f"{name}: {wanted}", f"{name}: {seen}") for wanted, seen in mismatches)
    for name in pages:
        if name not in texts and not name.startswith(PLAYGROUND):
            yield f"{name}: no such page", f"{name}: a new page"


def _compare_lines(text: str, wanted: str) -> Iterator[Mismatch]:
    """Reports only the first difference, since one lost line shifts all the others."""
    lines = (filter(None, map(str.strip, it.splitlines())) for it in (wanted, text))
    for line, seen in zip_longest(*lines, fillvalue="(the end)"):
        if _normalized(line) != _normalized(seen):
            yield line, seen
            return


def _compare_words(page: Page, earlier: str, rules: Additions) -> Iterator[Mismatch]:
    words = _words(page.text)
    unread = iter(words.split())
    for line in earlier.splitlines():
        if not all(word in unread for word in _words(line).split()):
            yield line.strip(), "that line is changed or lost"
            break
    if rules.title is not None and _words(rules.title) != _words(page.title):
        yield f"the heading {rules.title}", page.title or "no heading"
    yield from ((it, "that is missing") for it in rules.has if _words(it) not in words)
    yield from ((f"no {it}", it) for it in rules.lacks if _words(it) in words)
    bullets = [it.strip() for it in _ITEM.findall(page.text) if it.strip()]
    if rules.bullets and sorted(map(_words, bullets)) != sorted(map(_words, rules.bullets)):
        yield f"the bullets {', '.join(rules.bullets)}", ", ".join(bullets) or "no bullets"


def _compare_links(page: Page, dump: Dump, rules: Additions) -> Iterator[Mismatch]:
    targets = page.targets
    found = f"links to {', '.join(targets) or 'nothing'}"
    yield from ((f"a link to {it}", found) for it in rules.links if it not in targets)
    originals = [set(dump.uploads[it]) for it in dict.fromkeys(targets) if it in dump.uploads]
    is_complete = all(any(file in it for it in originals) for file in rules.files)
    if rules.files and not (is_complete and all(it & set(rules.files) for it in originals)):
        yield f"links to the uploads of just {', '.join(rules.files)}", found


def _normalized(line: str) -> str:
    """Without bold marks, case, spaces, and empty cells at the end of a table row."""
    text = "".join(line.replace("**", "").casefold().split())
    return text.rstrip("|") + "|" * text.endswith("|")


def _words(text: str) -> str:
    """The text's words, with a space at each end so that `in` matches whole words only."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
