"""Works out which payments are due, and records their confirmation. Nothing here moves money."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from humangap.common.errors import Refusal
from humangap.studies.models import FULLY_PAID, Batch, Entry, Payment, PaymentState, Round, Way
from humangap.studies.pay import journal
from scoring.tasks.instances import digest
from sessions.models import Purpose

AWAITING = "AWAITING REVIEW"
# Prolific has paid these, the last two in part.
APPROVED = ("APPROVED", "PARTIALLY APPROVED", "SCREENED OUT")
# Prolific will not approve these, so their base pay goes as a bonus.
LAPSED = ("RETURNED", "TIMED-OUT", "REJECTED")
UNKNOWN = "UNKNOWN"
UNDER_WAY = (PaymentState.CONFIRMED, PaymentState.SENT)
OPEN = (PaymentState.LISTED, *UNDER_WAY)
DOUBTFUL_AFTER = timedelta(hours=1)
FRESH_FOR = timedelta(minutes=2)


class Account(NamedTuple):
    """What one person has yet to be paid."""

    entry: Entry
    base: int
    bonus: int
    for_waiting: int
    has_base_as_bonus: bool

    def payment(self, way: str, base: int, *, with_bonus: bool = True) -> Payment:
        bonus, for_waiting = (self.bonus, self.for_waiting) if with_bonus else (0, 0)
        return Payment(entry=self.entry, way=way, base=base, bonus=bonus, for_waiting=for_waiting)


def of_round(round: Round) -> QuerySet[Payment]:
    return Payment.objects.filter(entry__round=round).select_related("entry")


def due(round: Round) -> list[Payment]:
    """The payments that a researcher has yet to confirm. They are not saved."""
    owed = accounts(round.entries.all()) if round.purpose != Purpose.PREVIEW else ()
    return [each for account in owed for each in _due(round, account) if each.amount]


def unpaid(rounds: QuerySet[Round]) -> dict[int, Counter[UUID]]:
    """For each round's id, what each person has yet to get, whether it is confirmed or not."""
    found: dict[int, Counter[UUID]] = defaultdict(Counter)
    for entry, base, bonus, *_ in accounts(Entry.objects.filter(round__in=rounds)):
        if base or bonus:
            found[entry.round_id][entry.id] = base + bonus
    confirmed = Payment.objects.filter(entry__round__in=rounds, state__in=OPEN)
    rows = confirmed.values_list("entry__round", "entry", "base", "bonus")
    for round, person, base, bonus in rows:
        found[round][person] += base + bonus
    return found


def unsettled(round: Round) -> set[UUID]:
    return set(unpaid(Round.objects.filter(id=round.id))[round.id])


def to_be_returned(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    """The entries that await review at Prolific, where approval would pay more than is owed."""
    as_bonus = Payment.objects.filter(entry=OuterRef("id"), way=Way.BONUS, base__gt=0)
    has_had_it = Exists(as_bonus.exclude(state=PaymentState.FAILED))
    awaiting = entries.filter(panel_status=AWAITING).exclude(exit="")
    return awaiting.filter(~Q(exit__in=FULLY_PAID) | has_had_it)


def warnings(round: Round) -> dict[str, list[str]]:
    """Problems that only the researcher can resolve at Prolific, each with the people's ids."""
    found: dict[str, list[str]] = defaultdict(list)
    for account in accounts(round.entries.all()) if round.via == "prolific" else ():
        if warning := _warning(round, account):
            found[warning].append(account.entry.panel_id)
    if round.strangers:
        found["They await review, and yet never entered here."] = round.strangers
    return dict(found)


def fingerprint(dues: list[Any]) -> str:
    """Identifies a list of `due`. It counts earlier payments, so it changes after one fails."""
    return digest([[str(it.entry.id), it.way, it.base, it.bonus, it.entry.made] for it in dues])


@transaction.atomic
def confirm(round: Round, shown: str, user: User | None) -> tuple[Batch, bool]:
    """Confirm the list whose fingerprint was `shown`. Returns its batch, and whether it is new."""
    round = round.locked()
    refuse_if_restored(round)
    if earlier := round.batches.filter(fingerprint=shown).exclude(fingerprint="").first():
        return earlier, False
    if not (dues := due(round)) or fingerprint(dues) != shown:
        raise Refusal(
            "What is due has changed since that page was shown, so this click confirmed nothing. "
            "Below is what is due now, and each batch that has been confirmed."
        )
    state = PaymentState.CONFIRMED if round.prolific_id else PaymentState.LISTED
    batch = create_batch(round, dues, state, confirmed_by=user, fingerprint=shown)
    journal.record(round, batch.payments.values_list("entry", flat=True))
    if round.prolific_id:
        Round.objects.filter(id=round.id).update(sync_at=timezone.now())
    return batch, True


def create_batch(round: Round, dues: list[Payment], state: str, **details: Any) -> Batch:
    batch = round.batches.create(**details)
    for payment in dues:
        payment.batch, payment.state = batch, state
    Payment.objects.bulk_create(dues)
    return batch


def refuse_if_restored(round: Round) -> None:
    if round.restored_to:
        raise Refusal("It was restored from a backup. Say first who has been paid since.")


@transaction.atomic
def change(round: Round, chosen: QuerySet[Payment], **values: object) -> int:
    """Update and journal payments, where Prolific could not tell the change after a restore.

    Returns how many were changed.
    """
    round.locked()
    people = list(chosen.values_list("entry", flat=True))
    count = chosen.update(**values)
    journal.record(round, people)
    return count


def rank(status: str) -> int:
    """Orders the statuses of a person's submissions. The one with the highest rank counts."""
    return 2 if status in APPROVED else 1 if status == AWAITING else 0


def record_status(entry: Entry, status: str, submission: str = "") -> None:
    """Store a submission's status at Prolific, and update its approval. Approved is final."""
    status = entry.panel_status if entry.panel_status in APPROVED else status
    if (status, submission or entry.submission) != (entry.panel_status, entry.submission):
        entry.panel_status, entry.submission = status, submission or entry.submission
        entry.save(update_fields=["panel_status", "submission"])
    approvals = entry.payments.filter(way=Way.APPROVAL).exclude(state=PaymentState.FAILED)
    if status in APPROVED:
        approvals.filter(state__in=OPEN).update(state=PaymentState.PAID)
    elif status in LAPSED:
        approvals.update(state=PaymentState.FAILED, problem=f"The submission is {status.lower()}.")


def mark_paid(round: Round, batch: int) -> int:
    listed = of_round(round).filter(batch=batch, state=PaymentState.LISTED)
    return change(round, listed, state=PaymentState.PAID)


def marked_by_hand(round: Round, batch: int) -> QuerySet[Payment]:
    """The batch's payments that are paid on the researcher's word, and not on Prolific's."""
    made = of_round(round).filter(batch=batch, batch__round__prolific_id="")
    paid = made.filter(state=PaymentState.PAID)
    return paid.exclude(way=Way.APPROVAL, entry__panel_status__in=APPROVED)


def mark_unpaid(round: Round, batch: int) -> int:
    return change(round, marked_by_hand(round, batch), state=PaymentState.LISTED)


def doubtful(round: Round) -> QuerySet[Payment]:
    """The payments that Prolific does not show, although they were sent long ago."""
    before = (round.synced or round.created) - DOUBTFUL_AFTER
    return of_round(round).filter(state=PaymentState.SENT, sent__lt=before)


def give_up_on_doubtful(round: Round) -> int:
    """Mark the doubtful payments as failed, so that they are due and can be confirmed again."""
    if not round.synced or timezone.now() - round.synced > FRESH_FOR:
        raise Refusal("Read Prolific first: the payment may be there by now.")
    problem = "It never showed at Prolific."
    return change(round, doubtful(round), state=PaymentState.FAILED, problem=problem)


def _due(round: Round, account: Account) -> Iterator[Payment]:
    entry, base = account.entry, account.base
    status, is_full = entry.panel_status, entry.exit in FULLY_PAID
    if round.via != "prolific":
        yield account.payment(Way.HAND, base)
        return
    if not status and not round.prolific_id:  # as it should be, until a file says otherwise
        status = AWAITING if is_full else "RETURNED"
    if status == AWAITING and is_full:
        yield account.payment(Way.APPROVAL, base, with_bonus=False)
    if status not in ("", UNKNOWN):
        yield account.payment(Way.BONUS, base if status in LAPSED else 0)


def _warning(round: Round, account: Account) -> str | None:
    entry, has_base_as_bonus = account.entry, account.has_base_as_bonus
    status = entry.panel_status
    if status == AWAITING and has_base_as_bonus:
        return "They await review, though their base pay went as a bonus."
    if status == AWAITING and entry.exit not in FULLY_PAID:
        return "They await review, though they did not finish."
    if status in APPROVED and has_base_as_bonus:
        return "Their base pay went as a bonus, and Prolific has approved them too."
    if status in APPROVED[1:] and entry.exit in FULLY_PAID:
        return "Prolific paid only a part of their base pay. Pay the rest there."
    if account.base and not any(each.base for each in _due(round, account)):
        return "Their base pay waits until Prolific shows that they have submitted or returned."
    return None


def accounts(entries: QuerySet[Entry]) -> Iterator[Account]:
    """The open accounts of people who have left. The database adds up their many payments."""
    not_failed = ~Q(payments__state=PaymentState.FAILED)
    by_bonus = not_failed & Q(payments__way=Way.BONUS)
    out = entries.exclude(exit="").annotate(
        made=Count("payments"),  # failed ones too, for `fingerprint`
        paid_base=Sum("payments__base", filter=not_failed, default=0),
        paid_bonus=Sum("payments__bonus", filter=not_failed, default=0),
        as_bonus=Sum("payments__base", filter=by_bonus, default=0),
    )
    # Skip those who are paid in full and whose status at Prolific needs no warning.
    is_settled = Q(paid_bonus__gte=F("bonus")) & (
        Q(paid_base__gt=0, panel_status="") | Q(as_bonus=0, panel_status=APPROVED[0])
    )
    entry: Any
    for entry in out.exclude(is_settled).order_by("id"):
        has_base = entry.panel_status in APPROVED or entry.paid_base
        base, bonus = 0 if has_base else entry.base, max(0, entry.bonus - entry.paid_bonus)
        for_waiting = 0 if entry.paid_bonus else entry.for_waiting
        yield Account(entry, base, bonus, for_waiting, bool(entry.as_bonus))
