"""Metrics for Chromium's bookmarks and history. See docs/checks/browser.md."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import Unreadable, parse_json
from scoring.metrics.base import MAX_QUOTED, MAX_SHOWN_MISMATCHES, Verdict

MAX_LENGTH = 2**20
ROOTS = {"bookmark_bar": "Bookmarks bar", "other": "Other bookmarks"}


class Node(BaseModel):
    name: str = ""
    url: str | None = None
    children: list["Node"] = []


class BookmarksFile(BaseModel):
    roots: dict[str, Node]


class Bookmark(NamedTuple):
    path: str
    url: str

    def __str__(self) -> str:
        return f"{self.path} ({self.url})"[:MAX_QUOTED]


class Bookmarks(Strict, frozen=True):
    expected: str


class History(Strict, frozen=True):
    kept: list[str] = []
    forgotten: list[str] = []


def check_bookmarks(found: str, rules: Bookmarks) -> Verdict:
    if len(found) > MAX_LENGTH:
        raise Unreadable(f"it is larger than {MAX_LENGTH >> 20} MB")
    # Pydantic's parser limits the nesting, and so the recursion below.
    saved = _bookmarks(parse_json(BookmarksFile, found, "it is not a file of bookmarks"))
    wanted = _bookmarks(BookmarksFile.model_validate_json(rules.expected))
    missing, extra = _without(wanted, saved), _without(saved, wanted)
    if missing or extra:
        return Verdict(0.0, missing or "No other bookmark", extra or "No such bookmark")
    return Verdict(1.0, "The bookmarks as asked", "The bookmarks as asked")


def check_history(found: str, rules: History) -> Verdict:
    visited = set(found.splitlines())
    mismatches = [f"Lost: {it}" for it in rules.kept if it not in visited]
    mismatches += [f"Still there: {it}" for it in rules.forgotten if it in visited]
    wanted = f"{len(rules.forgotten)} pages forgotten, and {len(rules.kept)} kept"
    return Verdict(float(not mismatches), wanted, mismatches[:MAX_SHOWN_MISMATCHES] or wanted)


def _bookmarks(file: BookmarksFile) -> list[Bookmark]:
    return [it for key, root in file.roots.items() for it in _walk(root, ROOTS.get(key, key))]


def _walk(folder: Node, path: str) -> Iterator[Bookmark]:
    for node in folder.children:
        place = f"{path[:MAX_QUOTED]} > {' '.join(node.name.split())}"
        if node.url is None:
            yield from _walk(node, place)
        else:
            yield Bookmark(place, node.url)


def _without(bookmarks: list[Bookmark], others: list[Bookmark]) -> list[str]:
    spare, left = Counter((path.casefold(), url) for path, url in others), []
    for bookmark in bookmarks:
        key = bookmark.path.casefold(), bookmark.url
        spare[key] -= 1
        if spare[key] < 0:
            left.append(str(bookmark))
    return left[:MAX_SHOWN_MISMATCHES]
