"""The studies' background jobs: taking in results, moving people on, and erasing old data."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from humangap.studies import rounds
from humangap.studies.assignment import balance, exclusions
from humangap.studies.models import (
    Assignment,
    Entry,
    Participant,
    PendingBonus,
    Round,
    RoundState,
    Stage,
    Standing,
)
from humangap.studies.participation import progress, withdrawal
from humangap.studies.pay import journal, payments
from sessions.fleet import uptime
from sessions.models import Purpose, State

logger = logging.getLogger(__name__)


@contextmanager
def _isolated() -> Iterator[None]:
    """What fails for one person or round is undone and logged, and holds up no other."""
    try:
        with transaction.atomic():
            yield
    except Exception:
        logger.exception("A step of a study's background job failed. It will be tried again.")


def advance_rounds() -> None:
    inside = Participant.objects.exclude(stage=Stage.OUT).values("entry__round")
    planned = Assignment.objects.filter(standing=Standing.PLANNED)
    unscored = planned.values("participant__entry__round")
    pending = PendingBonus.objects.values("entry__round")
    has_work = Q(id__in=inside) | Q(id__in=unscored) | Q(id__in=pending)
    for round in Round.objects.filter(Q(state=RoundState.OPEN) | has_work):
        with _isolated():
            _advance(round.locked())


def _advance(round: Round) -> None:
    if uptime.is_away(round.created):  # nobody can reach the pages, so no wait may run out
        return
    planned = round.assignments.filter(standing=Standing.PLANNED)
    for assignment in planned.filter(attempt__state=State.FINISHED):
        with _isolated():
            progress.record_result(round, assignment)
    with _isolated():
        withdrawal.award_pending_bonuses(round)
    with _isolated():
        progress.replace_unavailable_tasks(round)
    for participant in progress.to_advance(round):
        if uptime.is_away(round.created):  # this machine has just been asleep
            return
        with _isolated():
            progress.advance(round, participant)
    progress.admit(round)
    last_day = round.plan.definition.analysis.stop_on
    if round.purpose == Purpose.STUDY and last_day and last_day < timezone.now().date():
        rounds.set_state(round, RoundState.CLOSED)
    elif round.state == RoundState.OPEN:
        is_busy = Round.objects.busy().filter(id=round.id).exists() or planned.exists()
        if not (is_busy or balance.has_room(round) or _may_get_room(round)):
            rounds.set_state(round, RoundState.FULL)
    rounds.reserve_desktops(round.study)


def _may_get_room(round: Round) -> bool:
    undecided = exclusions.without_input(round).filter(stage=Stage.AWAY)
    return balance.awaits_paused_tasks(round) or undecided.exists()


def expire() -> None:
    """Erase personal data whose time is up. Scores stay, and so does the id of anyone unpaid."""
    SessionStore.clear_expired()
    for round in Round.objects.filter(is_expired=False).exclude(ended=None):
        assert round.ended
        days = min(each.plan.definition.data.retention_days for each in round.versions.all())
        if timezone.now() - round.ended >= timedelta(days=days):
            rounds.set_state(round, RoundState.CLOSED)
            withdrawal.keep_only_the_results(round)
            Round.objects.filter(id=round.id).update(is_expired=True)
    known = Entry.objects.exclude(panel_id="").values("round")
    for round in Round.objects.filter(is_expired=True, restored_to=None, id__in=known):
        with _isolated():
            _erase_ids(round.locked())


def _erase_ids(round: Round) -> None:
    paid = list(round.entries.exclude(id__in=payments.unsettled(round)).exclude(panel_id=""))
    for entry in paid:
        round.entries.filter(id=entry.id).update(key=str(entry.id), **journal.NO_IDS)
        entry.payments.update(problem="")
    journal.forget(round, {entry.id for entry in paid})
    Round.objects.filter(id=round.id).update(prolific_error="", strangers=[], return_requests={})
