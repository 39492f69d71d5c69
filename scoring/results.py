"""Reading what an actor left behind, which may be anything."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

MAX_XML_DEPTH = 200


class Unreadable(Exception):
    """The actor's file is corrupt. That is the actor's 0, and no fault of the evaluator."""


def as_text(found: object) -> str:
    return found.decode("utf-8-sig", errors="replace") if isinstance(found, bytes) else str(found)


def parse_xml(content: bytes) -> Element:
    try:
        root: Element = ElementTree.fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise Unreadable("it is not well-formed XML") from error
    level = [root]
    for _ in range(MAX_XML_DEPTH):
        if not (level := [child for element in level for child in element]):
            return root
    raise Unreadable(f"it is nested more than {MAX_XML_DEPTH} levels deep")
