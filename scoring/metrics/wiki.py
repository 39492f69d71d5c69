"""The wiki's pages, as `dump-wiki` prints them. See docs/checks/wiki.md."""

import re
import tomllib
from collections.abc import Iterator
from itertools import islice, zip_longest

from pydantic import BaseModel, ValidationError

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import Unreadable
from scoring.metrics.base import MAX_QUOTED, MAX_SHOWN_MISMATCHES, Metric, Verdict

MAX_LENGTH = 2**20
PLAYGROUND = "playground:"

_ITEM = re.compile(r"^(?:  |\t)[ \t]*\*(.*)", re.MULTILINE)
_OWN_ADDRESS = re.compile(r"localhost:8800/[\w/.]*\?(?:id|media)=:?([\w:.-]+)")

Slip = tuple[str, str]  # expected, found


class Page(BaseModel):
    text: str
    title: str
    links: list[str]

    @property
    def targets(self) -> list[str]:
        """With those that are linked by their whole address."""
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
    slips = list(islice(_slips(_read(found), rules), MAX_SHOWN_MISMATCHES))
    if not slips:
        return Verdict(1.0, "The pages as asked", "The pages as asked")
    wanted, seen = ([it[:MAX_QUOTED] for it in side] for side in zip(*slips, strict=True))
    return Verdict(0.0, wanted, seen)


def _read(dump: str) -> Dump:
    if len(dump) > MAX_LENGTH:
        raise Unreadable(f"the wiki holds over {MAX_LENGTH >> 20} MB")
    try:
        return Dump.model_validate_json(dump)
    except ValidationError as error:
        raise Unreadable("the wiki's pages could not be listed") from error


def _slips(dump: Dump, rules: Wiki) -> Iterator[Slip]:
    pages = dump.pages
    texts = dict.fromkeys(rules.growing, "") | rules.texts
    for name, text in texts.items():
        if name not in pages:
            slips = [("a page", "no such page")]
        elif asked := rules.growing.get(name):
            slips = [*_in_words(pages[name], text, asked), *_in_links(pages[name], dump, asked)]
        else:
            slips = [*_in_lines(pages[name].text, text)]
        yield from ((f"{name}: {wanted}", f"{name}: {seen}") for wanted, seen in slips)
    for name in pages:
        if name not in texts and not name.startswith(PLAYGROUND):
            yield f"{name}: no such page", f"{name}: a new page"


def _in_lines(text: str, wanted: str) -> Iterator[Slip]:
    """Only the first difference, since one lost line shifts all the others."""
    lines = (filter(None, map(str.strip, it.splitlines())) for it in (wanted, text))
    for line, seen in zip_longest(*lines, fillvalue="(the end)"):
        if _squeezed(line) != _squeezed(seen):
            yield line, seen
            return


def _in_words(page: Page, earlier: str, rules: Additions) -> Iterator[Slip]:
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


def _in_links(page: Page, dump: Dump, rules: Additions) -> Iterator[Slip]:
    targets = page.targets
    found = f"links to {', '.join(targets) or 'nothing'}"
    yield from ((f"a link to {it}", found) for it in rules.links if it not in targets)
    originals = [set(dump.uploads[it]) for it in dict.fromkeys(targets) if it in dump.uploads]
    is_complete = all(any(file in it for it in originals) for file in rules.files)
    if rules.files and not (is_complete and all(it & set(rules.files) for it in originals)):
        yield f"links to the uploads of just {', '.join(rules.files)}", found


def _squeezed(line: str) -> str:
    """Without empty cells at the end of a table's row."""
    text = "".join(line.replace("**", "").casefold().split())
    return text.rstrip("|") + "|" * text.endswith("|")


def _words(text: str) -> str:
    """With a blank at each end, so that `in` finds whole words."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


METRICS = {"check_wiki": Metric(check_wiki, "text", Wiki)}
