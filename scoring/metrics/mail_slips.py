"""What the checks of Thunderbird share: reading leniently, and naming what is wrong."""

import re
from collections.abc import Iterable

from scoring.metrics.base import MAX_SHOWN_MISMATCHES, Verdict

# Patterns of what may stand between thousands. A text is read with each in turn.
_THOUSANDS = (",", r"\.", r"[\s'\u2019]")

Slip = tuple[str, str]  # expected, found


def verdict(slips: list[Slip], success: str) -> Verdict:
    if not slips:
        return Verdict(1.0, success, success)
    return Verdict(
        0.0, *([it[side][:300] for it in slips[:MAX_SHOWN_MISMATCHES]] for side in (0, 1))
    )


def mentions(text: str, phrase: str) -> bool:
    """As whole words, whatever the case and spacing. 1,250.00, 1.250,00 and 1 250 are 1250."""
    wanted = _plain(phrase, ",")
    return not phrase or any(wanted in _plain(text, it) for it in _THOUSANDS)


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"


def _plain(text: str, separator: str) -> str:
    """With a blank at each end, so that `in` finds whole words."""
    grouped = rf"(?<!\d)\d{{1,3}}(?:{separator}\d{{3}}(?!\d))+"
    text = re.sub(grouped, lambda it: re.sub(r"\D", "", it[0]), text.casefold())
    text = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", text)
    words = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text)
    return " ".join(["", *(it.rstrip("0").rstrip(".") if "." in it else it for it in words), ""])
