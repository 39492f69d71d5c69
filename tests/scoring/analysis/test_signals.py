"""The rules of docs/signals.md."""

from dataclasses import replace

import numpy as np
import pytest

from scoring.analysis.signals import InputAction, find, leaning


def click(x, y, patch):
    """Without a patch it changes nothing."""
    effect = np.zeros((4, 4), np.int8)
    if patch is not None:
        effect.flat[patch] = 100
    return InputAction("Click", points=((x, y),), effect=effect)


MENU, ITEM, FIELD = click(40, 20, 0), click(60, 50, 1), click(400, 300, None)
NAME, ENTER, SAVE = (
    InputAction("Type", "May"),
    InputAction("Press", "Enter"),
    InputAction("Press", "Ctrl+S"),
)
SOLVED = [MENU, ITEM, FIELD, NAME, ENTER, SAVE]
MISTYPED = [InputAction("Type", "Mat"), InputAction("Press", "Backspace"), InputAction("Type", "y")]


@pytest.mark.parametrize(
    ("acts", "signals", "leans"),
    [
        (SOLVED, [], None),
        ([MENU, click(130, 52, 1), *SOLVED[2:]], [], None),
        ([MENU, ITEM, FIELD, *MISTYPED, ENTER, SAVE], [], None),
        ([MENU, click(60, 75, 2), *SOLVED[2:]], ["near-target"], "grounding"),
        ([MENU, click(60, 75, None), *SOLVED[2:]], ["dead-click", "near-target"], "grounding"),
        ([MENU, click(60, 75, None), *SOLVED[1:]], ["dead-click"], "grounding"),
        ([MENU, click(700, 500, 2), *SOLVED[2:]], [], None),
        ([click(60, 50, None), *SOLVED[2:]], ["dead-click", "early-done"], "planning"),
        (SOLVED[:-1], ["early-done"], "planning"),
        ([], ["early-done"], "planning"),
        ([*SOLVED[:3], replace(NAME, text="June"), ENTER, SAVE], ["wrong-value"], "planning"),
        ([MENU, InputAction("Press", "Esc")] * 3, ["loop"], "planning"),
        ([MENU, InputAction("Press", "Esc")] * 2 + SOLVED, [], None),
        ([InputAction("Press", "Down")] * 9 + [InputAction("Scroll down")] * 9 + SOLVED, [], None),
    ],
)
def test_each_slip_has_its_signals(acts, signals, leans):
    found = find(acts, [SOLVED], said_done=True)
    assert (found, leaning(found)) == (signals, leans)


def test_without_an_example_or_a_done_there_are_fewer_signals():
    assert find([click(60, 75, None)], [], said_done=True) == ["dead-click"]
    assert find([MENU], [SOLVED], said_done=False) == []


def test_what_any_example_did_is_no_slip():
    other = [click(60, 75, 2), FIELD, InputAction("Type", "may"), ENTER, SAVE]
    assert find(other, [SOLVED, other], said_done=True) == []
