"""Settles a round that was restored without its journal: an owner says who was paid or withdrew."""

import re
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from humangap.common.errors import Refusal
from humangap.studies.models import Exit, PaymentState, Round, Stage, Way
from humangap.studies.participation import stages, withdrawal
from humangap.studies.pay import journal, payments
from sessions.models import Team

MAX_LISTED = 10
HEADING = {"id", "amount"}  # of a list to pay


def people_in(round: Round, text: str) -> set[UUID]:
    """The entries that `text` names, one a line, by code or id. A batch's list can be pasted."""
    rows = round.entries.values_list("id", "receipt", "panel_id")
    by_code = {code.casefold(): entry for entry, code, _ in rows}
    by_id = {name.casefold(): entry for entry, _, name in rows}
    found, unknown = set(), []
    for line in text.splitlines():
        parts = (cell.strip(' "\ufeff\xa0').casefold() for cell in re.split("[,;\t]", line))
        if not (cells := [*filter(None, parts)]) or HEADING.issubset(cells):
            continue
        # An id counts only at the start, since it may look like an amount.
        if entry := next(filter(None, map(by_code.get, cells)), by_id.get(cells[0])):
            found.add(entry)
        else:
            unknown.append(line.strip()[:60])
    if unknown:
        more = f", and {len(unknown) - MAX_LISTED} more" if len(unknown) > MAX_LISTED else ""
        raise Refusal(
            f"Nobody here has the code or id in: {' | '.join(unknown[:MAX_LISTED])}{more}. Correct "
            "those lines, or remove them if they are of people who came after the backup."
        )
    return found


@transaction.atomic
def settle(
    round: Round, user: User, *, paid: set[UUID], withdrawn: set[UUID], erase_all: bool
) -> None:
    if not (round := round.locked()).restored_to:
        raise Refusal("It has been settled already, so nothing was changed.")
    for participant in round.participants.filter(entry__in=paid).exclude(stage=Stage.OUT):
        stages.leave(participant, Exit.FAULT)  # the rest of their work is lost
    for participant in round.participants.filter(entry__in=withdrawn):
        withdrawal.withdraw(participant)
    withdrawal.award_pending_bonuses(round)
    if erase_all:
        withdrawal.keep_only_the_results(round)
    _record_as_paid(round, paid, user)
    Round.objects.filter(id=round.id).update(restored_to=None)
    if not round.study.rounds.exclude(restored_to=None).exists():
        Team.objects.filter(id=round.study_id).update(is_withheld=False)


def _record_as_paid(round: Round, people: set[UUID], user: User) -> None:
    confirmed = payments.of_round(round).filter(entry__in=people, state__in=payments.OPEN)
    confirmed.update(state=PaymentState.PAID, problem="")
    owed = payments.accounts(round.entries.filter(id__in=people))
    if dues := [it.payment(Way.HAND, it.base) for it in owed if it.base or it.bonus]:
        payments.create_batch(round, dues, PaymentState.PAID, confirmed_by=user)
    journal.record(round, people)
