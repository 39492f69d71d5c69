"""Parses what an actor left on the desktop, which may be corrupt or malicious."""

from typing import TypeVar
from xml.etree.ElementTree import Element

from pydantic import TypeAdapter, ValidationError

from humangap.common import untrusted_xml

Parsed = TypeVar("Parsed")


class Unreadable(Exception):
    """The actor's file is corrupt. The check scores 0, and the attempt is not void."""


def as_text(found: object) -> str:
    return found.decode("utf-8-sig", errors="replace") if isinstance(found, bytes) else str(found)


def parse_json(model: type[Parsed], content: str | bytes, problem: str) -> Parsed:
    try:
        return TypeAdapter(model).validate_json(content)
    except ValidationError as error:
        raise Unreadable(problem) from error


def parse_xml(content: bytes) -> Element:
    try:
        return untrusted_xml.parse(content)
    except ValueError as error:
        raise Unreadable(str(error)) from error
