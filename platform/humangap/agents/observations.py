"""What a model is shown of a screen, in each input mode."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from humangap.agents.moves import Look, Point, Region, View
from humangap.protocol.interface import Interface, Size
from vm_gateway.observation import accessibility, set_of_marks
from vm_gateway.observation.accessibility import Node


class Screen(Protocol):
    size: Size

    def screenshot(self) -> bytes: ...

    def tree(self) -> Node: ...


@dataclass(frozen=True)
class ScreenCapture:
    png: bytes | None
    table: str
    tree: Node | None  # unless it was only used for marks
    view: View

    @property
    def xml(self) -> str:
        return accessibility.to_xml(self.tree) if self.tree else ""


@dataclass(frozen=True)
class PromptMessage:
    role: str
    text: str = ""
    png: bytes | None = None
    xml: str = ""


def observe(screen: Screen, agent: Interface) -> ScreenCapture:
    tree = screen.tree() if agent.mode != "screenshot" else None
    png = screen.screenshot() if agent.mode != "tree" else None
    table, centres = "", []
    if tree and png and agent.mode == "marks":
        marked = set_of_marks.draw(png, tree)
        png, centres, tree = marked.png, marked.centres, None
        table = accessibility.truncate(marked.table)
    elif tree:
        table = accessibility.to_table(tree)
    if png and (size := agent.picture_size(screen.size)) != screen.size:
        png = _resized(png, size)
    return ScreenCapture(png, table, tree, view(agent, screen.size, centres))


def look(screen: Screen, agent: Interface, asked: Look) -> bytes:
    """A region is enlarged from the screen's own pixels, to fill a picture."""
    size = agent.picture_size(screen.size)
    if not asked.region:
        return _resized(screen.screenshot(), size)
    by = stretch(agent, screen.size) * 2
    left, top, right, bottom = (
        round(place * factor) for place, factor in zip(asked.region, by, strict=True)
    )
    left, top = min(left, screen.size[0] - 1), min(top, screen.size[1] - 1)
    right, bottom = min(right, screen.size[0]), min(bottom, screen.size[1])
    width, height = max(1, right - left), max(1, bottom - top)
    scale = min(size[0] / width, size[1] / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return _resized(screen.screenshot(), size, (left, top, left + width, top + height))


def stretch(agent: Interface, screen: Size) -> tuple[float, float]:
    width, height = agent.grid(screen)
    return screen[0] / width, screen[1] / height


def view(agent: Interface, screen: Size, centres: Sequence[Point] = ()) -> View:
    # OpenCUA's own parser also takes fractions from its models that point in pixels28.
    takes_fractions = agent.coordinates in ("fractions", "pixels28")
    return View(stretch(agent, screen), centres, agent.grid(screen) if takes_fractions else None)


def _resized(png: bytes, size: Size, region: Region | None = None) -> bytes:
    output = io.BytesIO()
    picture = Image.open(io.BytesIO(png)).resize(size, Image.Resampling.LANCZOS, region)
    picture.save(output, "PNG", compress_level=4)
    return output.getvalue()
