"""The words of the prompted baseline."""

from humangap.agents.definition import ModelAgent

SEEN = {
    "screenshot": "a screenshot",
    "tree": "a table of what is on the screen, with each thing's top-left corner and size",
    "both": "a screenshot, and a table of what is on it with each thing's top-left corner and size",
    "marks": (
        "a screenshot with numbered boxes, and a table of them. tag_7 stands for the centre of "
        "box 7, as in pyautogui.click(tag_7)"
    ),
}
DIALECTS = {
    "pyautogui": """pyautogui calls with plain values, like this:
```python
pyautogui.click(200, 300)
pyautogui.write("some text\\n")
pyautogui.hotkey("ctrl", "s")
```
There are also doubleClick, rightClick, moveTo, dragTo, scroll, press and time.sleep. Variables, \
loops and other Python are not run.""",
    "computer_13": """a JSON action or a list of them, like this:
```json
[{"action_type": "CLICK", "x": 200, "y": 300}, {"action_type": "TYPING", "text": "some text"}]
```
The types are MOVE_TO and DRAG_TO (x, y), CLICK (x, y, button, num_clicks), RIGHT_CLICK and \
DOUBLE_CLICK (x, y), MOUSE_DOWN and MOUSE_UP (button), SCROLL (dx, dy; positive is up), TYPING \
(text), PRESS, KEY_DOWN and KEY_UP (key), and HOTKEY (keys).""",
}
BRIEFING = "Do what the task asks, and save your work. Some tasks cannot be done."


def system(agent: ModelAgent, briefing: str, instruction: str, size: tuple[int, int]) -> str:
    return f"""You work at a Linux desktop with its mouse and keyboard. {briefing or BRIEFING}

Each turn you get {SEEN[agent.mode]}. x runs from 0 at the left to {size[0]}, and y from 0 at the \
top to {size[1]}. You have {agent.max_steps} turns.

Say briefly what you see and will do. Then give one code block with {DIALECTS[agent.dialect]}

Give ```DONE``` once the task is done, ```FAIL``` if it cannot be done, or ```WAIT``` to wait.

The task: {instruction}"""


def turn(table: str, error: str) -> str:
    complaint = error and f"Nothing was done, since your last reply could not be used: {error}"
    return "\n\n".join(filter(None, [complaint, table, "This is the screen now. What is next?"]))
