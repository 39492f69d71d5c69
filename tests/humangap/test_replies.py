import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.agents.replies import Unparsable, View, parse
from vm_gateway.actions import Click, Hotkey, Scroll, TypeText, Wait

TEXT = st.text("ab;<>'\"\\\n`#ü日 ", max_size=20)


@given(TEXT)
def test_typed_text_arrives_unchanged_in_both_dialects(text):
    code = {
        "pyautogui": f"python\nimport pyautogui\npyautogui.write({text!r}); pyautogui.press('a')",
        "computer_13": "json\n"
        + json.dumps(
            [
                {"action_type": "TYPING", "text": text},
                {"action_type": "PRESS", "parameters": {"key": "a"}},
            ]
        ),
    }
    for dialect, block in code.items():
        found = parse(f"I type it.\n```{block}\n```", dialect, View()).actions
        assert found == [TypeText(text=text), Hotkey(keys=["a"])]


@pytest.mark.parametrize(
    ("reply", "dialect", "actions", "ending"),
    [
        ("All set. ```DONE```", "pyautogui", [], "done"),
        ("FAIL", "computer_13", [], "impossible"),
        ('```\n{"action_type": "FAIL"}\n```', "computer_13", [], "impossible"),
        ("```\nWAIT\n```", "pyautogui", [Wait(seconds=2)], ""),
        (
            "```python\npyautogui.click(\n  10,\n  20)\nDONE\n```",
            "pyautogui",
            [Click(x=20, y=60)],
            "done",
        ),
        ("```pyautogui.click(tag_1)```", "pyautogui", [Click(x=100, y=78)], ""),
        (
            '```json\n{"action_type": "CLICK", "x": 1, "y": 1, "num_clicks": 2}\n```',
            "computer_13",
            [Click(x=2, y=3, clicks=2)],
            "",
        ),
        ('{"action_type": "SCROLL", "dx": 0, "dy": -3}', "computer_13", [Scroll(up=-3)], ""),
    ],
)
def test_replies(reply, dialect, actions, ending):
    move = parse(reply, dialect, View((2, 3), [(100, 78)]))
    assert (move.actions, move.ending) == (actions, ending)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot do this, so I FAIL.", "no code block"),
        ("```\nimport os\nos.system('x')\n```", "not run as Python"),
        ("```\npyautogui.click(tag_2)\n```", "no mark 2"),
        ("```\n# thinking\n```", "between 1 and"),
        ("```\n" + "(" * 5000 + "\n```", "too many"),
    ],
    ids=range(5),
)
def test_what_cannot_be_used_says_why(reply, cause):
    with pytest.raises(Unparsable, match=cause):
        parse(reply, "pyautogui", View())


PIECES = [
    "```",
    "\n",
    "pyautogui.",
    "click",
    "write",
    "(",
    ")",
    "1e999",
    "'a'",
    ",",
    "tag_1",
    "[",
    "]",
]
PIECES += ["{", "}", '"action_type"', ":", '"CLICK"', '"HOTKEY"', '"x"', "null", "DONE", "\0", "1"]


@given(
    st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["pyautogui", "computer_13"])
)
def test_any_reply_is_parsed_or_goes_back(reply, dialect):
    with contextlib.suppress(Unparsable):
        move = parse(reply, dialect, View())
        assert move.actions or move.ending
