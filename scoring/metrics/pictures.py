"""Metrics for pictures. See docs/checks/pictures.md."""

from typing import Literal

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats import drawings
from scoring.metrics.base import Verdict

Box = tuple[int, int, int, int]  # x, y, width, height

MAX_SIZE_ERROR = 1  # as when a scaled height is rounded the other way


class PictureRules(Strict, frozen=True):
    drawing: str
    format: Literal["PNG", "JPEG", "any"] = "PNG"
    tolerance: int = Field(default=16, ge=0, le=254)
    slack: int = Field(default=1, ge=0, le=20)


class Fill(Strict, frozen=True):
    box: Box
    colour: str = Field(pattern="^#[0-9a-fA-F]{6}$")


class Picture(PictureRules, frozen=True):
    size: tuple[int, int] | None = None
    start: str | None = None
    free: list[Box] = []
    filled: list[Fill] = []


class Cutout(PictureRules, frozen=True):
    margin: int | None = Field(default=None, ge=0)


def check_picture(file: bytes, rules: Picture) -> Verdict:
    from scoring.formats import pixels  # noqa: PLC0415 (slow to import)

    form, found = pixels.read(file)
    if rules.format not in (form, "any"):
        return Verdict(0.0, f"A {rules.format} file", f"A {form} file")
    wanted = drawings.picture(rules.drawing)
    size = rules.size or wanted.size
    if max(abs(a - b) for a, b in zip(size, found.size, strict=True)) > MAX_SIZE_ERROR:
        return Verdict(0.0, _show_size(size), _show_size(found.size))
    comparison = pixels.Comparison(wanted.resize(found.size), found, rules.tolerance, rules.slack)
    if rules.start:
        comparison.ignore_outline(drawings.picture(rules.start).resize(found.size))
    for box in rules.free:
        comparison.ignore(box)
    for fill in rules.filled:
        comparison.require_colour(fill.box, fill.colour)
    return _verdict(comparison.largest_mismatch(), found.size)


def check_cutout(file: bytes, rules: Cutout) -> Verdict:
    from scoring.formats import pixels  # noqa: PLC0415 (slow to import)

    form, found = pixels.read(file)
    if rules.format not in (form, "any"):
        return Verdict(0.0, f"A {rules.format} file", f"A {form} file")
    wanted = drawings.picture(rules.drawing)
    if found.width < wanted.width or found.height < wanted.height:
        return Verdict(0.0, f"At least {_show_size(wanted.size)}", _show_size(found.size))
    left, top = pixels.locate(wanted, found)
    right, bottom = left + wanted.width, top + wanted.height
    margin = max(left, top, found.width - right, found.height - bottom)
    if rules.margin is not None and margin > rules.margin:
        return Verdict(0.0, f"Margins of at most {rules.margin} pixels", f"One of {margin}")
    part = found.crop((left, top, right, bottom))
    comparison = pixels.Comparison(wanted, part, rules.tolerance, rules.slack)
    return _verdict(comparison.largest_mismatch(), found.size)


def _verdict(mismatch: tuple[str, str] | None, size: tuple[int, int]) -> Verdict:
    right = f"The wanted picture, {_show_size(size)}"
    return Verdict(0.0, *mismatch) if mismatch else Verdict(1.0, right, right)


def _show_size(size: tuple[int, int]) -> str:
    return f"{size[0]} by {size[1]} pixels"
