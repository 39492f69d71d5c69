"""Renders the text format in which tasks store images. See docs/checks/pictures.md."""

import io
import shlex
from dataclasses import dataclass

from PIL import Image, ImageColor, ImageDraw, ImageFont
from PIL.Image import DecompressionBombError

MAX_PIXELS = 2**22
MAX_LAYERS = 20
MAX_REACH = 4_096  # of any point from the top left corner, and of any size
SUPERSAMPLING = 2  # shapes are drawn this much larger and then reduced, for smooth edges
_ERRORS = (ValueError, TypeError, IndexError, ArithmeticError, OSError, DecompressionBombError)


@dataclass
class Layer:
    name: str
    is_visible: bool
    image: Image.Image


def layers(drawing: str) -> list[Layer]:
    """The drawing's layers, bottom first. Raises ValueError."""
    painter = _Painter()
    for line in filter(str.strip, drawing.splitlines()):
        try:
            verb, *words = shlex.split(line)
            if not painter.layers and verb != "canvas":
                raise ValueError("a drawing begins with its canvas")
            painter.execute(verb, words)
        except _ERRORS as error:
            raise ValueError(f"`{line.strip()}` cannot be drawn: {error}") from error
    if not painter.layers:
        raise ValueError("the drawing is empty")
    return [Layer(it.name, it.is_visible, it.image.reduce(SUPERSAMPLING)) for it in painter.layers]


def picture(drawing: str) -> Image.Image:
    """The visible layers as one RGBA picture."""
    bottom, *others = layers(drawing)
    for layer in others:
        if layer.is_visible:
            bottom.image.alpha_composite(layer.image)
    return bottom.image


def export(drawing: bytes, form: str) -> bytes:
    image, file = picture(drawing.decode()), io.BytesIO()
    is_opaque = form == "JPEG" or image.getchannel("A").getextrema()[0] == 255
    image.convert("RGB" if is_opaque else "RGBA").save(file, form, quality=95, subsampling=0)
    return file.getvalue()


def _bounded(length: float) -> float:
    """Pillow's time and memory grow with a shape, even outside the canvas."""
    if not abs(length) <= MAX_REACH * SUPERSAMPLING:
        raise ValueError(f"it reaches further than {MAX_REACH} pixels")
    return length


class _Painter:
    def __init__(self) -> None:
        self.layers: list[Layer] = []
        self._left, self._top, self._scale = 0.0, 0.0, float(SUPERSAMPLING)

    def execute(self, verb: str, words: list[str]) -> None:
        match verb, words:
            case "canvas", [colour, width, height] if not self.layers:
                if not 0 < int(width) * int(height) <= MAX_PIXELS:
                    raise ValueError(f"a canvas has from 1 to {MAX_PIXELS} pixels")
                size = int(width) * SUPERSAMPLING, int(height) * SUPERSAMPLING
                self.layers.append(Layer("Background", True, Image.new("RGBA", size, colour)))
            case "layer", [name] | [name, "hidden"] if len(self.layers) < MAX_LAYERS:
                blank = Image.new("RGBA", self.layers[0].image.size)
                self.layers.append(Layer(name, len(words) == 1, blank))
            case "origin", [_, _, _]:
                self._left, self._top, self._scale = (float(it) * SUPERSAMPLING for it in words)
            case "turn", [colour, degrees]:
                top = self.layers[-1]
                angle, fill = -float(degrees), ImageColor.getcolor(colour, "RGBA")
                top.image = top.image.rotate(angle, Image.Resampling.BILINEAR, fillcolor=fill)
            case "fade", [upper, lower, *numbers]:
                self._fade(upper, lower, [*map(float, numbers)])
            case "text" | "title", [colour, x, y, size, text]:
                font = ImageFont.load_default(_bounded(float(size) * self._scale))
                (point,) = self._points([float(x), float(y)])
                self._draw.text(point, text, colour, font, "ls" if verb == "text" else "ms")
            case _, [colour, *numbers]:
                self._shape(verb, colour, [*map(float, numbers)])
            case _:
                raise ValueError("it has no colour")

    def _shape(self, verb: str, colour: str, numbers: list[float]) -> None:
        match verb, numbers:
            case "box", [_, _, _, _]:
                self._draw.rectangle(self._box(*numbers), colour)
            case "box", [x, y, width, height, radius]:
                box = self._box(x, y, width, height)
                self._draw.rounded_rectangle(box, _bounded(radius * self._scale), colour)
            case "oval", [_, _, _, _]:
                self._draw.ellipse(self._box(*numbers), colour)
            case "polygon", _:
                self._draw.polygon(self._points(numbers), colour)
            case "line", [width, *path]:
                thickness = round(_bounded(width * self._scale))
                self._draw.line(self._points(path), colour, thickness, "curve")
            case _:
                raise ValueError("no shape has that name and so many values")

    def _fade(self, upper: str, lower: str, numbers: list[float]) -> None:
        box = self._box(*numbers)
        mask = Image.linear_gradient("L").resize((box[2] + 1 - box[0], box[3] + 1 - box[1]))
        self._draw.rectangle(box, upper)
        self.layers[-1].image.paste(lower, box[:2], mask)

    @property
    def _draw(self) -> ImageDraw.ImageDraw:
        return ImageDraw.Draw(self.layers[-1].image)

    def _box(self, x: float, y: float, width: float, height: float) -> tuple[int, int, int, int]:
        (left, top), (right, bottom) = self._points([x, y, x + width, y + height])
        return left, top, right - 1, bottom - 1

    def _points(self, numbers: list[float]) -> list[tuple[int, int]]:
        xs = [round(_bounded(self._left + x * self._scale)) for x in numbers[::2]]
        ys = [round(_bounded(self._top + y * self._scale)) for y in numbers[1::2]]
        return list(zip(xs, ys, strict=True))
