"""Sends confirmed payments to Prolific.

Prolific pays a bonus again each time that it is sent. So a payment is marked `sent` before the
call, the call is never repeated, and the payment is marked `paid` only once Prolific shows it.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from humangap.common.errors import Refusal
from humangap.studies.design.estimate import decimal
from humangap.studies.models import Payment, PaymentState, Round, Way
from humangap.studies.pay import journal, payments
from humangap.studies.prolific.api import Api, Declined, Named, Rejected

BATCH_SIZE = 200


class BonusOrder(Named):
    amount: float | None = None  # without fees


def approve(round: Round, prolific: Api) -> None:
    """Approving twice pays once, so this is repeated until Prolific shows it."""

    def send(part: list[Payment]) -> None:
        names = [each.entry.submission for each in part]
        prolific.send("POST", "submissions/bulk-approve/", {"submission_ids": names})
        fresh = _rows(part).filter(state=PaymentState.CONFIRMED)
        fresh.update(state=PaymentState.SENT, sent=timezone.now())

    waiting = payments.of_round(round).filter(way=Way.APPROVAL, state__in=payments.UNDER_WAY)
    _send_all(list(waiting.filter(entry__panel_status=payments.AWAITING)), send)


def read_bonuses_back(round: Round, prolific: Api) -> None:
    """Mark the bonuses that Prolific shows as paid, even those that had been given up on."""
    bonuses = payments.of_round(round).filter(way=Way.BONUS).exclude(sent=None)
    for payment in bonuses.exclude(state=PaymentState.PAID).exclude(entry__submission=""):
        later = payment.entry.payments.filter(id__gt=payment.id)
        was_sent_anew = later.filter(way=Way.BONUS).exclude(sent=None).exists()
        if was_sent_anew or _equal_bonuses(prolific, payment) <= payment.alike_before:
            continue
        with transaction.atomic():
            round.locked()
            if payment.state == PaymentState.FAILED:
                _fail(later.filter(state=PaymentState.CONFIRMED), "The earlier one has arrived.")
            if not (payment.base and later.filter(base__gt=0).exclude(state=PaymentState.FAILED)):
                _rows([payment]).update(state=PaymentState.PAID, problem="")


def pay_bonuses(round: Round, prolific: Api) -> None:
    bonuses = payments.of_round(round).filter(way=Way.BONUS)
    confirmed = bonuses.filter(state=PaymentState.CONFIRMED)
    revived = confirmed.filter(base__gt=0).exclude(entry__panel_status__in=payments.LAPSED)
    _fail(revived, "The submission has changed, so Prolific can pay the base pay itself.")
    # One at a time for each person, or reading back could not tell them apart.
    ready = confirmed.exclude(entry__in=bonuses.filter(state=PaymentState.SENT).values("entry"))
    oldest = {each.entry_id: each for each in ready.order_by("-id")}
    by_study: dict[str, list[Payment]] = defaultdict(list)
    for each in oldest.values():
        by_study[each.entry.panel_study or round.prolific_id].append(each)
    for study, chosen in by_study.items():
        _send_all(chosen, partial(_pay, round, prolific, study))


def _pay(round: Round, prolific: Api, study: str, part: list[Payment]) -> None:
    lines = "\n".join(f"{each.entry.submission},{decimal(each.amount)}" for each in part)
    wanted = {"study_id": study, "csv_bonuses": lines}
    order = prolific.ask(BonusOrder, "POST", "submissions/bonus-payments/", wanted)
    if order.amount not in (None, sum(each.amount for each in part)):
        raise Refusal("Prolific added the bonuses up to another sum, so they were not paid.")
    before = [_equal_bonuses(prolific, each) for each in part]
    with transaction.atomic():
        round.locked()
        if _rows(part).exclude(state=PaymentState.CONFIRMED).exists():  # another process was first
            return
        for each, alike in zip(part, before, strict=True):
            _rows([each]).update(state=PaymentState.SENT, sent=timezone.now(), alike_before=alike)
        journal.record(round, [each.entry_id for each in part])
    try:
        prolific.send("POST", f"bulk-bonus-payments/{order.id}/pay/", tries=1)
    except Declined as refusal:
        failed = {"state": PaymentState.FAILED, "problem": str(refusal), "sent": None}
        payments.change(round, _rows(part), **failed)
        raise Refusal(str(refusal)) from refusal


def _send_all(
    chosen: list[Payment], send: Callable[[list[Payment]], None], size: int = BATCH_SIZE
) -> None:
    """Send in batches. Prolific rejects a whole batch for one line, so a rejected one is halved."""
    for part in (chosen[start : start + size] for start in range(0, len(chosen), size)):
        try:
            send(part)
        except Rejected as refusal:
            if len(part) > 1:
                _send_all(part, send, (len(part) + 1) // 2)
            else:
                _fail(_rows(part).filter(state=PaymentState.CONFIRMED), str(refusal))


def _equal_bonuses(prolific: Api, payment: Payment) -> int:
    """How many bonuses of the payment's amount Prolific shows for its submission."""
    shown = prolific.submission(payment.entry.submission).bonus_payments
    return (shown or []).count(payment.amount)


def _rows(chosen: list[Payment]) -> QuerySet[Payment]:
    return Payment.objects.filter(id__in=[each.id for each in chosen])


def _fail(rows: QuerySet[Payment], problem: str) -> None:
    rows.update(state=PaymentState.FAILED, problem=problem)
