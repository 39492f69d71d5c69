"""Plays an attempt's agent. It has a queue of its own, so that it never holds up a person."""

from celery import shared_task

from humangap.agents import agent_config, loop, scripted
from humangap.agents.harnesses.base import Unusable
from humangap.agents.models import RunState
from humangap.agents.runs import scheduler
from scoring.evaluation import script_runner
from sessions import notify
from sessions.database import release_database
from sessions.lifecycle import leases, transitions
from sessions.models import Attempt, Ending, State, Void


@shared_task(name=notify.DRIVE)
def drive(attempt_id: str) -> None:
    waiting = Attempt.objects.filter(state=State.RUNNING, lease_until=None)
    attempt = waiting.filter(id=attempt_id).first()
    if (
        attempt
        and not attempt.person_has_control
        and leases.move(attempt, State.RUNNING, claim=True)
    ):
        with leases.renewing(attempt), transitions.void_on_fault(attempt, "The agent's loop"):
            try:
                transitions.end(attempt, _play(attempt))
            except Unusable as fault:
                cause = f"{attempt.actor} cannot be used. {fault}"
                if attempt.run:
                    scheduler.halt(attempt.run, RunState.PAUSED, cause)
                transitions.void(attempt, cause, Void.INTERRUPTED)


def _play(attempt: Attempt) -> str:
    agent = agent_config.of(attempt)
    assert not isinstance(agent, agent_config.ImportedAgent)
    if not isinstance(agent, scripted.ScriptedAgent):
        return loop.play(attempt, agent)
    script = agent.script(attempt.version.task, attempt.seed)
    release_database()
    try:
        return script.ending if script_runner.play(script, attempt.desktop) else Ending.LIMIT
    except script_runner.NotFound as lost:
        Attempt.objects.filter(id=attempt.id).update(notes=[*attempt.notes, str(lost)])
        return Ending.GAVE_UP
