"""Takes in the file that Prolific calls the demographic export."""

import re
from dataclasses import dataclass

from django.db import transaction

from humangap.studies import payments
from humangap.studies.models import Participant, Round
from scoring import tables
from vm_gateway.errors import Refusal

PERSON, SUBMISSION, STATUS = "participant id", "submission id", "status"
STATUSES = (
    "RESERVED",
    "ACTIVE",
    "PROCESSING",
    payments.AWAITING,
    *payments.APPROVED,
    *payments.LAPSED,
)
# What could identify someone, or match them to the panel's own records.
NOT_KEPT = re.compile(
    r"\b(ids?|pid|ip|dob|e ?mail|phone|code|url)\b|\bat$|^status$|^time taken$"
    r"|date|birth ?day|^name$|(first|last|full) name|approvals|^unnamed|^$"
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
def take_in(round: Round, content: bytes, name: object) -> Imported:
    if round.locked().is_expired:
        raise Refusal("This study's personal data has been erased, so none can be added.")
    rows = tables.read(content, name, required=[PERSON])
    columns = [each for each in (rows[0].cells if rows else ()) if not NOT_KEPT.search(each)]
    entries = {entry.panel_id.lower(): entry for entry in round.entries.exclude(panel_id="")}
    matched, unmatched = set(), set()
    for row in rows:
        person = row.cells[PERSON].lower()
        if re.fullmatch(r"\d[.,]\d+e\+\d+", person):
            raise Refusal(
                f"{name}, row {row.number}: a spreadsheet turned the id into the number "
                f"{person}. Download the file again."
            )
        if not (entry := entries.get(person)):
            unmatched.add(person)
        elif row.cells.get(SUBMISSION, "").lower() in ("", entry.submission.lower()):
            matched.add(person)
            if not round.prolific_id and (status := _status(row, name)):
                payments.note_status(entry, status)
            values = {each: row.cells[each][:MAX_VALUE_LENGTH] for each in columns}
            kept = {each: value for each, value in values.items() if value.upper() not in NO_VALUE}
            Participant.objects.filter(entry=entry).exclude(consented=None).update(
                demographics=kept
            )
    if not matched:
        raise Refusal(f"{name} names nobody who entered here. Is it the file of this study?")
    return Imported(len(matched), len(unmatched - {""}), columns)


def _status(row: tables.Row, name: object) -> str:
    known = {tables.plain(each): each for each in ("", *STATUSES)}
    if (given := tables.plain(row.cells.get(STATUS, ""))) not in known:
        raise Refusal(
            f"{name}, row {row.number}: {given!r} is not one of Prolific's statuses. "
            "Download the file again."
        )
    return known[given]
