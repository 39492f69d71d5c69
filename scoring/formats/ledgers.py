"""Parses Beancount ledgers by running `ledger_parser` in a subprocess."""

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
    syntax_errors: list[tuple[int, str]]  # with their line numbers
    errors: list[tuple[int, str]]  # of validation, such as a failed balance


def read(found: str, *of_task: str) -> list[Ledger]:
    """Parse the actor's ledger and those of the task, and return them in that order."""
    if len(found) > MAX_LENGTH:
        raise Unreadable(f"it is longer than {MAX_LENGTH >> 10} KB")
    # The actor's is parsed last, so the number of replies shows whose text crashed the parser.
    ledgers = [Ledger(**it) for it in _parse([*of_task, found])]
    for line, fault in (fault for it in ledgers[: len(of_task)] for fault in it.syntax_errors):
        raise ValueError(f"line {line} of the task's ledger: {fault}")
    if len(ledgers) == len(of_task):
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
