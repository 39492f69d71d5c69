"""One form of log line for every process, which names its attempt and holds no secret."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# In each, what follows the first group is hidden.
SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"((?:/|%2F)(?:demo|enter|join|shared)(?:/|%2F))[\w-]{16,}",  # links that let one in
        r"((?:token|key|secret|password|signature|session_id)=)[^\s&'\"]+",
        r"(\b(?:Bearer|Token) '?)[\w.~+/=-]{16,}",
        r"(\bhg_)[\w-]{16,}",  # keys for the HTTP API
        r"(://[^\s/:@]*:)[^\s/]+(?=@)",  # a password in an address
    )
]
SECRET_VARIABLE = re.compile(r"(KEY|SECRET|TOKEN|PASSWORD)$")
MIN_SECRET_LENGTH = 12  # a shorter value, such as "none", would hide common words
HIDDEN = "[hidden]"

_attempt: ContextVar[str] = ContextVar("attempt", default="-")


@contextmanager
def about(attempt_id: object) -> Iterator[None]:
    """Lines logged in here carry this id, as do those of asyncio tasks that start in here."""
    before = _attempt.set(str(attempt_id))
    try:
        yield
    finally:
        _attempt.reset(before)


class _WithoutSecrets(logging.Formatter):
    """It works on the whole text, since tracebacks and libraries quote addresses too."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for name, value in os.environ.items():
            if SECRET_VARIABLE.search(name) and len(value.strip()) >= MIN_SECRET_LENGTH:
                text = text.replace(value.strip(), HIDDEN)
        for secret in SECRETS:
            text = secret.sub(rf"\1{HIDDEN}", text)
        return text


def _name_attempt(record: logging.LogRecord) -> bool:
    record.attempt = _attempt.get()
    return True


def _name_route(record: logging.LogRecord) -> bool:
    """In place of a request's path, in which a mistyped link has its key where no pattern looks."""
    if request := getattr(record, "request", None):
        found = getattr(request, "resolver_match", None)
        route = f"/{found.route}" if found else "(no route)"
        if isinstance(record.args, tuple):
            record.args = tuple(route if str(it).startswith("/") else it for it in record.args)
        if found and "attempt_id" in found.kwargs:
            record.attempt = found.kwargs["attempt_id"]
    return True


CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": _WithoutSecrets,
            "fmt": "%(asctime)s %(levelname)s %(name)s attempt=%(attempt)s: %(message)s",
        }
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "plain",
            "filters": [_name_attempt, _name_route],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
