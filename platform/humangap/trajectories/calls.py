"""Typed actions as pyautogui calls, which `scoring.scripts.script_parser` reads back."""

from collections.abc import Iterable, Iterator

from humangap.protocol import actions
from humangap.protocol.actions import Action, Click, Drag, HoldButton, MoveTo, Scroll
from scoring.scripts.script_parser import MAX_LINE_LENGTH

_CLICKS = {
    ("left", 1): "click",
    ("left", 2): "doubleClick",
    ("left", 3): "tripleClick",
    ("middle", 1): "middleClick",
    ("right", 1): "rightClick",
}


def one_call_each(given: Iterable[Action]) -> Iterator[Action]:
    """The same input, with each action split up that no single pyautogui call can express."""
    for action in given:
        if isinstance(action, Click | HoldButton | Scroll) and action.relative:
            yield MoveTo(x=action.x, y=action.y, relative=True, duration=action.duration)
            here = {"x": None, "y": None, "relative": False, "duration": 0}
            yield from one_call_each([action.model_copy(update=here)])
        elif isinstance(action, Scroll) and action.duration:
            yield MoveTo(x=action.x, y=action.y, duration=action.duration)
            yield from one_call_each([Scroll(up=action.up, right=action.right)])
        elif isinstance(action, Scroll) and action.up and action.right:
            yield Scroll(x=action.x, y=action.y, up=action.up)
            yield Scroll(right=action.right)
        else:
            yield action


def to_text(given: Iterable[Action]) -> str:
    """One line, and so one step of a script, unless that would be too long."""
    calls = [_call(action) for action in one_call_each(given)]
    line = "; ".join(calls)
    fits = len(line) <= MAX_LINE_LENGTH and len(calls) <= actions.MAX_ACTIONS_IN_A_STEP
    return line if fits else "\n".join(calls)


def _call(action: Action) -> str:
    match action:
        case actions.Wait():
            return f"time.sleep({action.seconds})"
        case actions.TypeText():
            return _formatted("write", action.text, **_pace(action))
        case actions.Hotkey():
            function = "hotkey" if len(action.keys) > 1 else "press"
            return _formatted(function, *action.keys, **_pace(action))
        case actions.HoldKey():
            return _formatted("keyDown" if action.down else "keyUp", action.key)
        case _:
            return _pointer_call(action)


def _pointer_call(action: MoveTo | Click | HoldButton | Drag | Scroll) -> str:
    place = () if action.x is None and action.y is None else (action.x, action.y)
    named = _pace(action)
    if isinstance(action, MoveTo):
        return _formatted("moveRel" if action.relative else "moveTo", *place, **named)
    if isinstance(action, Scroll):
        function = "hscroll" if action.right else "scroll"
        return _formatted(function, action.right or action.up, *place)
    button = {} if action.button == "left" else {"button": action.button}
    if isinstance(action, Drag):
        return _formatted("dragRel" if action.relative else "dragTo", *place, **button, **named)
    if isinstance(action, HoldButton):
        return _formatted("mouseDown" if action.down else "mouseUp", *place, **button, **named)
    if name := _CLICKS.get((action.button, action.clicks)):
        return _formatted(name, *place, **named)
    return _formatted("click", *place, clicks=action.clicks, **button, **named)


def _pace(action: Action) -> dict[str, float]:
    return action.model_dump(include={"interval", "duration"})


def _formatted(function: str, /, *values: object, **named: object) -> str:
    arguments = [*map(repr, values), *(f"{name}={value!r}" for name, value in named.items())]
    return f"pyautogui.{function}({', '.join(arguments)})"
