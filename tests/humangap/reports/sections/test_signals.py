"""Failure signals, from real desktops to the report."""

import pytest

from tests.support import NOTE, definition, rule, step, write_task

pytestmark = pytest.mark.desktop

SAVE = """pyautogui.click(find("File", role="menu"))
pyautogui.click(find("Save", role="menu item"))"""
SCRIPTS = {
    "value": 'pyautogui.write("hullo")\n' + SAVE,
    "early": 'pyautogui.write("hello")',
    "dead": 'pyautogui.write("hullo")\npyautogui.click(400, 400)\npyautogui.hotkey("ctrl", "s")',
    "right": 'pyautogui.write("hello")\n' + SAVE,
}


@pytest.mark.slow
def test_a_later_success_explains_earlier_failures(humangap, tmp_path):
    config = [step("write_file", files={NOTE: ""}), step("open", path=NOTE)]
    task = definition(config=config, humangap={"screen": [800, 600]})
    task["evaluator"] |= {"func": "match_lines", "expected": rule(expected=["hello"])}
    path, agents = write_task(tmp_path, task), []
    for name, script in SCRIPTS.items():
        (tmp_path / name).write_text(script)
        agents += ["--agent", f"script:{tmp_path / name}"]
    humangap.json("run", path, *agents)
    seen = {
        (
            row["actor"],
            row["outcome"],
            *(
                name
                for name, it in row.items()
                if it == 1.0 and name not in ("attempts", "compared")
            ),
        )
        for row in humangap.json("report")["signals"]
    }
    assert seen == {
        ("script:value", "Failed", "wrong_value"),
        ("script:early", "Failed", "early_done"),
        ("script:dead", "Failed", "dead_click"),
        ("script:right", "Solved"),
    }
