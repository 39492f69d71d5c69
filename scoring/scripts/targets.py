"""Locates a script's `find(...)` target, by name in the accessibility tree or by colour."""

import difflib
import io
import re
from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from PIL import Image, ImageColor
from pydantic import Field, FiniteFloat, model_validator

from humangap.protocol.actions import Coordinate
from humangap.protocol.validation import Strict
from vm_gateway.observation.accessibility import Node

Box = tuple[int, int, int, int]  # x, y, width, height
Name = Annotated[str, Field(max_length=500)]
Share = Annotated[FiniteFloat, Field(ge=-100, le=100)]

CAPTIONS = {"label", "static", "panel", "filler", "section", "heading", "paragraph"}
COLOUR_TOLERANCE = 3


class Target(Strict, frozen=True):
    name: Name | None = None
    role: Name | None = None
    within: Name | None = None
    after: Name | None = None
    colour: str | None = Field(default=None, pattern="^#[0-9a-fA-F]{6}$")
    nth: int = 0
    at: tuple[Share, Share] = (0.5, 0.5)
    offset: tuple[Coordinate, Coordinate] = (0, 0)
    gone: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.is_in_tree or self.colour):
            raise ValueError("give a name, a role or a colour.")
        return self

    @property
    def is_in_tree(self) -> bool:
        return self.name is not None or self.role is not None

    def point(self, box: Box) -> tuple[int, int]:
        x, y = (round(box[i] + self.at[i] * (box[i + 2] - 1)) + self.offset[i] for i in (0, 1))
        return x, y

    def in_tree(self, tree: Node) -> Box | None:
        """The match's box. The active window is preferred, and a widget over its label."""
        found, is_after = [], self.after is None
        for node, ancestors in _walk(tree, ()):
            if is_after and _is_on_screen(node) and self._fits(node, ancestors):
                is_active = any("active" in it.state_names for it in (*ancestors, node)[:3])
                found.append(((not is_active, node.role in CAPTIONS), node.box))
            is_after = is_after or _has_name(node, self.after or "")
        boxes = list(dict.fromkeys(box for _, box in sorted(found, key=lambda it: it[0])))
        return boxes[self.nth] if -len(boxes) <= self.nth < len(boxes) else None

    def in_picture(self, png: bytes, area: Box | None) -> Box | None:
        """The box of the largest region in this colour, so that a small swatch is not taken."""
        from scipy import ndimage  # noqa: PLC0415 (slow to import, and rarely needed)

        pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), np.int16)
        left, top, width, height = area or (0, 0, *pixels.shape[1::-1])
        left, top = max(0, left), max(0, top)
        searched = pixels[top : top + height, left : left + width]
        away = np.abs(searched - ImageColor.getrgb(self.colour or ""))
        patches, count = ndimage.label(away.max(axis=2, initial=0) <= COLOUR_TOLERANCE)
        if not count:
            return None
        largest = int(np.bincount(patches.ravel())[1:].argmax())
        rows, columns = ndimage.find_objects(patches)[largest]
        size = columns.stop - columns.start, rows.stop - rows.start
        return left + columns.start, top + rows.start, *size

    def similar_names(self, tree: Node) -> list[str]:
        """Names on the screen that the script's author may have meant."""
        named = {_plain(it.name): it for it in tree.descendants() if _is_on_screen(it)}
        close = difflib.get_close_matches(_plain(self.name or ""), filter(None, named), cutoff=0.5)
        return [f"{named[it].name[:60]!r} ({named[it].role})" for it in close]

    def _fits(self, node: Node, ancestors: tuple[Node, ...]) -> bool:
        return (
            self.role in (None, node.role, node.tag)
            and (self.name is None or _has_name(node, self.name))
            and (self.within is None or any(_has_name(it, self.within) for it in ancestors))
        )


def _walk(node: Node, ancestors: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    yield node, ancestors
    for child in node.children:
        yield from _walk(child, (*ancestors, node))


def _is_on_screen(node: Node) -> bool:
    x, y, width, height = node.box or (0, 0, 0, 0)
    return min(width, height) > 0 and min(x + width // 2, y + height // 2) >= 0


def _has_name(node: Node, name: str) -> bool:
    pieces = _plain(name).split("*")
    return any(_matches_glob(_plain(wording), pieces) for wording in (node.name, node.text))


def _matches_glob(text: str, pieces: list[str]) -> bool:
    """`pieces` is a pattern split at its stars. A regular expression could backtrack for ever."""
    if len(pieces) == 1 or not text.startswith(pieces[0]):
        return [text] == pieces
    text = text.removeprefix(pieces[0])
    for piece in pieces[1:-1]:
        if piece not in text:
            return False
        text = text[text.index(piece) + len(piece) :]
    return text.endswith(pieces[-1])


def _plain(text: str) -> str:
    return re.sub(r"(\.\.\.|…|:)$", "", " ".join(text.replace("\ufffc", " ").casefold().split()))
