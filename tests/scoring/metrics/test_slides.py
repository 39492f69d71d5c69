import io
import zipfile
from functools import cache
from itertools import count

import pytest
from PIL import Image

from scoring.formats.opendocument import pack
from scoring.taskfile.templates import Renderer
from tests.support import bundled, judge

PICTURE = """We are on floor {}</text:p></text:list-item></text:list></draw:text-box></draw:frame>
<draw:frame svg:x="{}cm" svg:y="4cm" svg:width="{}cm" svg:height="{}cm">
<draw:image xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="plan.png"/></draw:frame>
<draw:frame><draw:text-box><text:list><text:list-item><text:p>"""
WIPE = {"name": "Wipe", "type": "barWipe"}
task = cache(bundled)


def edited(task_id, old="", new="", picture=b"", seed=0, **values):
    """The verdict on the solved presentation, after that replacement or with those values."""
    instance = task(task_id).instance(seed)
    file = instance.config[0].files[0]
    filler = Renderer(task(task_id).files, instance.values | {"solved": True} | values)
    solved = filler.file(file.local_path)
    assert old in solved
    packed = io.BytesIO(pack(solved.replace(old, new).encode(), ".fodp"))
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("plan.png", picture)
    return judge(task(task_id), {file.path: packed.getvalue()}, seed).checks[0]


@pytest.mark.parametrize(
    ("task_id", "old", "new"),
    [
        ("remove-slide", "</draw:page>", "<draw:frame><draw:text-box/></draw:frame></draw:page>"),
        ("line-up-steps", 'svg:x="8.5cm"', 'svg:x="3.4in"'),
        ("lobby-show", '"PT', '"PT00H00M'),
        ("move-reminders", "slowly here. ", "slowly here.</text:p><text:p>"),
        ("update-design", ", phone", ", Phone"),
    ],
)
def test_other_ways_to_the_same_effect_pass(task_id, old, new):
    assert edited(task_id, old, new).score == 1


@pytest.mark.parametrize(
    ("task_id", "old", "new", "named"),
    [
        ("remove-slide", "before you start", "", "slide 1, text: What to know"),
        ("remove-slide", "</draw:page>", "<draw:ellipse/></draw:page>", "[ellipse]"),
        ("follow-agenda", "Thank you", "Agenda", "slides: Staff meeting | Agenda"),
        ("hide-internal", 'draw:style-name="hidden"', "", "hidden: none"),
        ("line-up-steps", 'svg:x="8.5cm"', 'svg:x="8.8cm"', '"Pack", box: 8.8'),
        ("lobby-show", '"automatic"', '"manual"', "advances after: none"),
        ("lobby-show", 'smil:type="', 'smil:type="other', "transition: other"),
        ("move-reminders", "Speak slowly here.", "", "slide 1, notes: none"),
        ("update-design", 'draw:style-name="behind-Content"', "", "slide 2, background: none"),
        ("update-design", ", phone", "", "slide 2, text of the master"),
        ("extend-table", "Total", "Sum", "row 7, column 1: Sum"),
        ("extend-table", "</table:table>", "<table:table-row/></table:table>", "[empty row]"),
        ("remove-slide", 'svg:x="1.5cm"', 'svg:x="nan"', "in place of a length"),
        ("remove-slide", "</draw:page>", "</draw:page>" + "<draw:page/>" * 50, "200 slides"),
    ],
    ids=lambda it: it[:20],
)
def test_a_slip_is_named(task_id, old, new, named):
    verdict = edited(task_id, old, new)
    assert verdict.score == 0
    assert named in verdict.found


@pytest.mark.parametrize(("variant", "score"), [("topToBottom", 1), ("fadeOverColor", 0)])
def test_a_cut_is_no_wipe(variant, score):
    seed = next(n for n in count() if task("lobby-show").instance(n).values["effect"] == WIPE)
    stored = 'smil:type="barWipe"'
    verdict = edited("lobby-show", stored, f'{stored} smil:subtype="{variant}"', seed=seed)
    assert verdict.score == score


def test_the_wrong_slide_must_not_go():
    assert edited("remove-slide", wrong=0).found.startswith("slides: ")


@pytest.mark.parametrize(
    ("box", "more_pixels", "named"),
    [
        ((15, 10.5, 7), 0, "No difference"),
        ((15, 10.5, 7), 20, "pixels"),
        ((19, 10.5, 7), 0, "within"),
        ((15, 6, 4), 0, "at least 8 cm"),
        ((15, 10.5, 9), 0, "proportions"),
        ((15, 10.5, 7), None, "readable"),
    ],
)
def test_a_picture_is_the_right_one_in_its_place(box, more_pixels, named):
    values, png = task("insert-plan").instance(0).values, io.BytesIO()
    floor, width = (values[it][values["wanted"]] for it in ("floors", "widths"))
    if more_pixels is not None:
        Image.new("1", (width + more_pixels, 600)).save(png, "PNG")
    added = PICTURE.format(floor, *box)
    verdict = edited("insert-plan", f"We are on floor {floor}", added, png.getvalue())
    assert verdict.score == (named == "No difference")
    assert named in verdict.expected
