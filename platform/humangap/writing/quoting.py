"""Quotes text for a solution, which is a template. A parameter's value becomes its expression."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from scoring.taskfile.templates import Values

# A shorter value inside a list or a dict would too often match typed text by chance.
MIN_NESTED_LENGTH = 3
# A value does not match inside a word, nor inside a number such as 12.50.
_BEFORE, _AFTER = r"(?<![^\W_])(?!(?<=\d[.,])\d)", r"(?![^\W_])(?!(?<=\d)[.,]\d)"


class Quoter:
    def __init__(self, values: Values) -> None:
        self._expressions: dict[str, str] = {}
        for expression, text in _leaves(values):
            if text.strip() and (expression in values or len(text) >= MIN_NESTED_LENGTH):
                self._expressions.setdefault(text, expression)
        longest_first = sorted(self._expressions, key=len, reverse=True)
        any_value = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._value = re.compile(f"{_BEFORE}({any_value}){_AFTER}")

    def __call__(self, text: str) -> str:
        pieces = [
            f"{{{{ {self._expressions[piece]} }}}}" if place % 2 else _literal(piece)
            for place, piece in enumerate(self._value.split(text))
        ]
        return f'"{"".join(pieces)}"'


def comment(text: str) -> str:
    return "# " + re.sub(r"\{(?=[{%#])", "{ ", " ".join(text.split()))


def _literal(text: str) -> str:
    """A brace that would begin a tag of the template is escaped in Python's way."""
    return re.sub(r"\{(?=[{%#]|$)", r"\\x7b", json.dumps(text, ensure_ascii=False)[1:-1])


def _leaves(values: Values) -> Iterator[tuple[str, str]]:
    """The shallowest first, so that `firm` is preferred to `firms[2]`."""
    unseen: deque[tuple[str, Any]] = deque(it for it in values.items() if it[0].isidentifier())
    while unseen:
        expression, value = unseen.popleft()
        if isinstance(value, list):
            unseen += ((f"{expression}[{index}]", each) for index, each in enumerate(value))
        elif isinstance(value, dict):
            plain = (key for key in value if key.isidentifier() and not hasattr(dict, key))
            unseen += ((f"{expression}.{key}", value[key]) for key in plain)
        elif value is not None and not isinstance(value, bool):
            yield expression, str(value)
