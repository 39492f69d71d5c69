"""Set-of-Marks, as OSWorld draws it: a numbered box on each thing that can be used."""

import io
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from vm_gateway.observation import accessibility
from vm_gateway.observation.accessibility import Node

FONT_PIXELS = 15


@dataclass(frozen=True)
class Marked:
    png: bytes
    table: str
    centres: list[tuple[int, int]]  # of the marks, from number 1 on


def draw(screenshot: bytes, tree: Node) -> Marked:
    clean = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture, rows, centres = clean.copy(), ["index\ttag\tname\ttext"], []
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(FONT_PIXELS)
    for node in accessibility.usable(tree, with_images=True):
        assert node.box
        left, top, width, height = node.box
        right, bottom = min(left + width, clean.width), min(top + height, clean.height)
        # An area of one colour holds nothing to see, or is covered.
        if left >= right or top >= bottom or clean.crop((left, top, right, bottom)).getcolors(1):
            continue
        centres.append(((left + right) // 2, (top + bottom) // 2))
        number = str(len(centres))
        rows.append("\t".join([number, node.tag, *accessibility.table_cells(node)]))
        pen.rectangle((left, top, right, bottom), outline="red")
        pen.rectangle(pen.textbbox((left, bottom), number, font, "lb"), fill="black")
        pen.text((left, bottom), number, "white", font, "lb")
    output = io.BytesIO()
    picture.save(output, "PNG", compress_level=1)
    return Marked(output.getvalue(), "\n".join(rows), centres)
