import io
import struct
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scoring.evaluation import guests
from tests.support import SLOW_ON_A_VM, bundled, play, wait_for
from vm_gateway.guest import bus
from vm_gateway.observation import accessibility, set_of_marks
from vm_gateway.observation.accessibility import STATES, Node

USABLE = sum(1 << STATES.index(name) for name in ("showing", "visible", "enabled"))


def button(**changes):
    return Node(
        **{"role": "push button", "name": "OK", "box": (1, 2, 3, 4), "states": USABLE} | changes
    )


def named(desktop, name):
    return [node for node in accessibility.usable(accessibility.read(desktop)) if node.name == name]


@pytest.mark.parametrize(
    "change",
    [
        {"role": "panel"},
        {"name": ""},
        {"box": (-1, 2, 3, 4)},
        {"box": (1, 2, 0, 4)},
        {"box": None},
        {"states": USABLE - (1 << STATES.index("enabled"))},
        {"states": USABLE - (1 << STATES.index("visible"))},
    ],
)
def test_the_table_keeps_only_what_osworld_keeps(change):
    table = accessibility.to_table(Node(children=[button(), button(**change)]))
    assert table.splitlines()[1:] == ['push-button\tOK\t""\t\t\t(1, 2)\t(3, 4)']


@given(st.text(), st.text(), st.text())
def test_words_from_a_desktop_stay_words(role, name, text):
    tree = Node(children=[button(name=f"x{name}", text=text), Node(role=role)])
    assert len(ElementTree.fromstring(accessibility.to_xml(tree))) == 2
    assert [row.count("\t") for row in accessibility.to_table(tree).splitlines()] == [6, 6]


def test_a_long_table_is_cut_at_a_row():
    table = accessibility.to_table(Node(children=[button()] * 5000))
    assert table.endswith("(3, 4)\n[...]")
    assert len(table) < accessibility.MAX_TABLE_LENGTH + 10


def test_marks_skip_blank_areas_and_what_is_off_the_screen():
    picture, file = Image.new("RGB", (100, 100), "white"), io.BytesIO()
    picture.putpixel((95, 60), (0, 0, 0))
    picture.save(file, "PNG")
    boxes = [(0, 0, 20, 20), (200, 0, 20, 20), (60, 40, 500, 40)]
    marked = set_of_marks.draw(file.getvalue(), Node(children=[button(box=box) for box in boxes]))
    assert (marked.centres, marked.table.splitlines()[1:]) == (
        [(80, 60)],
        ['1\tpush-button\tOK\t""'],
    )
    assert Image.open(io.BytesIO(marked.png)).getpixel((80, 40)) == (255, 0, 0)


@given(st.text(st.characters(codec="utf-8")), st.integers(-(2**31), 2**31 - 1), st.text("abc/"))
def test_a_call_on_the_bus_reads_back(text, number, path):
    message = bus._call(7, path, ("a.b", "C", "sis", (text, number, text)), "d.e")
    fields, body = bus._value(message, 12, "a(yv)")
    assert dict(fields) == {1: path, 2: "a.b", 3: "C", 6: "d.e", 8: "sis"}
    assert bus._value(message, body, "(sis)") == ([text, number, text], len(message))
    assert struct.unpack_from("<I", message, 8) == (7,)


@pytest.mark.desktop
@pytest.mark.parametrize("backend", SLOW_ON_A_VM)
def test_calcs_cells_in_view_are_in_the_tree_and_a_mark_can_be_clicked(desktop):
    task = bundled("total-expenses")
    guests.on(desktop).set_up(task, task.instance(0))
    desktop.begin(600, by_browser=False)
    xml = ElementTree.fromstring(accessibility.to_xml(tree := accessibility.read(desktop)))
    cell = xml.find(".//table-cell[@name='A7']")
    assert (cell.text, cell.get(f"{{{accessibility.NAMESPACE}state}}showing")) == ("Total", "true")

    assert len(xml.findall(".//menu[@name='Tools']")) == 1

    marked = set_of_marks.draw(desktop.screenshot(), tree)
    (number,) = [row.split()[0] for row in marked.table.splitlines() if "\tA7\t" in row]
    play(
        desktop, f"pyautogui.click{marked.centres[int(number) - 1]}\npyautogui.write('<Größe>\\n')"
    )
    assert wait_for(lambda: [node.text for node in named(desktop, "A7")] == ["<Größe>"])

    play(desktop, "pyautogui.hotkey('ctrl', 'down')")  # to the sheet's last row
    assert (len(named(desktop, "A1048576")), named(desktop, "A7")) == (1, [])


@pytest.mark.desktop
def test_an_app_that_hangs_is_left_out(desktop):
    editor = desktop.launch(["mousepad"])
    wait_for(lambda: named(desktop, "Search"))
    desktop.run(["kill", "-STOP", str(editor)])
    names = [app.name for app in accessibility.read(desktop).children]
    assert ("xfce4-panel" in names, "mousepad" in names) == (True, False)
