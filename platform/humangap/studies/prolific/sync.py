"""Reads a round back from Prolific, and sends what a researcher has decided.

A bonus is paid again if it is sent again. So its row says `sent` before the call, the call is
never repeated, and only reading it back makes it `paid`.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from humangap.studies import payments
from humangap.studies.estimate import decimal, minor
from humangap.studies.models import Exit, Payment, PaymentState, Round, RoundState, Way
from humangap.studies.prolific import listing
from humangap.studies.prolific.api import Api, Declined, Named, RemoteStudy, Submission
from vm_gateway.errors import Refusal

EVERY = timedelta(minutes=1)
WHILE_PAYING = timedelta(seconds=10)
AFTER_THE_END = timedelta(hours=1)
BATCH_SIZE = 200
# For each state of ours: the action, and the statuses at Prolific that it applies to.
ACTIONS: dict[str, tuple[str, tuple[str, ...]]] = {
    RoundState.OPEN: ("START", ("PAUSED",)),
    RoundState.PAUSED: ("PAUSE", ("ACTIVE",)),
    RoundState.FULL: ("PAUSE", ("ACTIVE",)),
    RoundState.CLOSED: ("STOP", ("ACTIVE", "PAUSED")),
}


def sync_due() -> None:
    for round in Round.objects.filter(sync_at__lte=timezone.now(), is_expired=False).exclude(
        prolific_id=""
    ):
        is_recent = payments.of_round(round).filter(
            Q(state=PaymentState.CONFIRMED)
            | Q(state=PaymentState.SENT, sent__gt=timezone.now() - 5 * EVERY)
        )
        pause = WHILE_PAYING if is_recent.exists() else AFTER_THE_END if round.ended else EVERY
        if Round.objects.filter(id=round.id, sync_at=round.sync_at).update(
            sync_at=timezone.now() + pause
        ):
            sync(round)


def sync(round: Round) -> None:
    try:
        prolific, began = Api(round.study.prolific_token), timezone.now()
        _follow_state(round, prolific)
        submissions = _read_back(round, prolific)
        Round.objects.filter(id=round.id).update(synced=began)
        _approve(round, prolific)
        _pay_bonuses(round, prolific, submissions)
    except Refusal as refusal:
        Round.objects.filter(id=round.id).update(
            prolific_error=str(refusal), sync_at=timezone.now() + EVERY
        )
    else:
        Round.objects.filter(id=round.id).update(prolific_error="")


def _follow_state(round: Round, prolific: Api) -> None:
    """Each change of ours is passed on once, so that a change made at Prolific stays."""
    path = f"studies/{round.prolific_id}/"
    remote = prolific.ask(RemoteStudy, "GET", path)
    action, statuses = ACTIONS[round.state]
    if round.prolific_state != round.state and remote.status in statuses:
        remote = prolific.ask(RemoteStudy, "POST", f"{path}transition/", {"action": action})
    if remote.status != "PUBLISHING":
        Round.objects.filter(id=round.id).update(prolific_state=round.state)
    listing.note(round, remote)


def _read_back(round: Round, prolific: Api) -> dict[tuple[str, str], Submission]:
    found = {(it.id, it.participant): it for it in prolific.submissions(round.prolific_id)}
    with transaction.atomic():
        round.locked()
        for submission in found.values():
            if submission.code == round.codes[Exit.FAULT]:  # given when we could not let them in
                details = {"panel_id": submission.participant, "submission": submission.id}
                owed = {"exit": Exit.FAULT, "base": minor(round.plan.definition.pay.base)}
                round.entries.get_or_create(key=submission.participant, defaults=details | owed)
        for entry in round.entries.all():
            if known := found.get((entry.submission, entry.panel_id)):
                payments.note_status(entry, known.status)
        for payment in payments.of_round(round).filter(way=Way.BONUS, state=PaymentState.SENT):
            known = found.get(_key(payment))
            if known and known.bonus_payments.count(payment.amount) > payment.alike_before:
                Payment.objects.filter(id=payment.id).update(state=PaymentState.PAID, problem="")
    return found


def _approve(round: Round, prolific: Api) -> None:
    """Approving twice pays once, so this is repeated until Prolific shows it."""
    waiting = payments.of_round(round).filter(way=Way.APPROVAL, state__in=payments.UNDER_WAY)
    chosen = list(waiting.filter(entry__panel_status=payments.AWAITING))
    for start in range(0, len(chosen), BATCH_SIZE):
        part = chosen[start : start + BATCH_SIZE]
        prolific.send(
            "POST",
            "submissions/bulk-approve/",
            {"submission_ids": [it.entry.submission for it in part]},
        )
        fresh = Payment.objects.filter(id__in=[it.id for it in part], state=PaymentState.CONFIRMED)
        fresh.update(state=PaymentState.SENT, sent=timezone.now())


def _pay_bonuses(
    round: Round, prolific: Api, submissions: dict[tuple[str, str], Submission]
) -> None:
    bonuses = payments.of_round(round).filter(way=Way.BONUS)
    confirmed = bonuses.filter(state=PaymentState.CONFIRMED)
    confirmed.filter(base__gt=0, entry__panel_status__in=payments.APPROVED).update(
        state=PaymentState.FAILED, problem="The submission was approved meanwhile."
    )
    # One at a time for each person, or reading back could not tell them apart.
    ready = confirmed.exclude(entry__in=bonuses.filter(state=PaymentState.SENT).values("entry"))
    chosen = list({_key(it): it for it in ready if _key(it) in submissions}.values())[:BATCH_SIZE]
    if not chosen:
        return
    lines = "\n".join(f"{each.entry.submission},{decimal(each.amount)}" for each in chosen)
    order = {"study_id": round.prolific_id, "csv_bonuses": lines}
    batch = prolific.ask(Named, "POST", "submissions/bonus-payments/", order)
    ours = Payment.objects.filter(id__in=[each.id for each in chosen])
    with transaction.atomic():
        round.locked()
        if ours.exclude(state=PaymentState.CONFIRMED).exists():  # another process was first
            return
        for each in chosen:
            alike = submissions[_key(each)].bonus_payments.count(each.amount)
            ours.filter(id=each.id).update(
                state=PaymentState.SENT, sent=timezone.now(), alike_before=alike
            )
    try:
        prolific.send("POST", f"bulk-bonus-payments/{batch.id}/pay/", tries=1)
    except Declined as refusal:
        ours.update(state=PaymentState.FAILED, problem=str(refusal))
        raise


def _key(payment: Payment) -> tuple[str, str]:
    return payment.entry.submission, payment.entry.panel_id
