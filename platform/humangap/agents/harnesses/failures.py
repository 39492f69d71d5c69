"""Classifies a provider's error: by HTTP status, then by error code, and only then by its text."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

REFUSAL_CODES = {
    *("content_filter", "content_policy_violation", "image_content_policy_violation"),
    *("invalid_prompt", "bio_policy", "cyber_policy", "misalignment_policy_violation"),
}
CONTEXT_CODES = {"context_length_exceeded", "exceed_context_size_error"}
# The last is how Gemini names its daily quotas. Quotas per minute are only an outage.
ACCOUNT_CODE = re.compile(
    r"insufficient_quota|quota_exceeded|billing_\w+|\w+_spend_limit_(reached|exceeded)"
    r"|credit_balance_exhausted|.*PerDay.*"
)
# For the errors that have no code of their own.
REFUSAL_WORDS = re.compile(
    r"blocked by content filtering policy|ContentPolicyViolationError|content management policy"
)
CONTEXT_WORDS = re.compile(
    r"maximum (context|model|prompt) length|(prompt|input) is too long|max_new_tokens` must be"
    r"|(exceeds?|longer than) (the )?(model's |available )?context (window|size|length|limit)"
    r"|exceeds the maximum number of tokens|input tokens exceed",
    re.I,
)
SIZE_WORDS = re.compile(
    r"too much media|too many images|maximum number of images|at most [1-9]\d* image"
    r"|images, exceeding the maximum|many-image requests|payload size exceeds|total image size",
    re.I,
)
ACCOUNT_WORDS = re.compile(
    r"credit balance is too low|API usage limits|spend(ing)? (limit|cap)|credits are depleted"
    r"|limit: 0\b",
    re.I,
)
# Gemini says this of every quota, so it may pass in a minute.
QUOTA_WORDS = "exceeded your current quota"


class Cause(Enum):
    OUTAGE = auto()  # waiting may help
    SILENCE = auto()  # no reply in the time that the agent allows
    UNREADABLE = auto()  # not the API's reply, but perhaps a proxy's page
    ACCOUNT = auto()  # the key, or its credit
    REFUSAL = auto()  # the provider's policy stopped the model
    CONTEXT = auto()  # too many tokens
    SIZE = auto()  # too many bytes or pictures
    REQUEST = auto()  # anything else that the server would not take


class Failure(Exception):
    def __init__(self, cause: Cause, text: str, response: Any = None) -> None:
        super().__init__(text)
        self.cause, self.response = cause, response

    def ending(self, *, is_first: bool) -> str:
        """The ending, if the model is to blame. For too long a first request, its settings are."""
        if self.cause is Cause.CONTEXT and not is_first:
            return "limit"
        return "gave-up" if self.cause is Cause.REFUSAL else ""


def of_status(status: int, body: Any, response: Any = None) -> Failure:
    """`body` is the error's JSON, or its text."""
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    return Failure(_cause(status, set(_codes(body)), text), f"{status} {text}", response)


def in_good_reply(error: Any) -> Failure:
    """For an error in a reply with the status 200. Routers put the real status in its code."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and code >= 400:
        return of_status(code, error)
    text = json.dumps(error, ensure_ascii=False)
    cause = _cause(400, set(_codes(error)), "")
    return Failure(Cause.OUTAGE if cause is Cause.REQUEST else cause, text)


def of_wrong_shape(body: dict[str, Any]) -> Failure:
    """For a reply with the status 200 that lacks the API's answer."""
    if body.get("error"):
        return in_good_reply(body["error"])
    return Failure(Cause.UNREADABLE, json.dumps(body, ensure_ascii=False, default=str))


def _cause(status: int, codes: set[str], text: str) -> Cause:
    if status >= 500 or status in (408, 409, 499):
        return Cause.OUTAGE
    if status in (401, 402) or any(map(ACCOUNT_CODE.fullmatch, codes)):
        return Cause.ACCOUNT
    if status == 429:
        return Cause.ACCOUNT if ACCOUNT_WORDS.search(text) else Cause.OUTAGE
    if status == 413:
        return Cause.SIZE
    if status not in (400, 403, 422):
        return Cause.REQUEST
    if codes & REFUSAL_CODES:
        return Cause.REFUSAL
    if status == 403:
        return Cause.ACCOUNT
    if codes & CONTEXT_CODES:
        return Cause.CONTEXT
    by_words = {
        Cause.ACCOUNT: ACCOUNT_WORDS,
        Cause.SIZE: SIZE_WORDS,
        Cause.CONTEXT: CONTEXT_WORDS,
        Cause.REFUSAL: REFUSAL_WORDS,
    }
    return next((cause for cause, words in by_words.items() if words.search(text)), Cause.REQUEST)


def _codes(body: Any) -> Iterator[str]:
    """The error codes at any depth, since each provider nests them in its own way."""
    if isinstance(body, dict):
        named = (body.get(name) for name in ("code", "type", "error_code", "quotaId"))
        yield from (code for code in named if isinstance(code, str))
        body = [*body.values()]
    for part in body if isinstance(body, list) else ():
        yield from _codes(part)
