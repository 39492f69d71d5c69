"""Signs of why an attempt went as it did, from its input. The rules are in docs/signals.md."""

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
MIN_CHANGE_SIMILARITY, MIN_SEQUENCE_SIMILARITY = 0.8, 0.8
LOOP_REPEATS, LONGEST_LOOP = 3, 4
TYPE, PRESS = "Type", "Press"

ScreenChange = NDArray[np.int8]


@dataclass(frozen=True)
class InputAction:
    """`effect` is how a click or drag changed each patch of the screen, where that is known."""

    verb: str
    text: str = ""
    points: tuple[tuple[int, int], ...] = ()
    effect: ScreenChange | None = None


def find(
    acts: list[InputAction], examples: list[list[InputAction]], *, said_done: bool
) -> list[str]:
    """`examples` solved the same task instance."""
    acts, examples = _merge_typing(acts), [*map(_merge_typing, examples)]
    found = {DEAD_CLICK: _has_dead_click(acts), LOOP: _has_loop(acts)}
    if examples:
        closest = max(examples, key=lambda it: _alignment(acts, it).ratio())
        found[NEAR_TARGET] = _misses_a_target(acts, examples)
        found[EARLY_DONE] = said_done and _leaves_out_work(acts, closest, min(map(len, examples)))
        found[WRONG_VALUE] = _has_wrong_value(acts, closest, examples)
    return [name for name in SIGNALS if found.get(name)]


def leaning(signals: list[str]) -> str | None:
    """After a slip in the plan, later clicks often change nothing too. So that counts last."""
    if NEAR_TARGET in signals:
        return "grounding"
    if {LOOP, EARLY_DONE, WRONG_VALUE} & set(signals):
        return "planning"
    return "grounding" if DEAD_CLICK in signals else None


def _merge_typing(acts: list[InputAction]) -> list[InputAction]:
    """A pause or a mended slip of the finger makes no other text."""
    whole: list[InputAction] = []
    for act in acts:
        typed = whole[-1].text if whole and whole[-1].verb == TYPE else None
        if typed is not None and act.verb == TYPE:
            whole[-1] = InputAction(TYPE, typed + act.text)
        elif typed and (act.verb, act.text) == (PRESS, "Backspace"):
            whole[-1] = InputAction(TYPE, typed[:-1])
        else:
            whole.append(act)
    return whole


def _has_dead_click(acts: list[InputAction]) -> bool:
    """A click before typing may only have placed the caret."""
    following = [*(it.verb for it in acts[1:]), ""]
    return any(
        act.effect is not None and not act.effect.any() and verb != TYPE
        for act, verb in zip(acts, following, strict=False)
    )


def _has_loop(acts: list[InputAction]) -> bool:
    for length in range(1, LONGEST_LOOP + 1):
        streak = 0
        for place in range(length, len(acts)):
            streak = streak + 1 if _is_same(acts[place - length], acts[place]) else 0
            block = acts[place - length + 1 : place + 1]
            if streak >= length * (LOOP_REPEATS - 1) and not all(map(_is_navigation, block)):
                return True
    return False


def _is_navigation(act: InputAction) -> bool:
    is_plain_key = act.verb == PRESS and "+" not in act.text.removeprefix("Shift+")
    return is_plain_key or act.verb.startswith("Scroll")


def _misses_a_target(acts: list[InputAction], examples: list[list[InputAction]]) -> bool:
    targets = [it for example in examples for it in example if it.points]
    clicks = [it for it in acts if it.points]
    missed = [it for it in targets if not any(_hits(click, it) for click in clicks)]
    strays = [it for it in clicks if not any(_hits(it, target) for target in targets)]
    return any(_distance(stray, target) <= NEAR_PIXELS for stray in strays for target in missed)


def _leaves_out_work(acts: list[InputAction], example: list[InputAction], shortest: int) -> bool:
    matched = sum(block.size for block in _alignment(acts, example).get_matching_blocks())
    is_part_of_it = len(acts) < len(example) and matched >= MIN_SEQUENCE_SIMILARITY * len(acts)
    return is_part_of_it or len(acts) < shortest / 2


def _has_wrong_value(
    acts: list[InputAction], example: list[InputAction], examples: list[list[InputAction]]
) -> bool:
    matcher = _alignment(acts, example)
    known = {it.text for each in examples for it in each if it.verb == TYPE}
    return matcher.ratio() >= MIN_SEQUENCE_SIMILARITY and any(
        act.verb == TYPE and act.text not in known
        for start, _, size in matcher.get_matching_blocks()
        for act in acts[start : start + size]
    )


def _alignment(acts: list[InputAction], example: list[InputAction]) -> "SequenceMatcher[object]":
    """Aligns two ways, whatever text they type."""

    def key(act: InputAction) -> object:
        if not act.points:
            return act.verb, "" if act.verb == TYPE else act.text
        return len([*takewhile(lambda target: not _hits(act, target), example)])

    return SequenceMatcher(None, [*map(key, acts)], [*map(key, example)], autojunk=False)


def _is_same(one: InputAction, other: InputAction) -> bool:
    if one.points:
        return _distance(one, other) <= SAME_PIXELS
    return (one.verb, one.text) == (other.verb, other.text)


def _hits(click: InputAction, target: InputAction) -> bool:
    """A target is wider than a point, and a click elsewhere on it has the same effect."""
    distance = _distance(click, target)
    if distance <= SAME_PIXELS or distance > 4 * NEAR_PIXELS:
        return distance <= SAME_PIXELS
    if click.effect is None or target.effect is None:
        return False
    one, other = click.effect.astype(np.float32), target.effect.astype(np.float32)
    return bool(
        np.vdot(one, other) > MIN_CHANGE_SIMILARITY * np.linalg.norm(one) * np.linalg.norm(other)
    )


def _distance(one: InputAction, other: InputAction) -> float:
    if one.verb != other.verb or not one.points:
        return math.inf
    return max(map(math.dist, one.points, other.points))
