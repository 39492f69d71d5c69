"""Failure signals: heuristics on an attempt's input for why it failed. See docs/signals.md."""

import math
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

DEAD_CLICK, NEAR_TARGET, LOOP = "dead-click", "near-target", "loop"
EARLY_DONE, WRONG_VALUE = "early-done", "wrong-value"
SIGNALS = (DEAD_CLICK, NEAR_TARGET, LOOP, EARLY_DONE, WRONG_VALUE)
NEED_AN_EXAMPLE = (NEAR_TARGET, EARLY_DONE, WRONG_VALUE)
NONE = "none"

SAME_PIXELS, NEAR_PIXELS = 5, 60
MIN_COSINE, MIN_OVERLAP = 0.8, 0.8
LOOP_REPEATS, LONGEST_LOOP = 3, 4
TYPE, PRESS = "Type", "Press"

ScreenChange = NDArray[np.int8]


@dataclass(frozen=True)
class InputAction:
    """`effect` is how a click or drag changed each patch of the screen, if that is known."""

    verb: str
    text: str = ""
    points: tuple[tuple[int, int], ...] = ()
    effect: ScreenChange | None = None


def find(
    actions: list[InputAction], examples: list[list[InputAction]], *, said_done: bool
) -> list[str]:
    """The signals that an attempt shows. `examples` are attempts that solved the same instance."""
    actions, examples = _merge_typing(actions), [*map(_merge_typing, examples)]
    found = {DEAD_CLICK: _has_dead_click(actions), LOOP: _has_loop(actions)}
    if examples:
        closest = max(examples, key=lambda it: _alignment(actions, it).ratio())
        found[NEAR_TARGET] = _misses_a_target(actions, examples)
        shortest = min(map(len, examples))
        found[EARLY_DONE] = said_done and _leaves_out_work(actions, closest, shortest)
        found[WRONG_VALUE] = _has_wrong_value(actions, closest, examples)
    return [name for name in SIGNALS if found.get(name)]


def leaning(signals: list[str]) -> str | None:
    """Grounding or planning. Dead clicks count last, since they also follow a planning error."""
    if NEAR_TARGET in signals:
        return "grounding"
    if {LOOP, EARLY_DONE, WRONG_VALUE} & set(signals):
        return "planning"
    return "grounding" if DEAD_CLICK in signals else None


def _merge_typing(actions: list[InputAction]) -> list[InputAction]:
    """Join typing that a pause or a Backspace split, so that the final text is compared."""
    whole: list[InputAction] = []
    for action in actions:
        typed = whole[-1].text if whole and whole[-1].verb == TYPE else None
        if typed is not None and action.verb == TYPE:
            whole[-1] = InputAction(TYPE, typed + action.text)
        elif typed and (action.verb, action.text) == (PRESS, "Backspace"):
            whole[-1] = InputAction(TYPE, typed[:-1])
        else:
            whole.append(action)
    return whole


def _has_dead_click(actions: list[InputAction]) -> bool:
    """A click before typing may only have placed the caret."""
    following = [*(it.verb for it in actions[1:]), ""]
    return any(
        action.effect is not None and not action.effect.any() and verb != TYPE
        for action, verb in zip(actions, following, strict=False)
    )


def _has_loop(actions: list[InputAction]) -> bool:
    for length in range(1, LONGEST_LOOP + 1):
        streak = 0
        for place in range(length, len(actions)):
            streak = streak + 1 if _is_same(actions[place - length], actions[place]) else 0
            block = actions[place - length + 1 : place + 1]
            if streak >= length * (LOOP_REPEATS - 1) and not all(map(_is_navigation, block)):
                return True
    return False


def _is_navigation(action: InputAction) -> bool:
    is_plain_key = action.verb == PRESS and "+" not in action.text.removeprefix("Shift+")
    return is_plain_key or action.verb.startswith("Scroll")


def _misses_a_target(actions: list[InputAction], examples: list[list[InputAction]]) -> bool:
    targets = [it for example in examples for it in example if it.points]
    clicks = [it for it in actions if it.points]
    missed = [it for it in targets if not any(_hits(click, it) for click in clicks)]
    strays = [it for it in clicks if not any(_hits(it, target) for target in targets)]
    return any(_distance(stray, target) <= NEAR_PIXELS for stray in strays for target in missed)


def _leaves_out_work(actions: list[InputAction], example: list[InputAction], shortest: int) -> bool:
    matched = sum(block.size for block in _alignment(actions, example).get_matching_blocks())
    is_part_of_it = len(actions) < len(example) and matched >= MIN_OVERLAP * len(actions)
    return is_part_of_it or len(actions) < shortest / 2


def _has_wrong_value(
    actions: list[InputAction], example: list[InputAction], examples: list[list[InputAction]]
) -> bool:
    matcher = _alignment(actions, example)
    known = {it.text for each in examples for it in each if it.verb == TYPE}
    return matcher.ratio() >= MIN_OVERLAP and any(
        action.verb == TYPE and action.text not in known
        for start, _, size in matcher.get_matching_blocks()
        for action in actions[start : start + size]
    )


def _alignment(actions: list[InputAction], example: list[InputAction]) -> "SequenceMatcher[object]":
    """Align two sequences of actions, ignoring which text they type."""

    def key(action: InputAction) -> object:
        if not action.points:
            return action.verb, "" if action.verb == TYPE else action.text
        return len([*takewhile(lambda target: not _hits(action, target), example)])

    return SequenceMatcher(None, [*map(key, actions)], [*map(key, example)], autojunk=False)


def _is_same(one: InputAction, other: InputAction) -> bool:
    if one.points:
        return _distance(one, other) <= SAME_PIXELS
    return (one.verb, one.text) == (other.verb, other.text)


def _hits(click: InputAction, target: InputAction) -> bool:
    """Whether a click hit the target: it is very close, or near and changed the screen alike."""
    distance = _distance(click, target)
    if distance <= SAME_PIXELS or distance > 4 * NEAR_PIXELS:
        return distance <= SAME_PIXELS
    if click.effect is None or target.effect is None:
        return False
    one, other = click.effect.astype(np.float32), target.effect.astype(np.float32)
    return bool(np.vdot(one, other) > MIN_COSINE * np.linalg.norm(one) * np.linalg.norm(other))


def _distance(one: InputAction, other: InputAction) -> float:
    if one.verb != other.verb or not one.points:
        return math.inf
    return max(map(math.dist, one.points, other.points))
