import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.common.errors import Refusal
from humangap.protocol import actions as a
from scoring.scripts import script_parser
from scoring.taskfile.templates import Renderer


def parsed(text):
    return [action for step in script_parser.parse(text, "s.txt").steps for action in step.actions]


@pytest.mark.parametrize(
    ("line", "actions"),
    [
        ("pyautogui.click(10, 20)", [a.Click(x=10, y=20)]),
        ("pyautogui.click((10.4, 19.6), button='RIGHT')", [a.Click(x=10, y=20, button="right")]),
        ("pyautogui.doubleClick(x=1, y=2)", [a.Click(x=1, y=2, clicks=2)]),
        ("pyautogui.moveRel(-5, 0, 0.5)", [a.MoveTo(x=-5, y=0, relative=True, duration=0.5)]),
        ("pyautogui.dragTo(3, 4, duration=1)", [a.Drag(x=3, y=4, duration=1)]),
        ("pyautogui.click(1, 2, 3, 0.2)", [a.Click(x=1, y=2, clicks=3, interval=0.2)]),
        ("pyautogui.rightClick(1, 2, 0, 3)", [a.Click(x=1, y=2, button="right", duration=3)]),
        (
            "pyautogui.press(['a', 'b'], 2, 0.3)",
            [a.Hotkey(keys=["a"]), a.Hotkey(keys=["b"], interval=0.3)] * 2,
        ),
        ("pyautogui.scroll(-3, 5, 6)", [a.Scroll(x=5, y=6, up=-3)]),
        ("pyautogui.press('Tab', presses=2)", [a.Hotkey(keys=["Tab"])] * 2),
        ("pyautogui.hotkey(['ctrl', 's'])", [a.Hotkey(keys=["ctrl", "s"])]),
        ("pyautogui.typewrite('a;b # c', interval=1)", [a.TypeText(text="a;b # c", interval=1)]),
        (
            "import time; time.sleep(1); pyautogui.keyUp('alt')",
            [a.Wait(seconds=1), a.HoldKey(key="alt", down=False)],
        ),
        ("  WAIT  # for the dialog", [a.Wait(seconds=2)]),
    ],
)
def test_a_line_becomes_typed_actions(line, actions):
    assert parsed(line) == actions


def test_a_script_ends_at_done_or_fail():
    text = "import pyautogui\r\n\r\n# note\r\nWAIT\r\n```FAIL```\r\nWAIT"
    script = script_parser.parse(text, "s.txt")
    assert (len(script.steps), script.ending) == (1, "impossible")
    assert script_parser.parse("WAIT", "s.txt").ending == "done"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("open({path!r}, 'w')", "not run as Python"),
        ("import os", "not run as Python"),
        ("pyautogui.write(open({path!r}, 'w').name)", "not a plain value"),
        ("pyautogui.clik(1, 2)", "Did you mean 'pyautogui.click'"),
        ("pyautogui.click(1, 2", "never closed"),
        ("pyautogui.click(1, 2, speed=3)", "unexpected keyword argument 'speed'"),
        ("pyautogui.click('ok.png')", "found 'ok.png'"),
        ("pyautogui.press('entr')", "'entr' is not a key"),
        ("pyautogui.click(find())", "give a name, a role or a colour"),
        ("pyautogui.click(find('OK', rol='x'))", "Did you mean 'role'"),
        ("pyautogui.click(find('OK', gone=True))", "write find"),
        ("pyautogui.write('a', interval=-1)", "greater than or equal to 0"),
        ("time.sleep(1e9)", "less than or equal to 600"),
        ("pyautogui.press(['a', 'b'], 1000)", "more than 1000 actions"),
        pytest.param("pyautogui.click(" + "-" * 9000 + "1)", "line 2", id="deep"),
    ],
)
def test_anything_else_is_refused_with_its_line_and_never_run(tmp_path, line, message):
    with pytest.raises(Refusal, match=message) as refusal:
        parsed("WAIT\n" + line.format(path=str(tmp_path / "made")))
    assert str(refusal.value).startswith("s.txt, line 2: ")
    assert not (tmp_path / "made").exists()


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_typed_text_is_kept_exactly(text):
    assert parsed(f"pyautogui.write({text!r})") == [a.TypeText(text=text)]
    files = {"s.txt": b"""pyautogui.write('{{ x }}'); pyautogui.write("{{ x }}{{ '<' }}")"""}
    filled = Renderer(files, {"x": f"{text}\n"}).file("s.txt", is_script=True)
    assert parsed(filled) == [a.TypeText(text=f"{text}\n"), a.TypeText(text=f"{text}\n<")]


def test_targets_become_points_and_a_wait_is_no_step():
    line = 'wait_for("A"); pyautogui.click(find("B")); pyautogui.scroll(-2, find(role="list"))'
    both, wait = script_parser.parse(f"{line}\nwait_for('C', gone=True)", "s.txt").steps
    assert [it.name or it.role for it in both.targets] == ["A", "B", "list"]
    aimed = both.at([(0, 0), (1, 2), (3, 4)])
    assert aimed.actions == [a.Click(x=1, y=2), a.Scroll(x=3, y=4, up=-2)]
    assert parsed(aimed.text) == aimed.actions  # the log holds what was done
    assert wait.at([(0, 0)]) is None


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=4), st.lists, max_leaves=4
)
calls = st.builds(
    lambda name, arguments: f"{name}({', '.join(map(repr, arguments))})",
    st.sampled_from(list(script_parser.CALLS)),
    st.lists(values, max_size=4),
)


@given(calls | st.text())
def test_any_line_gives_actions_that_the_gateway_accepts_or_a_refusal(line):
    with contextlib.suppress(Refusal):
        actions = parsed(line)
        assert a.ACTIONS.validate_json(a.ACTIONS.dump_json(actions)) == actions
