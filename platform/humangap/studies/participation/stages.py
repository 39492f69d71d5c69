"""Moves a participant to another stage, or out of the study. Callers hold the round's lock."""

from datetime import datetime

from django.utils import timezone

from humangap.studies.assignment import attempt_starts, balance, exclusions
from humangap.studies.models import SEATED, Assignment, Participant, Stage
from humangap.studies.pay import owed
from sessions import notify
from sessions.lifecycle import erasure, transitions
from sessions.models import Attempt, Ending

# Nothing shows that a person is there on these pages, so longer stays are not paid for.
MAX_SECONDS: dict[str, int] = {Stage.AWAY: 0, Stage.CONSENT: 120, Stage.CHECK: 60}
SEAT_FREED = "seat-freed"  # a topic of `notify`


def move(participant: Participant, stage: str, *, at: datetime | None = None) -> None:
    now = max(at or timezone.now(), participant.since)
    seconds = (now - participant.since).total_seconds()
    participant.spent_seconds += min(seconds, MAX_SECONDS.get(participant.stage, seconds))
    if participant.stage == Stage.WAITING:
        participant.waited_seconds += seconds
    if stage not in SEATED:
        attempt_starts.drop_upcoming(participant)
        if participant.stage in SEATED:
            notify.publish(SEAT_FREED)
    participant.stage, participant.since = stage, now
    participant.save()
    if stage in (Stage.QUESTIONS, Stage.OUT):
        exclusions.decide(participant.entry.round, participant)


def mark_away(participant: Participant) -> None:
    """Give their seat and their unstarted tasks to others. They may come back and queue again."""
    _give_up_seat(participant)
    move(participant, Stage.AWAY, at=participant.seen)


def leave(participant: Participant, way: str, *, at: datetime | None = None) -> None:
    participant.entry.exit = owed.way_out(participant, way)
    _give_up_seat(participant)
    move(participant, Stage.OUT, at=at)
    owed.record_pay(participant)


def _give_up_seat(participant: Participant) -> None:
    """End their attempt. It is scored if it has begun, and erased otherwise."""
    if attempt := participant.attempt:
        transitions.end(attempt, Ending.ABANDONED)
        if not attempt.began:
            Assignment.objects.filter(attempt=attempt).delete()
            erasure.erase(Attempt.objects.filter(id=attempt.id))
    participant.attempt = None
    balance.release(participant)
