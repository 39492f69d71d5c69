"""What is due, and its confirmation. Nothing here moves money."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from humangap.studies.models import FULLY_PAID, Batch, Entry, Payment, PaymentState, Round, Way
from scoring.instances import digest
from vm_gateway.errors import Refusal

AWAITING = "AWAITING REVIEW"
APPROVED = ("APPROVED", "PARTIALLY APPROVED")
# Prolific will not approve these, so their base pay goes as a bonus.
LAPSED = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
UNDER_WAY = (PaymentState.CONFIRMED, PaymentState.SENT)
DOUBTFUL_AFTER = timedelta(hours=1)


@dataclass(frozen=True)
class Due:
    entry: Entry
    way: str
    base: int
    bonus: int

    @property
    def amount(self) -> int:
        return self.base + self.bonus


def of_round(round: Round) -> QuerySet[Payment]:
    return Payment.objects.filter(entry__round=round).select_related("entry")


def due(round: Round) -> list[Due]:
    found = []
    for entry in _entries(round):
        base, bonus = _unpaid(entry)
        if round.via != "prolific":
            found.append(Due(entry, Way.HAND, base, bonus))
            continue
        status, is_full = entry.panel_status, entry.exit in FULLY_PAID
        is_unknown = not status and not round.prolific_id  # without the API, until a file says
        if round.prolific_id and not status:
            continue
        if is_full and (status == AWAITING or is_unknown):
            found.append(Due(entry, Way.APPROVAL, base, 0))
        found.append(
            Due(
                entry,
                Way.BONUS,
                base if status in LAPSED or (is_unknown and not is_full) else 0,
                bonus,
            )
        )
    return [each for each in found if each.amount]


def held_back(round: Round) -> list[Entry]:
    """Owed base pay that cannot be paid until the submission at Prolific changes."""
    payable = {each.entry for each in due(round) if each.base}
    return [entry for entry in _entries(round) if _unpaid(entry)[0] and entry not in payable]


def unsettled(round: Round) -> set[UUID]:
    under_way = of_round(round).filter(state__in=UNDER_WAY).values_list("entry", flat=True)
    return {entry.id for entry in _entries(round) if any(_unpaid(entry))} | set(under_way)


def fingerprint(dues: list[Due]) -> str:
    """Of the list that a researcher was shown. After a failure the same list has another."""
    return digest(
        [[str(it.entry.id), it.way, it.base, it.bonus, len(it.entry.payments.all())] for it in dues]
    )


@transaction.atomic
def confirm(round: Round, shown: str, user: User | None) -> Batch:
    round = round.locked()
    if not (dues := due(round)) or fingerprint(dues) != shown:
        raise Refusal(
            "What is due has changed since this page was shown, so nothing was paid. Look again."
        )
    batch = Batch.objects.create(round=round, confirmed_by=user)
    state = PaymentState.CONFIRMED if round.prolific_id else PaymentState.LISTED
    Payment.objects.bulk_create(
        Payment(entry=it.entry, batch=batch, way=it.way, base=it.base, bonus=it.bonus, state=state)
        for it in dues
    )
    if round.prolific_id:
        Round.objects.filter(id=round.id).update(sync_at=timezone.now())
    return batch


def note_status(entry: Entry, status: str) -> None:
    """Prolific's word on a submission decides what became of its approval."""
    if entry.panel_status != status:
        entry.panel_status = status
        entry.save(update_fields=["panel_status"])
    open_ones = entry.payments.filter(way=Way.APPROVAL, state__in=[PaymentState.LISTED, *UNDER_WAY])
    if status in APPROVED:
        open_ones.update(state=PaymentState.PAID)
    elif status in LAPSED:
        open_ones.update(state=PaymentState.FAILED, problem=f"The submission is {status.lower()}.")


def doubtful(round: Round) -> QuerySet[Payment]:
    """Sent long before Prolific was last read, and still not there."""
    before = (round.synced or round.created) - DOUBTFUL_AFTER
    return of_round(round).filter(state=PaymentState.SENT, sent__lt=before)


def give_up_on_doubtful(round: Round) -> None:
    """They become due again, and so need a new confirmation."""
    doubtful(round).update(state=PaymentState.FAILED, problem="It never showed at Prolific.")


def _entries(round: Round) -> QuerySet[Entry]:
    return round.entries.exclude(exit="").order_by("id").prefetch_related("payments")


def _unpaid(entry: Entry) -> tuple[int, int]:
    standing = [each for each in entry.payments.all() if each.state != PaymentState.FAILED]
    has_base = entry.panel_status in APPROVED or any(each.base for each in standing)
    return 0 if has_base else entry.base, max(0, entry.bonus - sum(it.bonus for it in standing))
