"""Custom metrics in a task's folder: `"func": "checks.py:function"`. See docs/writing-tasks.md.

This is the only place where a task's code runs, and only after an operator has installed it.
"""

import hashlib
import re
import symtable
import sys
import traceback
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from types import ModuleType
from typing import Any

from pydantic import RootModel

from humangap.common.errors import Refusal
from humangap.protocol.validation import Invalid, Key, suggest
from scoring.formats.actor_files import Unreadable
from scoring.metrics.base import Metric, Verdict

FORM = re.compile(r"((?:\.\./){0,2}\w[\w.-]*\.py):(\w+)")

Rules = RootModel[Any]

# Each says whether a file's SHA-256 is installed. `sessions` adds one that reads the database.
installed_lookups: list[Callable[[str], bool]] = []


class CheckFault(Refusal):
    """A task's custom metric is broken, which makes the attempt void."""


def is_installed(source: bytes) -> bool:
    return any(has(hashlib.sha256(source).hexdigest()) for has in installed_lookups)


def is_python_check(func: str) -> bool:
    return ":" in func or func.endswith(".py")


def split(func: str, key: Key) -> tuple[str, str]:
    if not (found := FORM.fullmatch(func)):
        raise Invalid(
            key,
            f'found {func!r}. Write "checks.py:function", for a file in the task\'s folder, or '
            'begin with "../" or "../../" for one above it.',
        )
    return found[1], found[2]


def metric(file: str, function: str, source: bytes, key: Key, *, has_rules: bool) -> Metric:
    """Validate the source without running it. It first runs when the metric is called."""
    try:
        symbols = symtable.symtable(source, file, "exec").get_symbols()  # type: ignore[arg-type]
    except SyntaxError as error:
        raise Invalid(key, f"{file}, line {error.lineno or 1}: {error.msg}. Correct it.") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise Invalid(key, f"{file} cannot be read as Python. Correct it.") from error
    if function not in (names := [it.get_name() for it in symbols if it.is_local()]):
        remedy = suggest(function, names) if names else "Define it."
        raise Invalid(key, f"{file} has no function {function!r}. {remedy}")

    def compare(found: bytes, expected: Any, /, **options: Any) -> Verdict:
        if has_rules:
            expected = deepcopy(expected.root)  # the metric may mutate its rules
        return _call(file, function, source, found, expected, **options)

    return Metric(compare, "file", Rules if has_rules else "file")


def _call(file: str, function: str, source: bytes, /, *values: Any, **options: Any) -> Verdict:
    if not is_installed(source):
        raise CheckFault(f"{file} is not installed. Read it, then run: humangap tasks install TASK")
    try:
        verdict = getattr(_module(file, source), function)(*values, **options)
    except Unreadable:
        raise
    except (Exception, SystemExit) as error:
        lines = [it.lineno for it in traceback.extract_tb(error.__traceback__) if it[0] == file]
        place = f"{file}, line {lines[-1]}" if lines else f"{file}:{function}"
        raise CheckFault(f"The check failed at {place}: {type(error).__name__}: {error}") from error
    match verdict:
        case Verdict(int() | float() as score, expected, found) if 0 <= score <= 1:
            return Verdict(float(score), _as_json(expected), _as_json(found))
    raise CheckFault(
        f"{file}:{function} gave {repr(verdict)[:100]}. "
        "Return Verdict(score, expected, found), with a score from 0 to 1."
    )


@cache
def _module(file: str, source: bytes) -> ModuleType:
    module = ModuleType(f"humangap_checks_{hashlib.sha256(source).hexdigest()[:16]}")
    sys.modules[module.__name__] = module  # where dataclasses and pydantic look for it
    exec(compile(source, file, "exec"), vars(module))  # noqa: S102
    return module


def _as_json(value: Any) -> Any:
    """A verdict is stored as JSON, which has no sets, dates or bytes."""
    match value:
        case None | str() | int() | float():
            return value
        case bytes():
            return value.decode(errors="replace")
        case dict():
            return {str(key): _as_json(each) for key, each in value.items()}
        case list() | tuple():
            return [*map(_as_json, value)]
        case set() | frozenset():
            return sorted(map(_as_json, value), key=str)
    return str(value)
