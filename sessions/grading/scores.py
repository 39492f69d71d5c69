"""Judges an attempt's stored evidence, by its own version of the task or by a mended one."""

from dataclasses import replace
from uuid import UUID

from scoring.evaluation import judging
from scoring.evaluation.evidence import Evidence
from scoring.tasks.instances import Instance
from scoring.tasks.task import Task
from sessions import blobs
from sessions.models import Attempt, Ending, Purpose, Score, TaskVersion


def whole_evidence(attempt: Attempt) -> Evidence:
    evidence = attempt.stored_evidence()
    for checksum in filter(None, (each.file for each in evidence.items.values())):
        evidence.files[checksum] = blobs.get(checksum, attempt.folder_of(checksum))
    return evidence


def judge(attempt: Attempt, task: Task) -> judging.Judgement:
    evidence, impossible = whole_evidence(attempt), attempt.ending == Ending.IMPOSSIBLE
    return judging.judge(task, task.instance(attempt.seed), evidence, said_impossible=impossible)


def uncollected(attempt: Attempt, task: Task) -> list[str]:
    """What the task's evaluator would read, and the attempt's evidence does not have."""
    if attempt.ending == Ending.IMPOSSIBLE:
        return []
    return attempt.stored_evidence().lacking(task.instance(attempt.seed).getters)


def to_collect(attempt: Attempt) -> Instance:
    """Its instance, with a mended evaluator's getters as well, so that either can judge it."""
    mended = _mended(attempt)
    more = mended.task.instance(attempt.seed).getters if mended else []
    getters = attempt.instance.getters + [each for each in more if not each.from_task]
    return replace(attempt.instance, getters=getters)


def judging_version(attempt: Attempt) -> TaskVersion:
    mended = _mended(attempt)
    return mended if mended and not uncollected(attempt, mended.task) else attempt.version


def unsaved(attempt_id: UUID, version: TaskVersion, judgement: judging.Judgement) -> Score:
    return Score(
        attempt_id=attempt_id,
        version=version,
        evaluator=judgement.evaluator,
        value=judgement.score,
        checks=[check.model_dump() for check in judgement.checks],
    )


def keep(attempt: Attempt, version: TaskVersion, judgement: judging.Judgement) -> None:
    attempt.score = unsaved(attempt.id, version, judgement)
    attempt.score.save()
    attempt.save(update_fields=["score"])


def _mended(attempt: Attempt) -> TaskVersion | None:
    """The version that a regrade has put in the place of its own."""
    if attempt.purpose == Purpose.CHECK:  # a control tests the version that it was started on
        return None
    mended = TaskVersion.objects.filter(judges=attempt.version_id).first()
    is_alike = mended and mended.task.shares_conditions(attempt.version.task, attempt.seed)
    return mended if is_alike else None
