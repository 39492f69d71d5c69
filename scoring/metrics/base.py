"""The interface of a metric, and helpers that build its verdict."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel

# A verdict shows at most this many mismatches, and quotes this many characters of a value.
MAX_SHOWN_MISMATCHES, MAX_QUOTED = 6, 200

Mismatch = tuple[str, str]  # expected, found
MismatchAt = tuple[str, Any, Any]  # where, expected, found


class Verdict(NamedTuple):
    score: float
    expected: Any
    found: Any


@dataclass(frozen=True)
class Metric:
    """`compare(found, expected, **options)`, and the types of its first two arguments.

    `expects` is the model that validates the task's `rules`, or "file" for a gold file's bytes.
    """

    compare: Callable[..., Verdict]
    reads: Literal["text", "file"]
    expects: type[BaseModel] | Literal["file"]

    @classmethod
    def from_signature(cls, compare: Callable[..., Verdict]) -> Self:
        found, expected, *_ = inspect.get_annotations(compare).values()
        reads: Literal["text", "file"] = "text" if found is str else "file"
        return cls(compare, reads, "file" if expected is bytes else expected)


def verdict_of(mismatches: Iterable[Mismatch], success: str, max_length: int = 300) -> Verdict:
    if not (shown := list(islice(mismatches, MAX_SHOWN_MISMATCHES))):
        return Verdict(1.0, success, success)
    return Verdict(0.0, *([it[side][:max_length] for it in shown] for side in (0, 1)))


def equal(expected: Any, found: Any) -> Verdict:
    return Verdict(float(found == expected), expected, found)
