"""Resolves OSWorld's relative dates, such as "next Monday", in a check's rules."""

import re
from datetime import date, timedelta
from typing import Any

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = "January February March April May June July August September October November December"
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# The keys of `expected` that take the second day. All others take the first.
OF_THE_LAST_DAY = ("to", "doDay", "doMonth", "doYear")


def filled(rules: dict[str, Any], today: date) -> dict[str, Any]:
    """Raises ValueError for a phrase that is not known."""
    phrases = rules["relativeTime"]
    first = last = day(phrases["from"], today, today)
    if "to" in phrases:
        last = day(phrases["to"], today, first)
    expected = {
        key: _fill(value, last if key in OF_THE_LAST_DAY else first)
        for key, value in rules["expected"].items()
    }
    return rules | {"expected": expected}


def day(phrase: str, today: date, after: date) -> date:
    monday = today - timedelta(today.weekday())
    match phrase.lower().removesuffix(" split").split():
        case ["this", "month"]:
            return today
        case ["tomorrow"]:
            return today + timedelta(1)
        case ["this", name] if name in WEEKDAYS:
            return monday + timedelta(WEEKDAYS.index(name))
        case ["next", "week", name] if name in WEEKDAYS:
            return monday + timedelta(7 + WEEKDAYS.index(name))
        case ["next", name] if name in WEEKDAYS:
            return _following(name, after)
        case [nth, "next", "month"] if found := re.fullmatch(r"([1-9]|1\d|2[0-8])[a-z]{2}", nth):
            return _first_of_month(today, 1).replace(day=int(found[1]))
        case ["first", name, count, "months", "later"] if name in WEEKDAYS and count in NUMBERS:
            return _following(name, _first_of_month(today, NUMBERS.index(count) + 1) - timedelta(1))
    raise ValueError(f"the day {phrase!r} is not known. Write it like 'next Monday'.")


def _following(weekday: str, after: date) -> date:
    return after + timedelta((WEEKDAYS.index(weekday) - after.weekday() - 1) % 7 + 1)


def _first_of_month(today: date, later: int) -> date:
    years, month = divmod(today.month - 1 + later, 12)
    return date(today.year + years, month + 1, 1)


def _fill(value: Any, on: date) -> Any:
    if isinstance(value, list):
        return [_fill(it, on) for it in value]
    month = MONTHS.split()[on.month - 1]
    parts = {"DoW": WEEKDAYS[on.weekday()][:3].title(), "Year": on.year}
    parts |= {"Month": month[:3], "MonthFull": month, "month": month.lower()}
    parts |= {"MonthD": on.month, "Month0D": f"{on:%m}", "DayD": on.day, "Day0D": f"{on:%d}"}
    if isinstance(value, str):
        return re.sub(r"\{(\w+)\}", lambda it: str(parts.get(it[1], it[0])), value)
    return value
