"""Every dialect hits what it sees. Each stand-in finds the target in the picture that it got."""

import contextlib
import json
from pathlib import Path

import pytest

from sessions.lifecycle import conditions
from tests.humangap import fake_chat
from tests.humangap.agents import fake_makers
from tests.humangap.agents.support import (
    agent_file,
    centre_of,
    chat_picture,
    in_thousandths,
)
from tests.support import NOTE, definition, rule, step, write_task

TEXT = "a;b'c\"<d>"
SCREENS = [(1600, 1200), (1920, 1080), (1024, 768)]
MAGENTA = (255, 0, 255)


def qwen(**arguments):
    return (
        f"<tool_call>\n{json.dumps({'name': 'computer_use', 'arguments': arguments})}\n</tool_call>"
    )


def written(dialect, x, y):
    return {
        "pyautogui": f"```python\npyautogui.click({x}, {y}); pyautogui.write({TEXT!r})\nDONE\n```",
        "computer_13": json.dumps(
            [
                {"action_type": "CLICK", "x": x, "y": y},
                {"action_type": "TYPING", "text": TEXT},
                "DONE",
            ]
        ),
        "qwen": qwen(action="left_click", coordinate=[x, y])
        + qwen(action="type", text=TEXT)
        + qwen(action="terminate", status="success"),
        "ui-tars": f"Thought: There.\nAction: click(start_box='<|box_start|>({x},{y})<|box_end|>')"
        f"\n\ntype(content={TEXT!r})\n\nfinished()",
    }[dialect]


def converted(point, seen, coordinates):
    if coordinates == "fractions":
        return round(point[0] / seen.width, 4), round(point[1] / seen.height, 4)
    return in_thousandths(point, seen) if coordinates == "thousandths" else point


def prompted(dialect, coordinates="pixels", **_):
    def answer(body):
        seen = chat_picture(body)
        if coordinates == "pixels28":  # as Qwen2.5-VL's own processor would
            seen = seen.resize([round(side / 28) * 28 for side in seen.size])
        point = centre_of(MAGENTA, seen)
        return written(dialect, *converted(point, seen, coordinates))

    return fake_chat.serving(answer)


def native(harness, **_):
    def think(turn, seen, _):
        if turn:
            return "Done."
        x, y = centre_of(MAGENTA, seen)
        far, low = in_thousandths((x, y), seen)
        return {
            "anthropic": [
                {"action": "left_click", "coordinate": [x, y]},
                {"action": "type", "text": TEXT},
            ],
            "openai": [{"type": "click", "x": x, "y": y}, {"type": "type", "text": TEXT}],
            "gemini": [{"name": "click", "x": far, "y": low}, {"name": "type", "text": TEXT}],
        }[harness]

    return fake_makers.SERVERS[harness](think)


AGENTS = {
    "pyautogui": {"dialect": "pyautogui"},
    "computer_13": {"dialect": "computer_13", "max_picture_side": 900},
    "opencua": {"dialect": "pyautogui", "coordinates": "fractions"},
    "qwen3": {"dialect": "qwen", "coordinates": "thousandths"},
    "qwen2.5": {"dialect": "qwen", "coordinates": "pixels28"},
    "ui-tars-1": {"dialect": "ui-tars", "coordinates": "thousandths"},
    "ui-tars-1.5": {"dialect": "ui-tars", "coordinates": "pixels28", "max_picture_side": 1200},
    **{harness: {"harness": harness} for harness in fake_makers.SERVERS},
}


def target_task(folder, screen, text=TEXT):
    source = Path(__file__).with_name("target.py").read_text()
    config = [
        step("launch", command=["python3", "-c", source, NOTE]),
        step("execute", command=f"until [ -e {NOTE} ]; do sleep 0.05; done", shell=True),
    ]
    task = definition(config=config, humangap={"screen": screen})
    task["evaluator"]["expected"] = rule(expected=f"hit {text}")
    return write_task(folder, task)


@pytest.mark.desktop
@pytest.mark.parametrize("screen", SCREENS, ids=str)
@pytest.mark.slow
def test_every_dialect_hits_its_target_and_types_its_text(demo, tmp_path, screen):
    with contextlib.ExitStack() as stack:
        arguments = []
        for name, own in AGENTS.items():
            server = stack.enter_context((native if "harness" in own else prompted)(**own))
            arguments += ["--agent", agent_file(tmp_path, server.url, name=name, **own)]
        attempts = demo.humangap.json("run", target_task(tmp_path, screen), *arguments)["attempts"]
    assert [it["score"] for it in attempts] == [1] * len(AGENTS), [it["checks"] for it in attempts]


@pytest.mark.desktop
def test_a_program_runs_in_the_desktop_only_where_the_run_grants_it(demo, tmp_path):
    def answer(body):
        x, y = centre_of(MAGENTA, chat_picture(body))
        if len(body["messages"]) > 2:
            return "```DONE```"
        loop = f"for part in {[TEXT[:3], TEXT[3:]]}:\n    pyautogui.write(part)"
        return f"```python\npyautogui.click({x}, {y})\n{loop}\n```\n```bash\necho $HOME\n```"

    task, found = target_task(tmp_path, (800, 600)), []
    for grant in ([], ["--allow-code"]):
        with fake_chat.serving(answer) as server:
            file = agent_file(tmp_path, server.url, name=f"coder{len(grant)}")
            (it,) = demo.humangap.json("run", task, "--agent", file, *grant)["attempts"]
        told = server.requests[-1]["messages"][-1]["content"][1]["text"]
        found.append((it["actor"], it["may_run_code"], it["score"], "/home/user" in told))
        assert ("not run" in told) == (not grant)
    assert found == [("coder0", False, 0, False), ("coder1 (with code)", True, 1, True)]


@pytest.mark.parametrize(
    ("changes", "points_in", "shrinks_to", "advice"),
    [
        ({}, "fractions", None, 'Set coordinates = "fractions"'),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ({"coordinates": "fractions"}, "fractions", None, None),
                ({"coordinates": "thousandths"}, "thousandths", None, None),
                ({}, "thousandths", None, 'Set coordinates = "thousandths"'),
                ({"coordinates": "fractions"}, "thousandths", None, '= "thousandths"'),
                ({}, "pixels", 1024, "longest side were 102"),
                ({"dialect": "qwen"}, "thousandths", None, "Check the dialect"),
            ]
        ),
    ],
)
def test_calibrate_names_the_wrong_setting(
    humangap, tmp_path, changes, points_in, shrinks_to, advice
):
    corners = {"Archive": (0, 0), "Print": (0.67, 0), "Share": (0.33, 0.33)}
    corners |= {"Rename": (0, 0.67), "Export": (0.67, 0.67)}

    def answer(body):
        left, top = next(it for name, it in corners.items() if name in str(body["messages"][0]))
        seen = chat_picture(body)
        seen.thumbnail([shrinks_to or 9999] * 2)
        point = centre_of((8, 103, 165), seen, (left, top, left + 0.33, top + 0.33))
        return f"```\npyautogui.click{converted(point, seen, points_in)}\n```"

    with fake_chat.serving(answer) as server:
        file = agent_file(tmp_path, server.url, **changes)
        result = humangap.json("agents", "calibrate", file, status=bool(advice))
    told = server.requests[0]["messages"][0]["content"]
    assert conditions.briefing() in told
    assert "You have 100 turns" in told
    if advice:
        assert advice in result["advice"]
    else:
        assert (result["hits"], result["median_error"] < 3) == (5, True)
