import json
from functools import partial
from typing import get_args

import pytest
from anthropic.types import ComputerMemberName
from hypothesis import given
from hypothesis import strategies as st
from openai.types.responses import ComputerAction

from humangap.agents import moves
from humangap.agents.moves import Program, View
from humangap.agents.parsers import (
    anthropic_tool,
    gemini_tool,
    gestures,
    openai_tool,
    qwen,
    ui_tars,
)
from humangap.agents.parsers.replies import parse
from humangap.protocol.actions import Click, Drag, HoldKey, Hotkey, MoveTo, Scroll, TypeText, Wait

PARTS = [*"ab;<>'\"\\\n`#ü日 )", "</tool_call>", "<tool_call>", "Action:", "DONE"]
TEXT = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)
DIALECTS = ["pyautogui", "computer_13", "qwen", "ui-tars"]
CLICK, CLICKED = "```python\npyautogui.click(1, 1)\n```", [Click(x=2, y=3)]
VIEW = View((2, 3), [(100, 78)])


def tool_call(**arguments):
    return f"<tool_call>{json.dumps({'name': 'computer_use', 'arguments': arguments})}</tool_call>"


def performed(found):
    assert [move.error for move in found if move.error] == []
    return [action for move in found for action in move.actions], found[-1].ending


@given(TEXT)
def test_typed_text_arrives_unchanged(text):
    thirteen = [
        {"action_type": "TYPING", "text": text},
        {"action_type": "PRESS", "parameters": {"key": "a"}},
    ]
    replies = {
        "pyautogui": f"```python\npyautogui.write({text!r}); pyautogui.press('a')\n```",
        "computer_13": f"```json\n{json.dumps(thirteen)}\n```",
        "qwen": tool_call(action="type", text=text) + tool_call(action="key", keys=["a"]),
        "ui-tars": f"Action: type(content={text!r})\n\nhotkey(key='a')",
    }
    for dialect, reply in replies.items():
        found = parse(f"I type it.\n{reply}", dialect, View())
        assert performed(found)[0] == [TypeText(text=text), Hotkey(keys=["a"])]


@pytest.mark.parametrize(
    ("reply", "dialect", "actions", "ending"),
    [
        ("All set. ```DONE```", "pyautogui", [], "done"),
        ("```\r\nWAIT\r\n```\r\n", "pyautogui", [Wait(seconds=2)], ""),
        (
            "```\npyautogui.click(\n  10,\n  20)\nDONE\n```",
            "pyautogui",
            [Click(x=20, y=60)],
            "done",
        ),
        ("```pyautogui.click(tag_1)```", "pyautogui", [Click(x=100, y=78)], ""),
        (
            "import pyperclip\npyperclip.copy('ü')\npyautogui.hotkey('ctrl', 'v')",
            "pyautogui",
            [TypeText(text="ü")],
            "",
        ),
        ("```DONE``` The task is complete.", "pyautogui", [], "done"),
        ("It is not there.\n```\nFAIL\n```", "pyautogui", [], "impossible"),
        (f"{CLICK}\nIf that does not work I will answer ```FAIL```.", "pyautogui", CLICKED, ""),
        (f"{CLICK}\nAfter that I will say ```DONE```.", "pyautogui", CLICKED, ""),
        (f"{CLICK}\n```DONE```", "pyautogui", CLICKED, "done"),
        (f"<think>Or\n```DONE```\n</think>{CLICK}", "pyautogui", CLICKED, ""),
        (f"I need\n```\n=SUM(A1)\n```\n```text\nB7\n```\n{CLICK}", "pyautogui", CLICKED, ""),
        (
            "1. So:\n   ```Python\n   import time\n   pyautogui.click(1, 1)\n   ```",
            "pyautogui",
            CLICKED,
            "",
        ),
        ("FAIL", "computer_13", [], "impossible"),
        ('```\n{"action_type": "FAIL"}\n```', "computer_13", [], "impossible"),
        (
            '{"action_type": "CLICK", "x": 1, "y": 1, "num_clicks": 2}',
            "computer_13",
            [Click(x=2, y=3, clicks=2)],
            "",
        ),
        ('{"action_type": "SCROLL", "dx": 0, "dy": -3}', "computer_13", [Scroll(up=-3)], ""),
        (tool_call(action="scroll", pixels=-500), "qwen", [Scroll(up=-5)], ""),
        (tool_call(action="scroll", pixels=-5), "qwen", [Scroll(up=-5)], ""),
        (tool_call(action="terminate", status="failure"), "qwen", [], "gave-up"),
        (tool_call(action="terminate", status="infeasible"), "qwen", [], "impossible"),
        ("Action: click(start_box='[10, 10, 30, 30]')", "ui-tars", [Click(x=40, y=60)], ""),
        (
            "Action: drag(start_point='<point>1 1</point>', end_point='<point>2 2</point>')",
            "ui-tars",
            [MoveTo(x=2, y=3), Drag(x=4, y=6)],
            "",
        ),
        ("Action: type(content='it's\nhere\\n')", "ui-tars", [TypeText(text="it's\nhere\n")], ""),
        ("Action: call_user()", "ui-tars", [], "gave-up"),
    ],
)
def test_replies(reply, dialect, actions, ending):
    assert performed(parse(reply, dialect, VIEW)) == (actions, ending)


def called(calls, name, arguments):
    return moves.build("", partial(gestures.call, calls, name, arguments), VIEW)


SHIFTED = [HoldKey(key="shift", down=True), Click(x=2, y=3), HoldKey(key="shift", down=False)]


@pytest.mark.parametrize(
    ("tool", "name", "arguments", "actions"),
    [
        (anthropic_tool, "left_click", {"coordinate": [1, 1], "text": "shift"}, SHIFTED),
        (
            anthropic_tool,
            "key",
            {"text": "Page_Down", "repeat": 2},
            [Hotkey(keys=["pagedown"])] * 2,
        ),
        (anthropic_tool, "key", {"text": "ctrl++"}, [Hotkey(keys=["ctrl", "+"])]),
        (anthropic_tool, "key", {"text": "Control_L+minus"}, [Hotkey(keys=["control", "-"])]),
        (
            anthropic_tool,
            "scroll",
            {"scroll_direction": "left", "scroll_amount": 2},
            [Scroll(right=-2)],
        ),
        (openai_tool, "click", {"x": 1, "y": 1, "keys": ["SHIFT"]}, SHIFTED),
        (openai_tool, "keypress", {"keys": ["META", "ARROWUP"]}, [Hotkey(keys=["super", "up"])]),
        (openai_tool, "scroll", {"x": 1, "y": 1, "scroll_y": 30}, [Scroll(x=2, y=3, up=-1)]),
        (gemini_tool, "scroll", {"x": 1, "y": 1, "direction": "up"}, [Scroll(x=2, y=3, up=3)]),
        (gemini_tool, "triple_click", {"x": 1, "y": 1}, [Click(x=2, y=3, clicks=3)]),
    ],
)
def test_the_makers_calls(tool, name, arguments, actions):
    assert performed([called(tool.CALLS, name, arguments)]) == (actions, "")


def test_every_action_that_the_makers_sdks_name_is_known():
    assert set(get_args(ComputerMemberName)) == set(anthropic_tool.CALLS)
    kinds = [it.model_fields["type"].annotation for it in get_args(get_args(ComputerAction)[0])]
    assert {get_args(kind)[0] for kind in kinds} == set(openai_tool.CALLS)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot do this, so I FAIL.", "no code block"),
        ("```\nimport os\nos.system('x')\n```", "not run as Python"),
        ("```\npyautogui.click(1, 1)\n```\n```bash\nls\n```", "not run"),
        ("```\npyautogui.click(tag_2)\n```", "no mark 2"),
        ("I say ```DONE``` or ```FAIL```.", "no code block"),
        ("```\n# thinking\n```", "no action"),
        ("```\n" + "(" * 5000 + "\n```", "too many"),
        ("```\n" + "pyautogui.click(clicks=1000)\n" * 21 + "```", "at most 20000"),
    ],
    ids=range(8),
)
def test_what_cannot_be_used_says_why_and_does_nothing(reply, cause):
    (move,) = moves.within_limits(parse(reply, "pyautogui", View()))
    assert (cause in move.error, move.actions, move.program) == (True, [], None)


def test_with_code_granted_plain_calls_still_go_through_the_door():
    reply = "```\npyautogui.click(1, 1)\n```\n```python\nprint(1)\n```"
    first, second = parse(reply, "pyautogui", View(), allow_code=True)
    assert (first.actions, second.program) == ([Click(x=1, y=1)], Program("python", "print(1)"))
    for slip in ("Finished", "```python\npyautogui.press('nokey')\n```"):
        assert parse(slip, "pyautogui", View(), allow_code=True)[0].error


@pytest.mark.parametrize(
    ("reply", "dialect"),
    [
        (tool_call(action="left_click", coordinates=[5, 6]), "qwen"),
        ("Action: type(content='it's\nAction: finished()", "ui-tars"),
        (f"Action: click(point={'9' * 400}+1j)", "ui-tars"),
        (json.dumps({"action_type": "PRESS", "key": ["a"] * 2000, "presses": 1000}), "computer_13"),
    ],
    ids=range(4),
)
def test_a_malformed_action_is_an_error_and_never_other_input(reply, dialect):
    (move,) = parse(reply, dialect, View())
    assert (bool(move.error), move.actions) == (True, [])


PIECES = ["```", "\n", "pyautogui.", "click", "write", "(", ")", "1e999", "'a'", ",", "tag_1", "["]
PIECES += ["]", "{", "}", '"action_type"', ":", '"CLICK"', '"HOTKEY"', '"x"', "null", "DONE", "\0"]
PIECES += ["1", "Action: ", "point=", "<tool_call>", '"arguments"', '"action"', "**"]
PIECES += ["<function=type>", "<parameter=text>", "</parameter>", "</function>", "type(content='"]
PIECES += ["')", "\\", "<point>", "computer.", "terminate", "keys=", "0.5", "## Code:\n"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(DIALECTS))
def test_any_reply_is_parsed_or_goes_back(reply, dialect):
    found = parse(reply, dialect, VIEW)
    assert any(move.error or move.actions or move.ending for move in found)


NAMES = ["x", "y", "text", "keys", "key", "coordinate", "path", "region", "duration", "pixels"]
NAMES += ["point", "direction"]
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=3))
def test_any_call_is_parsed_or_goes_back(arguments):
    for tool in (anthropic_tool, openai_tool, gemini_tool, qwen, ui_tars):
        for name in tool.CALLS:
            move = called(tool.CALLS, name, arguments)
            assert not (move.error and move.actions)
