import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.protocol.actions import ACTIONS
from humangap.protocol.keysyms import UNICODE_BASE, keysym
from scoring.scripts import script_parser
from sessions.eventlog import gestures
from vm_gateway.capture.events import Button, Key


def keys(t, *names):
    down = [Key(t=t, keysym=keysym(name), down=True) for name in names]
    return down + [each.model_copy(update={"down": False}) for each in reversed(down)]


def press(t, start, end=None, button=1):
    places = {True: start, False: end or start}
    return [Button(t=t, button=button, down=down, x=x, y=y) for down, (x, y) in places.items()]


def test_raw_input_is_grouped_into_actions():
    raw = [
        *press(1, (10, 10)),
        *press(1.2, (11, 10)),
        *press(2, (10, 10), (90, 10)),
        *press(3, (5, 5), button=5),
        *press(3.1, (5, 5), button=5),
        *keys(4, "shift", "H"),
        *keys(4.2, " "),
        *keys(4.4, "ï"),
        *keys(9, "x"),
        *keys(9.1, "ctrlright", "s"),
        *keys(9.2, "enter"),
        *press(10, (7, 8), button=3),
    ]
    assert [(gesture.t, gesture.verb, gesture.detail) for gesture in gestures.group(raw)] == [
        (1, "Double-click", "10, 10"),
        (2, "Drag", "10, 10 to 90, 10"),
        (3, "Scroll down", "5, 5"),
        (4, "Type", "H ï"),
        (9, "Type", "x"),
        (9.1, "Press", "Ctrl+S"),
        (9.2, "Press", "Enter"),
        (10, "Right-click", "7, 8"),
    ]


def holding(name, *inner):
    down, up = keys(inner[0].t, name)
    return [down, *inner, up]


def notches(t, place, button, count):
    return press(t, place, button=button) * count


@pytest.mark.parametrize(
    ("raw", "steps"),
    [
        (press(1, (1, 2), button=3), ["rightClick(1, 2)"]),
        (press(1, (1, 2)) + press(1.2, (2, 2)), ["doubleClick(1, 2)"]),
        (press(1, (1, 2)) * 4, ["tripleClick(1, 2)", "click(1, 2)"]),
        (press(1, (1, 2), (50, 2), button=2), ["moveTo(1, 2); dragTo(50, 2, button='middle')"]),
        (
            holding("shiftright", *press(1, (1, 2))) + press(2, (1, 2)),
            ["keyDown('shift'); click(1, 2); keyUp('shift')", "click(1, 2)"],
        ),
        (
            [press(1, (1, 2))[0], *holding("ctrl", press(2, (50, 2))[1])],
            ["keyDown('ctrl'); moveTo(1, 2); dragTo(50, 2); keyUp('ctrl')"],
        ),
        (
            notches(1, (1, 2), 5, 2) + notches(1, (2, 2), 5, 1) + notches(2, (90, 2), 5, 1),
            ["scroll(-3, 1, 2); scroll(-1, 90, 2)"],
        ),
        (
            holding("ctrl", *notches(1, (1, 2), 4, 2)) + notches(1, (1, 2), 4, 1),
            ["keyDown('ctrl'); scroll(2, 1, 2); keyUp('ctrl'); scroll(1, 1, 2)"],
        ),
        (notches(1, (1, 2), 6, 1001), ["hscroll(-1000, 1, 2); hscroll(-1, 1, 2)"]),
        (keys(1, "shift", "H") + keys(1, " ") + keys(1, "ï"), ["write('H ï')"]),
        (keys(1, "a") * 10_001, [f"write('{'a' * 10_000}'); write('a')"]),
        (keys(1, "shift", "ctrl", "S"), ["hotkey('ctrl', 'shift', 's')"]),
        (keys(1, "super", "d"), ["hotkey('win', 'd')"]),
        ([Key(keysym=0xFF8D, down=True)], ["press('enter')"]),
        ([Key(keysym=0xFE51, down=True), *press(1, (1, 2), button=8)], ["", ""]),
    ],
)
def test_each_entry_has_the_actions_that_repeat_it(raw, steps):
    def parsed(step):
        line = "; ".join(f"pyautogui.{call}" for call in step.split("; "))
        return script_parser.parse(line, "test").steps[0].actions if step else []

    assert [gesture.actions for gesture in gestures.group(raw)] == [parsed(step) for step in steps]


KEYSYM = st.integers(0, 2**32 - 1) | st.integers(0, 0xFF) | st.integers(0xFF00, 0xFFFF)
KEYSYM |= st.integers(UNICODE_BASE, UNICODE_BASE + 0x10FFFF) | st.integers(0xFFE1, 0xFFEC)
PLACE = dict.fromkeys("xy", st.sampled_from([0, 3, 2**16 - 1]))
INPUT = st.builds(Key, keysym=KEYSYM) | st.builds(Button, button=st.integers(1, 8), **PLACE)


@given(st.lists(INPUT, min_size=20))
def test_whatever_a_browser_sends_gives_valid_actions(raw):
    for gesture in gestures.group(raw):
        assert ACTIONS.validate_json(ACTIONS.dump_json(gesture.actions)) == gesture.actions
