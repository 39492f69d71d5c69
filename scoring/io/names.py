"""Normalizes names, so that those which look the same compare as equal."""

import re
import unicodedata

# Invisible, besides Unicode's control and format characters.
_FILLERS = {0x34F, 0x115F, 0x1160, 0x2800, 0x3164, 0xFFA0}
# Joiners and variation selectors, which Persian and emoji need in order to look right.
_SHAPING = dict.fromkeys([0x200C, 0x200D, *range(0xFE00, 0xFE10)])
_HYPHENS = {0x2010: "-", 0x2011: "-"}
_APOSTROPHES = {0x2018: "'", 0x2019: "'"}
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def tidy(text: str) -> str:
    """Collapse spaces, remove invisible characters, and compose accents (NFC)."""
    if not (text.isascii() and text.isprintable()):
        text = "".join(filter(_is_kept, _TERMINAL_COLOUR.sub("", text)))
        text = unicodedata.normalize("NFC", text.translate(_HYPHENS))
    return " ".join(text.split())


def key(name: str) -> str:
    """The form in which to compare a tidy name: NFKC, without joiners and curly apostrophes."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFKC", name.translate(_SHAPING | _APOSTROPHES))


def _is_kept(character: str) -> bool:
    is_invisible = unicodedata.category(character) in ("Cc", "Cf") or ord(character) in _FILLERS
    return character.isspace() or ord(character) in _SHAPING or not is_invisible
