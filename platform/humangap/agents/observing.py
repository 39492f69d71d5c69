"""What a model is shown of a desktop, in each input mode."""

import io
from dataclasses import dataclass

from PIL import Image

from humangap.agents.definition import ModelAgent
from humangap.agents.replies import View
from vm_gateway import accessibility, marks
from vm_gateway.client import RemoteDesktop


@dataclass(frozen=True)
class Observation:
    table: str
    png: bytes | None
    size: tuple[int, int]  # of the space in which the model gives coordinates
    view: View


def observe(desktop: RemoteDesktop, agent: ModelAgent, screen: tuple[int, int]) -> Observation:
    tree = accessibility.read(desktop) if agent.mode != "screenshot" else None
    png = desktop.screenshot() if agent.mode != "tree" else None
    table, centres, size = "", [], screen
    if tree and png and agent.mode == "marks":
        marked = marks.draw(png, tree)
        png, table, centres = marked.png, accessibility.cut(marked.table), marked.centres
    elif tree:
        table = accessibility.to_table(tree)
    if png and agent.max_picture_side and agent.max_picture_side < max(screen):
        png, size = _shrunk(png, agent.max_picture_side)
    size = (1000, 1000) if agent.coordinates == "thousandths" else size
    return Observation(table, png, size, View((screen[0] / size[0], screen[1] / size[1]), centres))


def _shrunk(png: bytes, side: int) -> tuple[bytes, tuple[int, int]]:
    picture, output = Image.open(io.BytesIO(png)), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.save(output, "PNG", compress_level=1)
    return output.getvalue(), picture.size
