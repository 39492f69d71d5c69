"""Metrics for Beancount ledgers. See docs/checks/ledgers.md."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Literal

from humangap.protocol.validation import Strict
from scoring.formats import ledgers
from scoring.formats.ledgers import Ledger, LedgerEntry
from scoring.metrics.base import MAX_QUOTED, MAX_SHOWN_MISMATCHES, Mismatch, Verdict

_UNCHECKED_IF_EDITED = {"flag", "narration"}
_UNCHECKED_IF_NEW = {"flag", "narration", "payee", "currencies"}
_NAMES = {"labels": "tags, links or metadata", "comment": "text"}


class Change(Strict, frozen=True):
    start: str
    wanted: str
    compare: list[Literal["flag", "payee", "narration", "currencies"]] = []


class Payees(Strict, frozen=True):
    start: str
    groups: list[list[str]]


def check_ledger(text: str, rules: Change) -> Verdict:
    found, start, wanted = ledgers.read(text, rules.start, rules.wanted)
    if found.syntax_errors:
        return _invalid(found.syntax_errors)
    if mismatches := list(_mismatches(found, start, wanted, set(rules.compare))):
        return _failed(mismatches)
    known = {message for _, message in wanted.errors}
    if errors := [it for it in found.errors if it[1] not in known]:
        return _invalid(errors)
    changes = [_describe(it) for it in _without(wanted.entries, start.entries)]
    changes = changes[:MAX_SHOWN_MISMATCHES] or ["No new entry"]
    return Verdict(1.0, changes, changes)


def check_payees(text: str, rules: Payees) -> Verdict:
    """Scores pairs of transactions: those rightly merged, minus those wrongly merged or split."""
    found, start = ledgers.read(text, rules.start)
    if found.syntax_errors:
        return _invalid(found.syntax_errors)
    before, after = (Ledger([*map(_without_payee, it.entries)], [], []) for it in (start, found))
    if mismatches := list(_mismatches(after, before, before, set())):
        return _failed(mismatches)
    firm_of = {name: group[0] for group in rules.groups for name in group}
    old, new = (_payees(it) for it in (start, found))
    firms = [firm_of.get(name, name) for name in old]
    needed = apart = gained = mixed = 0
    for a, b in combinations(range(len(old)), 2):
        was_joined, is_joined = (it[a] == it[b] and bool(it[a].strip()) for it in (old, new))
        if firms[a] == firms[b]:
            needed, gained = needed + (not was_joined), gained + is_joined - was_joined
        else:
            apart, mixed = apart + 1, mixed + is_joined
    score = max(0.0, gained / needed - mixed / min(needed, apart))
    wanted = "One name for each payee, and no name for two"
    return Verdict(score, wanted, list(_misnamed(firms, new))[:MAX_SHOWN_MISMATCHES] or wanted)


def _without_payee(entry: LedgerEntry) -> LedgerEntry:
    return entry | {"payee": ""} if "payee" in entry else entry


def _payees(ledger: Ledger) -> list[str]:
    """Each transaction's payee, in an order that depends on neither the names nor the file."""
    named = (it for it in ledger.entries if "payee" in it)
    return [it["payee"] for it in sorted(named, key=lambda it: _key(_without_payee(it)))]


def _misnamed(firms: list[str], names: list[str]) -> Iterator[str]:
    names_of, firms_of = defaultdict(set), defaultdict(set)
    for firm, name in zip(firms, names, strict=True):
        names_of[firm].add(name)
        firms_of[name].add(firm)
    for name, its in firms_of.items():
        if len(its) > 1 or not name.strip():
            yield f'"{name}" stands for {" and ".join(sorted(its))}'[:MAX_QUOTED]
    for firm, its in names_of.items():
        if len(its) > 1:
            yield f"{firm} has {len(its)} names: {', '.join(map(repr, sorted(its)))}"[:MAX_QUOTED]


def _mismatches(
    found: Ledger, start: Ledger, wanted: Ledger, compared: set[str]
) -> Iterator[Mismatch]:
    """Pairs missing entries with unexpected ones, most similar first, to say what is wrong."""
    missing = _without(wanted.entries, found.entries)
    extra = _without(found.entries, wanted.entries)
    replaced = _without(start.entries, wanted.entries)
    pairs = []
    for i, entry in enumerate(missing):
        free = set() if entry in start.entries else _unchecked_fields(entry, replaced) - compared
        for j, other in enumerate(extra):
            if entry["kind"] == other["kind"]:
                wrong = [it for it in _differences(entry, other) if it not in free]
                if "labels" in wrong and "more labels" in free and _has_labels(other, entry):
                    wrong.remove("labels")
                if len(wrong) < 2 or _is_edit_of(entry, other):
                    pairs.append((len(wrong), len(_differences(entry, other)), i, j, wrong))
    unmet, spare = dict(enumerate(missing)), dict(enumerate(extra))
    for *_, i, j, wrong in sorted(pairs):
        if i in unmet and j in spare:
            entry, other = unmet.pop(i), spare.pop(j)
            if wrong:
                names = " and ".join(_name_of(it, entry, other) for it in wrong)
                yield _describe(entry), f"Wrong {names}: {_describe(other)}"
    for entry in unmet.values():
        word = "Deleted" if entry in start.entries else "Missing"
        yield _describe(entry), f"{word}: {_describe(entry)}"
    for entry in spare.values():
        amounts = _amounts(entry)
        is_duplicate = amounts and any(_amounts(it) == amounts for it in wanted.entries)
        word = "Duplicate" if is_duplicate else "Not asked for"
        yield "No other entry", f"{word}: {_describe(entry)}"


def _unchecked_fields(entry: LedgerEntry, replaced: list[LedgerEntry]) -> set[str]:
    for old in replaced:
        if _is_edit_of(entry, old):
            return _UNCHECKED_IF_EDITED - set(_differences(entry, old))
    return {*_UNCHECKED_IF_NEW, "more labels"}


def _differences(one: LedgerEntry, other: LedgerEntry) -> list[str]:
    return [part for part in one if one[part] != other[part]]


def _is_edit_of(one: LedgerEntry, other: LedgerEntry) -> bool:
    """Whether the two look like the same entry, before and after an edit."""
    identifying = ("date", "account", "amount", "payee", "narration", "postings")
    shared = [part for part in identifying if one.get(part) and one[part] == other.get(part)]
    return one["kind"] == other["kind"] and len(shared) >= 2


def _has_labels(entry: LedgerEntry, wanted: LedgerEntry) -> bool:
    return set(entry["labels"]) >= set(wanted["labels"])


def _amounts(entry: LedgerEntry) -> list[str]:
    return sorted(amount for _, amount in entry.get("postings", []))


def _name_of(part: str, wanted: LedgerEntry, found: LedgerEntry) -> str:
    if part != "postings":
        return _NAMES.get(part, part)
    one, other = ([(name, it.lstrip("-")) for name, it in each[part]] for each in (wanted, found))
    if one == other:
        return "sign"
    if [name for name, _ in one] == [name for name, _ in other]:
        return "amount"
    return "account"


def _key(entry: LedgerEntry) -> str:
    return json.dumps(entry)


def _without(entries: list[LedgerEntry], others: list[LedgerEntry]) -> list[LedgerEntry]:
    left = Counter(map(_key, entries)) - Counter(map(_key, others))
    return [json.loads(it) for it in left.elements()]


def _describe(entry: LedgerEntry) -> str:
    if entry["kind"] == "transaction":
        postings = ", ".join(map(" ".join, entry["postings"]))
        words = [entry["flag"], f'"{entry["payee"]}" "{entry["narration"]}"', postings]
    else:
        words = [it for part, it in entry.items() if part not in ("date", "labels")]
    said = " ".join(filter(None, [entry.get("date"), *words, *entry.get("labels", [])]))
    return said[:MAX_QUOTED]


def _failed(mismatches: list[Mismatch]) -> Verdict:
    expected, found = ([it[side] for it in mismatches[:MAX_SHOWN_MISMATCHES]] for side in (0, 1))
    hidden = len(mismatches) - MAX_SHOWN_MISMATCHES
    more = [f"And {hidden} more"] * (hidden > 0)
    return Verdict(0.0, list(dict.fromkeys(expected)), found + more)


def _invalid(errors: list[tuple[int, str]]) -> Verdict:
    return _failed([("A valid ledger", f"Line {line}: {said}") for line, said in errors])
