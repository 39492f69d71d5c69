import io
import struct

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from scoring.formats import drawings, pixels, xcf
from scoring.formats.actor_files import Unreadable
from scoring.metrics import METRICS

SHAPES = 'box #9c2f3f 20 20 80 50\noval #1f5f8b 30 30 20 20\ntext #ffffff 55 60 24 "42"'
CARD = f"canvas #ffffff 120 90\n{SHAPES}"


def saved(image, form="PNG"):
    file = io.BytesIO()
    image.convert("RGB" if form == "JPEG" else "RGBA").save(file, form)
    return file.getvalue()


def check(image, metric="check_picture", form="PNG", **rules):
    image = drawings.picture(image) if isinstance(image, str) else image
    rules = METRICS[metric].expects(**{"drawing": CARD} | rules)
    return METRICS[metric].compare(saved(image, form), rules)


@pytest.mark.parametrize("method", [Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
def test_any_scaling_and_rounding_will_do(method):
    small = drawings.picture(CARD).resize((80, 61), method)
    rules = {"size": (80, 60), "format": "JPEG", "tolerance": 60, "slack": 2}
    assert check(small, form="JPEG", **rules).score == 1


@pytest.mark.parametrize(
    ("drawing", "form", "found"),
    [
        (CARD, "JPEG", "A JPEG file"),
        (CARD.replace("120", "124"), "PNG", "124 by 90 pixels"),
        (CARD + "\nbox #00ff00 4 4 5 5", "PNG", "#00ff00 at 6, 6; 25 pixels are wrong"),
        (CARD.replace("#ffffff", "#ffffff00", 1), "PNG", "Transparent at"),
        (CARD.replace("42", ""), "PNG", "#9c2f3f at"),
    ],
)
def test_the_verdict_names_the_slip(drawing, form, found):
    verdict = check(drawing, form=form)
    assert verdict.score == 0
    assert verdict.found.startswith(found)


def test_a_fill_may_leave_a_fringe_but_not_a_part():
    filled = drawings.picture(CARD)
    ImageDraw.floodfill(filled, (0, 0), (9, 9, 9, 0))
    rules = {"drawing": f"canvas #00000000 120 90\n{SHAPES}", "start": CARD}
    assert check(filled, **rules).score == 1
    filled.paste("white", (0, 0, 10, 10))
    assert check(filled, **rules).score == 0


@pytest.mark.parametrize(
    ("bar", "score"), [("55 42 30 20", 1), ("52 38 40 28", 1), ("55 42 20 20", 0), ("9 9 99 70", 0)]
)
def test_a_bar_must_cover_its_box_and_stay_in_the_free_one(bar, score):
    rules = {"free": [(50, 35, 45, 32)], "filled": [{"box": (56, 43, 28, 17), "colour": "#000000"}]}
    assert check(f"{CARD}\nbox #000000 {bar}", **rules).score == score


@pytest.mark.parametrize(
    ("border", "score"), [(0, 1), ((10, 0, 3, 7), 1), ((0, 0, 11, 0), 0), (-1, 0)]
)
def test_a_cutout_is_whole_and_has_small_margins(border, score):
    cut = ImageOps.expand(drawings.picture(CARD), border, "grey")
    assert check(cut, "check_cutout", margin=10).score == score


@pytest.mark.parametrize(("degrees", "score"), [(0.5, 1), (8, 0), (180, 0)])
def test_a_cutout_is_level(degrees, score):
    scan = f"canvas #ffffff 200 160\norigin 40 30 1\n{SHAPES}\nturn #ffffff {degrees}"
    assert check(scan, "check_cutout", tolerance=70, slack=2).score == score


def test_a_hidden_layer_is_only_in_the_xcf():
    layered = f'{CARD}\nlayer "Stamp" hidden\nbox #000000 0 0 50 50'
    assert check(layered).score == 1
    file = xcf.export(layered.encode())
    (top,) = struct.unpack_from(">I", file, 47)
    assert file[top + 16 : top + 34] == b"Stamp\0" + struct.pack(">3I", xcf.VISIBLE, 4, 0)


@pytest.mark.parametrize(
    "drawing", ["", "box #000 1 1 1 1", "canvas #fff 9999 9999", f"{CARD}\nstar #000 1 1"]
)
def test_a_faulty_drawing_is_refused(drawing):
    with pytest.raises(ValueError, match="draw"):
        drawings.picture(drawing)


def test_what_is_no_picture_or_huge_is_unreadable():
    huge = io.BytesIO()
    Image.new("1", (3000, 3000)).save(huge, "PNG")
    for file in (b"", b"%!PS-Adobe-3.0 EPSF-3.0", xcf.export(CARD.encode()), huge.getvalue()):
        with pytest.raises(Unreadable):
            pixels.read(file)


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(st.sampled_from(pixels.FORMATS), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_damage_raises_nothing_else(form, place, damage):
    file = saved(Image.new("RGB", (20, 20), "red"), form)
    try:
        _, image = pixels.read(file[:place] + damage + file[place + len(damage) :])
    except Unreadable:
        return
    assert image.mode == "RGBA"
