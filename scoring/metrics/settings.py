"""Metrics for apps' settings."""

import re

from pydantic import BaseModel, Field

from humangap.protocol.validation import OneOrMore, Strict
from scoring.formats.actor_files import parse_xml
from scoring.metrics.base import Verdict, equal

VLC_DEFAULT_MAX_VOLUME = "125"
REGISTRY = "{http://openoffice.org/2001/registry}"


class MaxVolume(BaseModel):
    expected_qt_max_volume: int


class VlcSettings(Strict, frozen=True):
    expected: dict[str, OneOrMore] = Field(min_length=1)


class Minutes(BaseModel):
    minutes: int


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
