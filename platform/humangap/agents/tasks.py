"""An agent's loop. It runs on a queue of its own, so that it never holds up a person."""

from celery import shared_task
from django.db import connection

from humangap.agents import scripted
from sessions import claims, lifecycle, notify
from sessions.models import Attempt, Ending, Kind, State

SETTLE_SECONDS = 5
# GTK carries out a button that a key pressed after 0.25 s, and joins clicks within 0.4 s.
CALM_SECONDS = 0.45


@shared_task(name=notify.DRIVE)
def drive(attempt_id: str) -> None:
    waiting = Attempt.objects.filter(state=State.RUNNING, lease_until=None).exclude(kind=Kind.HUMAN)
    attempt = waiting.filter(id=attempt_id).first()
    if attempt and claims.move(attempt, State.RUNNING, claim=True):
        with claims.renewing(attempt), lifecycle.void_on_fault(attempt, "The agent's loop"):
            lifecycle.end(attempt, _play(attempt))


def _play(attempt: Attempt) -> str:
    script = scripted.of_attempt(attempt).script(attempt.version.task, attempt.seed)
    connection.close()  # it might not outlast the attempt
    for step in script.steps:
        if not attempt.desktop.act(step.text, step.actions):
            return Ending.LIMIT
        attempt.desktop.settle(SETTLE_SECONDS, CALM_SECONDS)
    return script.ending
