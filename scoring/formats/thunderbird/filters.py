"""Parses Thunderbird's filters, and simulates where they would move an incoming email."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from scoring.formats.actor_files import Unreadable
from scoring.formats.thunderbird.messages import Email

MAX_LENGTH, MAX_LINE = 50_000, 2_000
ON_ARRIVAL = 0x01 | 0x20  # before or after the check for spam
_TERM = re.compile(r'\(([^,()]+),([^,()]+),(?:"((?:\\.|[^"\\])*)"|([^)]*))\)')
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "is": str.__eq__,
    "begins with": str.startswith,
    "ends with": str.endswith,
}
_OPPOSITES = {"doesn't contain": "contains", "isn't": "is"}

Filter = list[tuple[str, str]]  # its lines, as key and value


def active(rules_file: str) -> Iterator[Filter]:
    if len(rules_file) > MAX_LENGTH or any(len(it) > MAX_LINE for it in rules_file.split("\n")):
        raise Unreadable("the filters are too long")
    for text in re.split(r"^name=", rules_file, flags=re.MULTILINE)[1:]:
        lines = re.findall(r'^(\w+)="(.*)"\r?$', text.replace('\\"', '"'), re.MULTILINE)
        kind = dict(lines).get("type", "")
        is_on_arrival = re.fullmatch(r"[0-9]{1,4}", kind) and int(kind) & ON_ARRIVAL
        if ("enabled", "yes") in lines and is_on_arrival:
            yield lines


def destination(filters: list[Filter], message: Email) -> str:
    for lines in filters:
        if not _holds(dict(lines).get("condition", ""), message):
            continue
        for (_, action), (_, value) in zip(lines, [*lines[1:], ("", "")], strict=True):
            if action == "Move to folder":
                return unquote(value.split("/", 3)[-1])
            if action == "Delete":
                return "Trash"
        if ("action", "Stop execution") in lines:
            break
    return "Inbox"


def _holds(condition: str, message: Email) -> bool:
    outcomes = [
        _matches(field, test, (quoted or bare).casefold(), message)
        for field, test, quoted, bare in _TERM.findall(condition)
    ]
    join = all if condition.startswith("AND") else any
    return condition == "ALL" or (bool(outcomes) and join(outcomes))


def _matches(field: str, test: str, value: str, message: Email) -> bool:
    """A condition on an unsupported field, such as the date, never matches."""
    name, address = message.sender
    sender = [name, address] + [f"{name} <{address}>"] * test.startswith(("contains", "doesn't"))
    texts = {
        "subject": [message.subject],
        "body": [message.text],
        "from": sender,
        "to": [*message.to],
        "cc": [*message.cc],
        "to or cc": [*message.to, *message.cc],
        "all addresses": [*sender, *message.to, *message.cc],
    }.get(field)
    if texts is None or not (passes := _TESTS.get(_OPPOSITES.get(test, test))):
        return False
    return any(passes(it.casefold(), value) for it in texts) != (test in _OPPOSITES)
