"""A copy, outside the database, of what people are owed, what they were paid, and who withdrew.

A restore applies it, so that nobody is paid twice and no withdrawal is undone. Each round has a
file. Its lines are numbered and the round keeps the last number, which shows what a backup lacks.
"""

import logging
import os
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from humangap.config import home
from humangap.studies.models import Entry, Exit, PaymentState, Round, Way

logger = logging.getLogger(__name__)

VARIABLE = "HUMANGAP_JOURNAL"
NO_IDS = {"panel_id": "", "submission": "", "panel_study": ""}

Number = Annotated[int, Field(ge=0, lt=2**31)]


class BatchRecord(BaseModel, from_attributes=True):
    id: Number
    confirmed: AwareDatetime


class PaymentRecord(BaseModel, from_attributes=True):
    batch: BatchRecord
    way: Way
    base: Number
    bonus: Number
    for_waiting: Number
    state: PaymentState
    sent: AwareDatetime | None
    alike_before: Number


class EntryRecord(BaseModel, from_attributes=True):
    id: UUID
    key: str = Field(max_length=130)
    receipt: str = Field(max_length=8)
    panel_id: str = Field(max_length=100)
    submission: str = Field(max_length=64)
    panel_study: str = Field(max_length=64)
    panel_status: str = Field(max_length=40)
    exit: Exit | Literal[""]
    has_withdrawn: bool
    base: Number
    bonus: Number
    for_waiting: Number


class Line(BaseModel):
    """All that is known of one person, so their last line is the only one that counts."""

    version: Literal[1] = 1
    n: Number
    at: datetime
    entry: EntryRecord
    payments: list[PaymentRecord]


def folder() -> Path:
    return Path(home.setting(VARIABLE) or settings.HOME / "journal").expanduser()


def name(round: Round) -> str:
    """Not by its id, which a restored database may give to another round."""
    return f"{round.study_id}-{round.created:%Y%m%d-%H%M%S-%f}.jsonl"


@transaction.atomic
def record(round: Round, entries: Iterable[UUID] | QuerySet[Entry, UUID]) -> None:
    """Append a line for each of these entries. A failure to write is logged, and stops no pay."""
    if not round.has_real_people:
        return
    round = round.locked()
    changed = people(round) if round.is_journal_behind else people(round).filter(id__in=entries)
    rows = changed.prefetch_related("payments__batch").iterator(500)
    if not (lines := [_line(n, entry) for n, entry in enumerate(rows, round.journaled + 1)]):
        return
    stored = Round.objects.filter(id=round.id)
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(folder() / name(round), lines)
    except OSError as error:
        logger.error("The journal cannot be written. It will be tried again. %s", error)
        stored.update(is_journal_behind=True)
    else:
        stored.update(journaled=lines[-1].n, is_journal_behind=False)


def people(round: Round) -> QuerySet[Entry]:
    """The entries to record: all but those who never consented and are owed nothing."""
    unconsented = round.participants.filter(consented=None).values("entry")
    return round.entries.exclude(exit__in=["", Exit.LEFT], id__in=unconsented)


def catch_up() -> None:
    """Write the journals that are behind, as after an upgrade, a restore or a full disk."""
    for round in Round.objects.with_real_people().filter(is_journal_behind=True):
        record(round, [])


def read(path: Path) -> tuple[list[Line], bool]:
    """A journal's lines, and whether the last was readable. Earlier losses leave a gap in `n`."""
    lines: list[Line] = []
    is_whole = True
    with path.open("rb") as file:
        for text in filter(bytes.strip, file):
            try:
                line = Line.model_validate_json(text)
            except ValidationError:
                is_whole = False
                continue
            while lines and lines[-1].n >= line.n:  # they were rolled back, or written anew
                lines.pop()
            lines.append(line)
            is_whole = True
    return lines, is_whole


def forget(round: Round, entries: Collection[UUID]) -> None:
    """Erase the panel's ids of these people. Call it under the round's lock."""
    if not (entries and (path := folder() / name(round)).exists()):
        return
    lines, _ = read(path)
    for line in lines:
        if line.entry.id in entries:
            line.entry = line.entry.model_copy(update=NO_IDS | {"key": str(line.entry.id)})
    (draft := path.with_suffix(".new")).unlink(missing_ok=True)
    _write(draft, lines)
    draft.replace(path)


def _line(n: int, entry: Entry) -> Line:
    made = sorted(entry.payments.all(), key=lambda payment: payment.id)
    return Line(
        n=n,
        at=timezone.now(),
        entry=EntryRecord.model_validate(entry),
        payments=[*map(PaymentRecord.model_validate, made)],
    )


def _write(path: Path, lines: list[Line]) -> None:
    path.touch(0o600)
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read(1) not in (b"", b"\n"):  # a full disk has cut the last line short
            file.write(b"\n")
        file.writelines(f"{line.model_dump_json()}\n".encode() for line in lines)
        file.flush()
        os.fsync(file.fileno())
