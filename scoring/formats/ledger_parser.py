"""A program that parses Beancount ledgers: a JSON list of texts in, a line of JSON for each out.

It runs in its own process, since `1/0` is enough to crash Beancount's parser. Beancount's loader is
not used: it would follow `include`, import each `plugin`, search folders and read its cache.
"""

# mypy: allow-untyped-calls

import json
import platform
import sys
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from beancount.core.amount import Amount
from beancount.core.data import Posting, Transaction
from beancount.ops import balance, pad, validation
from beancount.parser import booking, options, parser

LIMITS = {"RLIMIT_CPU": 3, "RLIMIT_AS": 2**29, "RLIMIT_CORE": 0}
MAX_OUTPUT = 2**20
MAX_ERRORS = 20
_NO_SETTINGS = {"filename", "dcontext", "input_hash", "commodities", "pythonpath"}


def parse(text: str) -> dict[str, Any]:
    # With a relative name, the paths of documents would depend on the working folder.
    parsed, syntax_errors, settings = parser.parse_string(text, report_filename="/ledger")
    entries, booking_errors = booking.book(parsed, settings)
    padded, pad_errors = pad.pad(entries, settings)
    errors = validation.validate(padded, settings) + balance.check(padded, settings)[1] + pad_errors
    return {
        "entries": [*_settings(settings), *map(_entry, entries)],
        "syntax_errors": _located(syntax_errors + booking_errors),
        "errors": _located(errors),
    }


def _located(errors: list[Any]) -> list[tuple[int, str]]:
    return [((it.source or {}).get("lineno", 0), it.message[:200]) for it in errors[:MAX_ERRORS]]


def _settings(settings: dict[str, Any]) -> Iterable[dict[str, Any]]:
    for name, value in settings.items():
        if name not in _NO_SETTINGS and value != options.OPTIONS_DEFAULTS.get(name):
            kind = name if name in ("include", "plugin") else f"option {name}"
            yield {"kind": kind, "value": _text(value)}


def _entry(entry: Any) -> dict[str, Any]:
    parts = {"kind": type(entry).__name__.lower(), **entry._asdict()}
    labels = _metadata(parts.pop("meta"))
    labels += [f"#{it}" for it in parts.pop("tags", None) or ()]
    labels += [f"^{it}" for it in parts.pop("links", None) or ()]
    postings = parts.pop("postings", [])
    for posting in postings:
        labels += [f"{posting.account} {it}" for it in _metadata(posting.meta or {})]
        labels += [f"{posting.flag} {posting.account}"] if posting.flag else []
    plain = {name: _text(value) for name, value in parts.items()}
    amounts = {"postings": _sums(postings)} if isinstance(entry, Transaction) else {}
    return plain | amounts | {"labels": sorted(set(labels))}


def _metadata(meta: dict[str, Any]) -> list[str]:
    written = (key for key in meta if key not in ("filename", "lineno") and key[0] != "_")
    return [f"{key}: {_text(meta[key])}" for key in written]


def _sums(postings: list[Posting]) -> list[tuple[str, str]]:
    """The total for each account and currency, so that splitting a posting changes nothing."""
    sums: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for it in postings:
        assert it.units is not None and it.units.number is not None
        cost = f" {{{_text(it.cost)}}}" if it.cost else ""
        price = f" @ {_text(it.price)}" if it.price is not None else ""
        sums[it.account, it.units.currency + cost + price] += it.units.number
    return sorted((name, f"{_text(total)} {unit}") for (name, unit), total in sums.items() if total)


def _text(value: Any) -> str:
    match value:
        case None | type():
            return ""
        case Decimal():
            whole, _, fraction = f"{value:f}".partition(".")
            return f"{whole}.{fraction.rstrip('0'):0<2}"
        case Amount():
            return f"{_text(value.number)} {value.currency}"
        case list() | tuple():
            return " ".join(filter(None, map(_text, value)))
    return str(value)


def main() -> None:
    if platform.system() == "Linux":  # elsewhere no desktop runs, so no actor's file arrives
        import resource  # noqa: PLC0415

        for limit, most in LIMITS.items():
            resource.setrlimit(getattr(resource, limit), (most, most))
    for text in json.load(sys.stdin):
        if len(line := json.dumps(parse(text))) > MAX_OUTPUT:
            sys.exit("The ledger holds too much.")
        sys.stdout.write(f"{line}\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
