"""Imports Prolific's demographic export, without the columns that could identify anyone."""

import re
from dataclasses import dataclass

from django.db import transaction

from humangap.common.errors import Refusal
from humangap.studies.models import Entry, Participant, Round
from humangap.studies.pay import payments
from scoring.io import names, tables

PERSON = "participant id"
IN_PROGRESS = ("RESERVED", "ACTIVE", "PROCESSING")
STATUSES = (*IN_PROGRESS, payments.UNKNOWN, payments.AWAITING, *payments.APPROVED, *payments.LAPSED)
# What could identify someone, or match them to the panel's own records: by heading, and by value.
NOT_KEPT = re.compile(
    r"\b(ids?|pid|ip|d\.?o\.?b|code|url|born)\b|\bat$|^(submission )?status$|^time taken|^birth|^$"
    r"|date|address|post ?code|mail|phone|name|prolific|participant|approvals"
)
IDENTIFYING = re.compile(
    r"[0-9a-f]{24}|\d+\.\d+\.\d+|\d+[-/]\d+[-/]\d+|\S@\S|\d{7}|[0-9a-f]*:[0-9a-f]*:[0-9a-f]", re.I
)
NO_VALUE = ("", "CONSENT_REVOKED", "DATA_EXPIRED")
MAX_VALUE_LENGTH = 200


@dataclass(frozen=True)
class Imported:
    matched: int
    unmatched: int
    columns: list[str]

    def __str__(self) -> str:
        kept = ", ".join(self.columns) or "no column"
        others = f" {self.unmatched} of its people never entered here." if self.unmatched else ""
        return f"Read {self.matched} participants, and kept: {kept}.{others}"


@transaction.atomic
def import_file(round: Round, content: bytes, name: object) -> Imported:
    if round.locked().is_expired:
        raise Refusal("This study's personal data has been erased, so none can be added.")
    rows = tables.read(content, name, required=[PERSON])
    columns = [
        heading
        for heading in (rows[0].cells if rows else ())
        if not NOT_KEPT.search(heading)
        and not any(IDENTIFYING.search(_value(row, heading)) for row in rows)
    ]
    rows.sort(key=lambda row: payments.rank(_status(row, name)))
    by_person = {_person(row, name): row for row in rows}
    entries = list(round.entries.exclude(panel_id=""))
    matched = {
        entry: row for entry in entries if (row := by_person.pop(entry.panel_id.lower(), None))
    }
    if not matched:
        raise Refusal(f"{name} names nobody who entered here. Is it the file of this study?")
    for entry, row in matched.items():
        _store(entry, {it: _value(row, it) for it in columns})
    if not round.prolific_id and any(_status(row, name) for row in rows):
        for entry in entries:  # an id that Prolific does not know would spoil a whole list
            listed = _status(matched[entry], name) if entry in matched else ""
            payments.record_status(entry, listed or entry.panel_status or payments.UNKNOWN)
    return Imported(len(matched), len(by_person.keys() - {""}), columns)


def _store(entry: Entry, values: dict[str, str]) -> None:
    for participant in Participant.objects.filter(entry=entry).exclude(consented=None):
        known = participant.demographics | values
        kept = {key: it for key, it in known.items() if it.upper() not in NO_VALUE}
        participant.demographics = kept
        participant.save(update_fields=["demographics"])


def _value(row: tables.Row, heading: str) -> str:
    return names.tidy(row.cells[heading][:MAX_VALUE_LENGTH])


def _person(row: tables.Row, name: object) -> str:
    if re.fullmatch(r"\d[.,]\d+e\+\d+", person := _value(row, PERSON).lower()):
        raise Refusal(
            f"{name}, row {row.number}: a spreadsheet turned the id into the number {person}. "
            "Download the file again."
        )
    return person


def _status(row: tables.Row, name: object) -> str:
    known = {tables.normal_heading(each): each for each in ("", *STATUSES)}
    cell = row.cells.get("status") or row.cells.get("submission status", "")
    if (given := tables.normal_heading(cell)) not in known:
        raise Refusal(
            f"{name}, row {row.number}: {given!r} is not one of Prolific's statuses. "
            "Download the file again."
        )
    return known[given]
