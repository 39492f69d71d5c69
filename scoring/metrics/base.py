"""What every metric takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

# What a verdict shows: so many slips, and so many characters of each.
MAX_SHOWN_MISMATCHES, MAX_QUOTED = 6, 200


class Verdict(NamedTuple):
    score: float
    expected: Any
    found: Any


@dataclass(frozen=True)
class Metric:
    """`compare(found, expected, **options)`, with the form in which it wants the first two.

    `expects` is a model of the `rules`, or "file" for a gold file's content.
    """

    compare: Callable[..., Verdict]
    reads: Literal["text", "file"]
    expects: type[BaseModel] | Literal["file"]


def equal(expected: Any, found: Any) -> Verdict:
    return Verdict(float(found == expected), expected, found)
