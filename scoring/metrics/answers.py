"""The metric for a free-text answer to a question. See docs/checks/files.md."""

import re
from decimal import Decimal

from pydantic import Field

from humangap.protocol.validation import OneOrMore, Strict
from scoring.metrics.base import Verdict

MAX_LENGTH = 300
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:[ ']\d{3}\b|[.,]\d+)*")
# A number's digits, with separators of thousands and a decimal point or a decimal comma.
_NUMBER_FORMATS = {
    re.compile(r"-?(\d+|\d{1,3}([, ']\d{3})+)(\.\d+)?"): str.maketrans("", "", ", '"),
    re.compile(r"-?(\d+|\d{1,3}([. ']\d{3})+)(,\d+)?"): str.maketrans(",", ".", ". '"),
}


class Answer(Strict, frozen=True, coerce_numbers_to_str=True):
    expected: OneOrMore = Field(min_length=1)
    wrong: OneOrMore = []
    ignore: OneOrMore = []


def check_answer(found: str, rules: Answer) -> Verdict:
    text = found.strip()[: MAX_LENGTH + 1].casefold()
    is_short = len(text) <= MAX_LENGTH
    for piece in rules.ignore:
        text = re.sub(rf"(?<![\w.,]){re.escape(piece.casefold())}(?![.,]?\d|\w)", ";", text)
    is_right = any(_contains_answer(text, it) for it in rules.expected)
    is_hedged = any(_words(it) in _words(text) for it in rules.wrong)
    score = float(is_short and is_right and not is_hedged)
    return Verdict(score, rules.expected[0], found.strip()[:MAX_LENGTH])


def _contains_answer(text: str, answer: str) -> bool:
    if not _PLAIN_NUMBER.fullmatch(answer):
        return _words(answer) in _words(text)
    numbers = _NUMBER.findall(text)
    return bool(numbers) and all(Decimal(answer) in _values(it) for it in numbers)


def _values(number: str) -> list[Decimal]:
    translations = (it for form, it in _NUMBER_FORMATS.items() if form.fullmatch(number))
    return [Decimal(number.translate(it)) for it in translations]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W\d_]+|\d+", text.casefold()), ""])
