"""Normalizes text files, so that two files with the same meaning compare as equal."""

import ast
import configparser
import re
import warnings
from collections.abc import Callable
from typing import Any

from scoring.formats.actor_files import Unreadable
from scoring.io import textfiles

MAX_LENGTH = 2**15
# An unclosed string or comment matches to the end, which keeps the time linear.
_STRING = r'("(?:[^"\\]|\\.?)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)


def lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.removeprefix("\ufeff").rstrip().splitlines()]


def line_set(text: str) -> list[str]:
    return sorted(" ".join(line.split()) for line in lines(text) if line)


def words(text: str) -> list[str]:
    return text.removeprefix("\ufeff").split()


def strict_json(text: str) -> Any:
    try:
        return textfiles.shallow_json(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise Unreadable(str(error)) from error


def json_with_comments(text: str) -> Any:
    """As VS Code reads its settings: with comments, and with a comma after the last item."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda it: it[1] or " ", text)
    return strict_json(text if text.strip() else "{}")


def ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(delimiters="=")
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise Unreadable("it is not a valid settings file") from error
    return {name: dict(parser[name]) for name in parser.sections()}


def python(text: str) -> list[str]:
    """The program's lines in a standard layout, without comments. It is parsed and never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return lines(ast.unparse(ast.parse(text[:MAX_LENGTH].removeprefix("\ufeff"))))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unreadable("it is not valid Python") from error


READERS: dict[str, Callable[[str], Any]] = {
    "exact": lambda text: text.splitlines(keepends=True),
    "lines": lines,
    "line_set": line_set,
    "words": words,
    "json": strict_json,
    "jsonc": json_with_comments,
    "ini": ini,
    "python": python,
}
