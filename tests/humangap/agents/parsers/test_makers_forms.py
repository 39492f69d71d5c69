"""The forms that Qwen, UI-TARS and OpenCUA write. The examples are model-written."""

import inspect
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.agents.moves import View
from humangap.agents.parsers import anthropic_tool, gemini_tool, openai_tool, qwen, ui_tars
from humangap.agents.parsers.replies import parse
from humangap.protocol.actions import (
    Click,
    Drag,
    HoldButton,
    HoldKey,
    Hotkey,
    MoveTo,
    Scroll,
    TypeText,
    Wait,
)
from tests.humangap.agents.parsers.test_dialects import TEXT, VIEW, called, performed, tool_call

CLICKED, SAVED = [Click(x=2, y=3)], [Hotkey(keys=["ctrl", "s"])]
CLICK = "click(point='<point>1 1</point>')"


def xml_call(**arguments):
    values = {name: it if isinstance(it, str) else json.dumps(it) for name, it in arguments.items()}
    inner = "".join(f"<parameter={name}>\n{it}\n</parameter>\n" for name, it in values.items())
    return f"<tool_call>\n<function=computer_use>\n{inner}</function>\n</tool_call>"


def with_ctrl(*inner):
    return [HoldKey(key="ctrl", down=True), *inner, HoldKey(key="ctrl", down=False)]


@pytest.mark.parametrize("written", [tool_call, xml_call])
@pytest.mark.parametrize(
    ("action", "arguments", "actions", "ending"),
    [
        ("click", {"coordinate": [1, 1]}, CLICKED, ""),
        ("click", {"coordinate": {"y": 2, "x": 1}}, [Click(x=2, y=6)], ""),
        ("left_click", {"coordinate": "[[1, 1]", "keys": ["ctrl"]}, with_ctrl(*CLICKED), ""),
        ("scroll", {"pixels": -30, "text": "ctrl"}, with_ctrl(Scroll(up=-30)), ""),
        ("scroll", {"pixels": 3, "direction": "down"}, [Scroll(up=-3)], ""),
        ("hscroll", {"pixels": 300, "keys": ["ctrl"]}, with_ctrl(Scroll(right=3)), ""),
        (
            "left_click_drag",
            {"coordinate": [1, 1], "duration": 2},
            [Drag(x=2, y=3, duration=2)],
            "",
        ),
        ("type", {"text": 42}, [TypeText(text="42")], ""),
        ("type", {"text": " [1]\n"}, [TypeText(text=" [1]\n")], ""),
        ("type", {"text": "a", "coordinate": [1, 1]}, [MoveTo(x=2, y=3), TypeText(text="a")], ""),
        ("key", {"keys": ["keys=[ctrl", "s]"]}, SAVED, ""),
        ("key", {"keys": "['ctrl', 's']"}, SAVED, ""),
        ("key", {"keys": "Ctrl + S"}, SAVED, ""),
        ("key", {"keys": ["ctrl", "]"]}, [Hotkey(keys=["ctrl", "]"])], ""),
        ("key", {"keys": "["}, [Hotkey(keys=["["])], ""),
        ("key_down", {"keys": ["ctrl"]}, [HoldKey(key="ctrl", down=True)], ""),
        ("left_mouse_up", {"coordinate": [1, 1]}, [HoldButton(x=2, y=3, down=False)], ""),
        ("wait", {"time": 3, "text": ""}, [Wait(seconds=3)], ""),
        ("answer", {"text": "42"}, [], "done"),
        ("terminate", {}, [], "done"),
        ("call_user", {"text": "Which file?"}, [], "gave-up"),
        ("call_user", {"text": "This is not possible in GIMP."}, [], "impossible"),
    ],
)
def test_qwen(written, action, arguments, actions, ending):
    reply = f"Action: Go on.\n{written(action=action, **arguments)}"
    assert performed(parse(reply, "qwen", VIEW)) == (actions, ending)


JSON = json.dumps({"name": "computer_use", "arguments": {"action": "click", "coordinate": [1, 1]}})
XML = xml_call(action="click", coordinate=[1, 1])


@pytest.mark.parametrize(
    "reply",
    [
        f"Action: Click.\n⚗\n{JSON}\n⚗",
        json.dumps(
            {"name": "computer_use", "arguments": json.dumps(json.loads(JSON)["arguments"])}
        ),
        XML.replace("\n", ""),
        XML.replace("</parameter>\n", ""),
        XML.removeprefix("<tool_call>"),
        XML.replace("<parameter=action>", "<parameter=computer_use>\n<parameter=action>"),
        f"<think>{xml_call(action='terminate')}</think>{XML}",
    ],
)
def test_qwens_slips_in_its_tags(reply):
    assert performed(parse(reply, "qwen", VIEW)) == (CLICKED, "")


@pytest.mark.parametrize(
    ("reply", "actions", "ending"),
    [
        (f"<computer_env>\nAction: {CLICK}\n</computer_env>", CLICKED, ""),
        (f"<Thought>So.</Thought>\nAction: {CLICK}\n</Output>", CLICKED, ""),
        (f"Action\uff1a{CLICK}[EOS]", CLICKED, ""),
        (f"```\nAction: {CLICK}\n```\nThat opens it (I hope).", CLICKED, ""),
        (CLICK, CLICKED, ""),
        (f"Action: hotkey(key='esc')\n\nAction: {CLICK}", CLICKED, ""),
        (f"Thought: Action: click(the menu) is next.\nAction: {CLICK}", CLICKED, ""),
        ("Action: click(point='<point>1 1</point>)", CLICKED, ""),
        ("Action: click(point='<point>1 1</point>", CLICKED, ""),
        ("Action: click(start_box=[0, 0, 2, 2])", CLICKED, ""),
        (f"Action: press(key='ctrl')\n\n{CLICK}\n\nrelease(key='ctrl')", with_ctrl(*CLICKED), ""),
        ("Action: press(key='shift')", [HoldKey(key="shift", down=True)], ""),
        ("Action: press(key='enter')", [Hotkey(keys=["enter"])], ""),
        (
            "Action: press(key='a')\n\nrelease(key='a')\n\nwait()",
            [HoldKey(key="a", down=True), HoldKey(key="a", down=False), Wait(seconds=5)],
            "",
        ),
        ("Action: hotkey(hotkey='ctrl + s')", SAVED, ""),
        ("Action: hotkey(key='ctrl +')", [Hotkey(keys=["ctrl", "+"])], ""),
        ("Action: hotkey(key='page down')", [Hotkey(keys=["pagedown"])], ""),
        ("Action: scroll(start_box='', direction='up')", [Scroll(up=5)], ""),
        ("Action: scroll(direction='Down')", [Scroll(up=-5)], ""),
        (
            "Action: type(content='it's')\n\nhotkey(key='ctrl s')",
            [TypeText(text="it's"), *SAVED],
            "",
        ),
        ("Action: type(content='f('a')\ng('b')')", [TypeText(text="f('a')\ng('b')")], ""),
        (r"Action: type(content='C:\Users\bin\n')", [TypeText(text="C:\\Users\\bin\n")], ""),
        ("Action: finished(content='The note's text is stored.')", [], "done"),
        ("<think>So.</think>\n<answer>\n2\n</answer>", [], "done"),
        ("Thought: It cannot be done.\nAction: call_user()", [], "impossible"),
        (
            "<seed:tool_call_a1><function_a1=click><parameter_a1=point><point>1 1</point>"
            "</parameter_a1></function_a1></seed:tool_call_a1>",
            CLICKED,
            "",
        ),
    ],
)
def test_ui_tars(reply, actions, ending):
    assert performed(parse(reply, "ui-tars", VIEW)) == (actions, ending)


@pytest.mark.parametrize("allow_code", [False, True])
@pytest.mark.parametrize(
    ("code", "actions", "ending"),
    [
        ("computer.triple_click(x=1, y=1)", [Click(x=2, y=3, clicks=3)], ""),
        ("computer.triple_click(1, 1)", [Click(x=2, y=3, clicks=3)], ""),
        ("pyautogui.hotkey(keys=['ctrl', 'S'])", SAVED, ""),
        ("computer.wait()", [Wait(seconds=20)], ""),
        ("computer.terminate(status='success', answer='''It\nfailed.''')", [], "done"),
        ("computer.terminate(status='failure')", [], "impossible"),
    ],
)
def test_opencua(code, actions, ending, allow_code):
    reply = (
        f"## Thought:\nNot\n```bash\nls\n```\n## Action:\nGo on.\n## Code:\n```code\n{code}\n```"
    )
    found = parse(reply, "pyautogui", VIEW, allow_code=allow_code)
    assert (performed(found), len(found)) == ((actions, ending), 1)


@given(TEXT)
def test_text_in_xml_arrives_unchanged(text):
    reply = xml_call(action="type", text=text) + xml_call(action="key", keys=["ctrl", "s"])
    assert performed(parse(reply, "qwen", View()))[0] == [TypeText(text=text), *SAVED]


@given(st.text("ab '\"(),=\n", max_size=20).filter(lambda it: it.count("'") == 1))
def test_ui_tars_need_not_escape_a_quote(inner):
    text = inner.replace("'", "'s")
    reply = f"Action: type(content='{text}')\n\nhotkey(key='ctrl s')\n</computer_env>"
    assert performed(parse(reply, "ui-tars", View()))[0] == [TypeText(text=text), *SAVED]


@given(st.data())
def test_a_reply_that_is_cut_off_types_no_part_of_its_text(data):
    replies = [(xml_call(action="type", text="one two"), "qwen")]
    replies += [(tool_call(action="type", text="one two"), "qwen")]
    replies += [("Action: type(content='one two')", "ui-tars")]
    reply, dialect = data.draw(st.sampled_from(replies))
    (move,) = parse(reply[: data.draw(st.integers(0, len(reply)))], dialect, View())
    assert move.actions == ([] if move.error else [TypeText(text="one two")])


# Two values for each argument that any dialect has.
VALUES = {
    **dict.fromkeys(["x", "y", "start_x", "start_y", "end_x", "end_y", "pixels"], (5, 9)),
    **dict.fromkeys(["scroll_amount", "repeat", "duration", "time", "seconds"], (5, 9)),
    **dict.fromkeys(["scroll_x", "scroll_y", "magnitude_in_pixels"], (500, 900)),
    **dict.fromkeys(["coordinate", "start_coordinate", "point", "end_point"], ([5, 5], [9, 9])),
    **dict.fromkeys(["direction", "scroll_direction"], ("up", "down")),
    **dict.fromkeys(["text", "content"], ("ctrl", "alt")),
    **dict.fromkeys(["key", "keys"], ("shift", "super")),
    "button": ("left", "right"),
    "press_enter": (False, True),
    "status": ("success", "failure"),
    "region": ([0, 0, 5, 5], [0, 0, 9, 9]),
    "path": ([{"x": 5, "y": 5}] * 2, [{"x": 9, "y": 9}] * 2),
}
TOOLS = [anthropic_tool, openai_tool, gemini_tool, qwen, ui_tars]


@pytest.mark.parametrize("tool", TOOLS, ids=lambda it: it.__name__)
def test_every_argument_has_an_effect_or_is_refused(tool):
    dropped = []
    for name, function in tool.CALLS.items():
        parameters = inspect.signature(function).parameters.values()
        needed = {it.name: VALUES[it.name][0] for it in parameters if it.default is it.empty}
        for argument, values in VALUES.items():
            one, other = (called(tool.CALLS, name, needed | {argument: it}) for it in values)
            if one == other and not (one.error or one.ending):  # an ending's words ask for nothing
                dropped.append((name, argument))
    assert dropped == []


@pytest.mark.parametrize(
    ("tool", "name", "arguments", "actions"),
    [
        (
            anthropic_tool,
            "left_mouse_down",
            {"coordinate": [1, 1]},
            [HoldButton(x=2, y=3, down=True)],
        ),
        (
            gemini_tool,
            "scroll",
            {"x": 1, "y": 1, "direction": "up", "magnitude": 800, "intent": "Go up"},
            [Scroll(x=2, y=3, up=8)],
        ),
        (
            openai_tool,
            "click",
            {"x": 1, "y": 1, "button": "back", "keys": ["CTRL"]},
            with_ctrl(MoveTo(x=2, y=3), Hotkey(keys=["alt", "left"])),
        ),
    ],
)
def test_the_makers_less_usual_arguments(tool, name, arguments, actions):
    assert performed([called(tool.CALLS, name, arguments)]) == (actions, "")


def test_computer_13_scrolls_where_it_is_told_to():
    reply = json.dumps({"action_type": "SCROLL", "dy": -3, "x": 1, "y": 1})
    assert performed(parse(reply, "computer_13", VIEW)) == ([Scroll(x=2, y=3, up=-3)], "")
    assert "'keys'" in parse(reply.replace('"x"', '"keys"'), "computer_13", VIEW)[0].error
