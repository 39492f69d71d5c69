"""Reading what an actor left behind, which may be anything."""

from xml.etree.ElementTree import Element

from humangap.common import untrusted_xml


class Unreadable(Exception):
    """The actor's file is corrupt. That is the actor's 0, and no fault of the evaluator."""


def as_text(found: object) -> str:
    return found.decode("utf-8-sig", errors="replace") if isinstance(found, bytes) else str(found)


def parse_xml(content: bytes) -> Element:
    try:
        return untrusted_xml.parse(content)
    except ValueError as error:
        raise Unreadable(str(error)) from error
