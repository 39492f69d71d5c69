import io

import pytest
from PIL import Image, ImageDraw

from scoring.scripts.targets import Target
from vm_gateway.observation.accessibility import STATES, Node


def part(role, name, x, *children, **others):
    return Node(role=role, name=name, box=(x, 0, 11, 11), children=children, **others)


DIALOG = [
    part("label", "Save", 30),
    part("push button", "Save", 40),
    part("label", "Width:", 50),
    part("text", "", 60, text="12 cm"),
    part("panel", "Paper", 70, part("text", "", 80), part("menu item", "Save  As…", 90)),
    part("push button", "Hidden", -500),
]
WINDOWS = [
    part("frame", "Behind", 10, part("push button", "Save", 20), part("text", "", 25)),
    part("dialog", "Print", 15, *DIALOG, states=1 << STATES.index("active")),
]
TREE = Node(children=[Node(role="application", children=WINDOWS)])


@pytest.mark.parametrize(
    ("target", "x"),
    [
        ({"name": "save"}, 40),
        ({"name": "Save", "nth": -1}, 20),
        ({"name": "Save", "role": "label"}, 30),
        ({"name": "Save", "within": "Behind"}, 20),
        ({"name": "Save As..."}, 90),
        ({"name": "*2*cm"}, 60),
        ({"role": "text", "after": "Width"}, 60),
        ({"role": "text", "within": "Paper"}, 80),
        ({"name": "Sav"}, None),
        ({"name": "Sa*ave"}, None),
        ({"name": "Save", "nth": 3}, None),
        ({"name": "Hidden"}, None),
    ],
)
def test_a_part_is_found_by_its_name(target, x):
    assert Target(**target).in_tree(TREE) == (x and (x, 0, 11, 11))


def test_a_colour_is_found_by_its_largest_patch():
    picture, png = Image.new("RGB", (100, 100), "white"), io.BytesIO()
    for corners in ((2, 2, 5, 5), (40, 50, 60, 70)):
        ImageDraw.Draw(picture).rectangle(corners, "#fe0101")
    picture.save(png, "PNG")
    red = Target(colour="#ff0000", at=(1, 0), offset=(0, -3))
    assert red.point(red.in_picture(png.getvalue(), None)) == (60, 47)
    assert red.in_picture(png.getvalue(), (1, 1, 20, 20)) == (2, 2, 4, 4)
    assert Target(colour="#00ff00").in_picture(png.getvalue(), None) is None
