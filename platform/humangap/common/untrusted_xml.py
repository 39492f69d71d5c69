"""XML from a desktop, parsed in time and memory that its length bounds."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

MAX_TAGS_AND_ATTRIBUTES = 1_000_000
MAX_DEPTH = 200
MAX_NAMESPACE_LENGTH = 200

# The parser copies a namespace into each name, and a declared default into each element.
_COPIED = re.compile(
    r"xmlns(?::[^\s=:]*+)?\s*+=\s*+"
    rf"""(?:"[^"]{{{MAX_NAMESPACE_LENGTH}}}[^"]|'[^']{{{MAX_NAMESPACE_LENGTH}}}[^'])|<!ATTLIST""",
    re.ASCII,
)
# The parser chooses the encoding. Whichever it takes, one of these shows the markup.
_READINGS = ("latin-1", "utf-16-le", "utf-16-be")


def parse(content: bytes) -> Element:
    """Raises ValueError, with a cause that begins with "it"."""
    if content.count(b"<") + content.count(b"=") > MAX_TAGS_AND_ATTRIBUTES:
        raise ValueError(f"it has more than {MAX_TAGS_AND_ATTRIBUTES:,} tags and attributes")
    if any(_COPIED.search(content.decode(each, errors="replace")) for each in _READINGS):
        raise ValueError("it declares attributes, or too long a namespace")
    try:
        root: Element = ElementTree.fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise ValueError("it is not well-formed XML") from error
    level = [root]
    for _ in range(MAX_DEPTH):
        if not (level := [child for element in level for child in element]):
            return root
    raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
