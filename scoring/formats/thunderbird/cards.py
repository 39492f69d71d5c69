"""Parses contacts and events, since vCard and iCalendar have the same syntax."""

import re

from scoring.formats.actor_files import Unreadable

MAX_LENGTH = 2**20

Card = dict[str, list[str]]  # a property's values by its name


def read(text: str, kind: str) -> list[Card]:
    """Each VCARD or VEVENT, without what is nested in it, such as a reminder."""
    if len(text) > MAX_LENGTH:
        raise Unreadable("it is too long")
    cards: list[Card] = []
    inside: list[str] = []
    for line in re.sub(r"\r?\n[ \t]", "", text).splitlines():
        head, _, value = line.partition(":")
        name = head.partition(";")[0].upper()
        if name == "BEGIN":
            inside.append(value)
            cards += [{}] * (value == kind)
        elif name == "END":
            del inside[-1:]
        elif inside[-1:] == [kind]:
            cards[-1].setdefault(name, []).append(re.sub(r"\\([,;\\])", r"\1", value).strip())
    return cards


def first(card: Card, name: str) -> str:
    return card.get(name, [""])[0]
