"""Tool calls in a reply's text, as JSON or in the XML of Qwen3.5 and UI-TARS 2."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Qwen2.5-VL sometimes writes another token for <tool_call>, so that tag is not needed.
# UI-TARS 2 may add a suffix to each tag's name.
OPENING = re.compile(r'<tool_call>\s*|(?=<function\w*=)|^[ \t]*(?=\{\s*"name")', re.M)
FUNCTION = re.compile(r"<function\w*=([\w.]+)>")
# This is not real XML: nothing is escaped, and a closing tag may be left out.
PARAMETER = re.compile(
    r"\s*<parameter\w*=(\w+)>(.*?)"
    r"(?:</parameter\w*>(?=\s*(?:<parameter\w*=|</function|</tool_call>|\Z))"
    r"|^(?=<parameter\w*=|</function))",
    re.S | re.M,
)
CLOSING = re.compile(r"\s*(?:</function\w*>|(?=</tool_call>)|\Z)")


def split(reply: str) -> Iterator[str]:
    """Each call's text. Its end is found by parsing, since typed text may contain a tag."""
    position = 0
    while found := OPENING.search(reply, position):
        try:
            position = _decode(reply, found.end())[1]
        except (ValueError, RecursionError):
            yield reply[found.end() :]
            return
        yield reply[found.end() : position]


def read(text: str) -> tuple[str, dict[str, Any]]:
    """The function's name and its arguments. XML gives each of them as text."""
    match _decode(text, 0)[0]:
        case {"arguments": dict(arguments), **rest}:
            return str(rest.get("name")), arguments
        case {"name": str(name), "arguments": str(encoded)}:
            return name, dict(json.loads(encoded or "{}", strict=False))
    raise ValueError('write {"name": ..., "arguments": {...}}.')


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The call that begins at `start`, and where it ends."""
    if not (function := FUNCTION.match(text, start)):
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    arguments, position = {}, function.end()
    while found := PARAMETER.match(text, position):
        # Only these two line ends belong to the tags. Another is a press of Enter.
        arguments[found[1]] = found[2].removeprefix("\n").removesuffix("\n")
        position = found.end()
    if not (closing := CLOSING.match(text, position)):
        raise ValueError("write each argument as <parameter=NAME>VALUE</parameter>.")
    return {"name": function[1], "arguments": arguments}, closing.end()
