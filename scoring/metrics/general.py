"""Metrics for a command's output, for text files and for apps' settings."""

import re
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from humangap.protocol.validation import OneOrMore, Strict
from scoring.formats.actor_files import Unreadable, parse_xml
from scoring.formats.sources import strict_json
from scoring.io import textfiles
from scoring.metrics.base import Verdict, equal

VLC_DEFAULT_MAX_VOLUME = "125"
REGISTRY = "{http://openoffice.org/2001/registry}"


class ExpectedValue(BaseModel):
    expected: Any


class ExpectedTexts(BaseModel, coerce_numbers_to_str=True):
    expected: list[str]


class ExpectedSettings(BaseModel):
    expected: dict[str, Any]


class Substrings(Strict, frozen=True, coerce_numbers_to_str=True):
    include: list[str] = []
    exclude: list[str] = []

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.include or self.exclude):
            raise ValueError("this check could never fail. Give include or exclude.")
        return self


class MaxVolume(BaseModel):
    expected_qt_max_volume: int


class VlcSettings(Strict, frozen=True):
    expected: dict[str, OneOrMore] = Field(min_length=1)


class Minutes(BaseModel):
    minutes: int


def exact_match(found: str, rules: ExpectedValue) -> Verdict:
    is_number = type(rules.expected) in (int, float)  # as a parameter may be
    return equal(str(rules.expected) if is_number else rules.expected, found)


def match_in_list(found: str, rules: ExpectedTexts) -> Verdict:
    return Verdict(float(found in rules.expected), {"one of": rules.expected}, found)


def match_lines(found: str, rules: ExpectedTexts) -> Verdict:
    return equal(sorted(rules.expected), sorted(line for line in found.splitlines() if line))


def check_include_exclude(found: str, rules: Substrings) -> Verdict:
    passed = all(each in found for each in rules.include)
    passed &= not any(each in found for each in rules.exclude)
    return Verdict(float(passed), rules.model_dump(), found)


def check_json_settings(found: str, rules: ExpectedSettings) -> Verdict:
    if not isinstance(settings := strict_json(found), dict):
        raise Unreadable("it is not a JSON object")
    return equal(rules.expected, {key: settings[key] for key in rules.expected if key in settings})


def compare_text_file(
    found: str, gold: bytes, *, ignore_blanks: bool = False, ignore_case: bool = False
) -> Verdict:
    def normal(text: str) -> str:
        text = " ".join(text.split()) if ignore_blanks else text.replace("\r\n", "\n")
        return text.lower() if ignore_case else text

    return equal(normal(textfiles.decode(gold, "The gold file")), normal(found))


def check_qt_max_volume(vlcrc: str, rules: MaxVolume) -> Verdict:
    values = [VLC_DEFAULT_MAX_VOLUME, *re.findall(r"^#?qt-max-volume=(.*)$", vlcrc, re.MULTILINE)]
    return equal(str(rules.expected_qt_max_volume), values[-1].strip())


def check_vlc_settings(vlcrc: str, rules: VlcSettings) -> Verdict:
    """VLC writes a setting that has its default value as a comment."""
    written = dict(re.findall(r"^#?([\w-]+)=(.*)$", vlcrc, re.MULTILINE))
    written |= dict(re.findall(r"^([\w-]+)=(.*)$", vlcrc, re.MULTILINE))
    found = {name: written.get(name, "").strip() for name in rules.expected}
    wanted = {
        name: found[name] if found[name] in values else " or ".join(values)
        for name, values in rules.expected.items()
    }
    return equal(wanted, found)


def check_auto_saving_time(registry: bytes, rules: Minutes) -> Verdict:
    path = f"item/prop[@{REGISTRY}name='AutoSaveTimeIntervall']/value"
    return equal(str(rules.minutes), parse_xml(registry).findtext(path))
