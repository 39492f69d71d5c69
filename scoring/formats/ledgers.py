"""Reading Beancount ledgers, through `ledger_parser` in a process of its own."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoring.formats.actor_files import Unreadable

MAX_LENGTH = 2**17
# The parser limits its own processor time, so only a stalled machine takes this long.
WAIT_SECONDS = 120
_PARSER = Path(__file__).with_name("ledger_parser.py")

# `kind`, `labels` (tags, links and metadata), and the fields that Beancount gives that kind.
LedgerEntry = dict[str, Any]


@dataclass(frozen=True)
class Ledger:
    entries: list[LedgerEntry]  # its options, includes and plugins too
    faults: list[tuple[int, str]]  # by line: what could not be read
    errors: list[tuple[int, str]]  # by line: what was read, and is not valid


def read(found: str, *own: str) -> list[Ledger]:
    """The actor's ledger, and then the task's own ones."""
    if len(found) > MAX_LENGTH:
        raise Unreadable(f"it is longer than {MAX_LENGTH >> 10} KB")
    # The actor's comes last, so that the count of answers says whose text stopped the parser.
    ledgers = [Ledger(**it) for it in _parse([*own, found])]
    for line, fault in (fault for it in ledgers[: len(own)] for fault in it.faults):
        raise ValueError(f"line {line} of the task's ledger: {fault}")
    if len(ledgers) == len(own):
        raise Unreadable("Beancount's parser fails on it")
    return [ledgers[-1], *ledgers[:-1]]


def _parse(texts: list[str]) -> list[dict[str, Any]]:
    child = subprocess.run(
        [sys.executable, "-P", _PARSER],
        input=json.dumps(texts).encode(),
        capture_output=True,
        timeout=WAIT_SECONDS,
        check=False,
    )
    whole_lines = child.stdout.split(b"\n")[:-1]
    if len(whole_lines) < len(texts) - 1:
        said = child.stderr[-300:].decode(errors="replace")
        raise ValueError(f"the task's ledger stopped the parser ({child.returncode}). {said}")
    return [json.loads(line) for line in whole_lines]
