"""What becomes of a machine's attempts when its server or host is stopped."""

import contextlib
import math
import sys
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from humangap.studies.models import SEATED, Participant, Stage
from sessions import notify
from sessions.database import skipped_without_database
from sessions.fleet import hosts
from sessions.lifecycle import transitions, worker
from sessions.models import Attempt, AttemptQuerySet, Ending, State, Void

AT_WORK = (State.BEGINNING, State.RUNNING)
MAX_LISTED = 50
DATABASE_SECONDS = 60  # longer than its restart takes
# How long a stop waits for each of a participant's last steps.
NEXT_PAGE, QUESTIONS, LAST_PAGE = timedelta(seconds=15), timedelta(minutes=5), timedelta(seconds=3)


def wait_for_attempts(supervise: Callable[[], None], *, waits_for_actors: bool) -> None:
    """Take no new attempt, and wait until the others are scored, or for a second signal."""
    listed: int | None = None
    answered = time.monotonic()
    with contextlib.suppress(KeyboardInterrupt):
        while time.monotonic() - answered < DATABASE_SECONDS:
            with skipped_without_database():
                if listed is None:
                    hosts.mark_stopping()
                unended = _ours().filter(ending="")
                for attempt in unended.exclude(state__in=AT_WORK if waits_for_actors else ()):
                    transitions.void(attempt, stop_cause(), _kind_of_void())
                left = _described(_ours())
                if waits_for_actors and not settings.MANY_HOSTS:
                    left += [f"{it!r} is about to get their code" for it in _awaiting_their_code()]
                if not left:
                    return
                if listed is None:
                    _say("\nStopping. No new attempt starts, and these are finished first:")
                    _list(left)
                    _say("A second Ctrl+C or SIGTERM stops at once, and voids their attempts.")
                elif listed != len(left):
                    _say(f"Waiting for {len(left)} more.")
                listed, answered = len(left), time.monotonic()
            supervise()
            time.sleep(0.2)
        _say("The database does not answer, so nobody is waited for.")


def void_unfinished(cause: str) -> None:
    """Finish this host's attempts once its workers are gone. Other hosts get the replacements."""
    with notify.silenced():
        for attempt in _ours():
            transitions.stop(attempt, cause, _kind_of_void())
        for attempt in _ours().filter(state=State.JUDGING):
            worker.claim_and_score(attempt)


def print_running_attempts() -> None:
    """For the server of many hosts, whose attempts go on without it."""
    with skipped_without_database():
        if running := _described(Attempt.objects.filter(state=State.RUNNING)):
            _say("\nThese go on at their hosts. People's clocks wait for a server:")
            _list(running)


def stop_cause() -> str:
    who = f"Its host, {settings.HOST_NAME}," if settings.MANY_HOSTS else "The server"
    return f"{who} was stopped."


def _ours() -> AttemptQuerySet:
    unfinished = Attempt.objects.unfinished()
    return unfinished.here() if settings.MANY_HOSTS else unfinished


def _kind_of_void() -> Void:
    return Void.FAULT if settings.MANY_HOSTS else Void.INTERRUPTED


def _awaiting_their_code() -> list[str]:
    """Participants whose task was just scored, who are at the questions, or who just finished."""
    now = timezone.now()
    near = Q(stage__in=SEATED, attempt__finished__gt=now - NEXT_PAGE)
    near |= Q(stage=Stage.QUESTIONS, since__gt=now - QUESTIONS)
    near |= Q(stage=Stage.OUT, since__gt=now - LAST_PAGE)
    return list(Participant.objects.filter(near).values_list("id", flat=True))


def _described(attempts: AttemptQuerySet) -> list[str]:
    found = []
    for attempt in attempts.select_related("version").order_by("created"):
        minutes = math.ceil(attempt.seconds_left / 60)
        ended = "is void, and being closed" if attempt.ending == Ending.VOID else "has ended"
        stage = ended if attempt.ending else f"has {minutes} min on the clock"
        found.append(f"{attempt.actor!r} at {attempt.version.task_id} {stage}")
    return found


def _list(lines: list[str]) -> None:
    for line in lines[:MAX_LISTED]:
        _say(f"  {line}")
    if len(lines) > MAX_LISTED:
        _say(f"  and {len(lines) - MAX_LISTED} more")


def _say(line: str) -> None:
    with contextlib.suppress(OSError):  # the terminal was closed, which is why we stop
        sys.stderr.write(f"{line}\n")
