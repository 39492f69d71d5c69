"""Judges an attempt's stored evidence, by its own version of the task or by a corrected one."""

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
    """The attempt's instance, with a corrected evaluator's getters too, so both can judge it."""
    corrected = _corrected(attempt)
    more = corrected.task.instance(attempt.seed).getters if corrected else []
    getters = attempt.instance.getters + [each for each in more if not each.from_task]
    return replace(attempt.instance, getters=getters)


def judging_version(attempt: Attempt) -> TaskVersion:
    corrected = _corrected(attempt)
    return corrected if corrected and not uncollected(attempt, corrected.task) else attempt.version


def unsaved(attempt_id: UUID, version: TaskVersion, judgement: judging.Judgement) -> Score:
    return Score(
        attempt_id=attempt_id,
        version=version,
        evaluator=judgement.evaluator,
        value=judgement.score,
        checks=[check.model_dump() for check in judgement.checks],
    )


def save(attempt: Attempt, version: TaskVersion, judgement: judging.Judgement) -> None:
    attempt.score = unsaved(attempt.id, version, judgement)
    attempt.score.save()
    attempt.save(update_fields=["score"])


def _corrected(attempt: Attempt) -> TaskVersion | None:
    """The corrected version that a regrade has put in place of the attempt's own, if any."""
    if attempt.purpose == Purpose.CHECK:  # a control tests the version that it was started on
        return None
    corrected = TaskVersion.objects.filter(judges=attempt.version_id).first()
    is_alike = corrected and corrected.task.shares_conditions(attempt.version.task, attempt.seed)
    return corrected if is_alike else None
