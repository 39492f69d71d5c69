"""Which scored attempts a plan leaves out. Their places go to others, and pay is not touched."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from humangap.studies.models import Assignment, Participant, Round, Stage, Standing
from sessions.models import Attempt

NO_INPUT = "no input at any task, and nothing scored"
SCORED = (Standing.VALID, Standing.EXCLUDED)


def decide(round: Round, participant: Participant) -> None:
    """Exclude or include each of the participant's scored attempts, under the round's lock.

    Someone who may yet work on a task is not excluded for giving no input.
    """
    theirs, by_flag = participant.assignments, participant.plan.definition.analysis.exclude
    has_only_clicked_through = (
        participant.stage in (Stage.QUESTIONS, Stage.OUT)
        and not theirs.filter(standing=Standing.PLANNED).exists()
        and without_input(round).filter(id=participant.id).exists()
    )
    for assignment in theirs.filter(standing__in=SCORED):
        assert assignment.attempt_id
        flagged = " ".join(flag for flag in assignment.flags.split() if flag in by_flag)
        why = NO_INPUT if has_only_clicked_through else flagged
        Attempt.objects.filter(id=assignment.attempt_id).update(excluded=why)
        standing = Standing.EXCLUDED if why else Standing.VALID
        theirs.filter(id=assignment.id).update(standing=standing)


def without_input(round: Round) -> QuerySet[Participant]:
    """The participants who have given no input so far, if the plan excludes such people.

    Keys, clicks, drags and scrolls count as input. A pointer that only crosses the desktop does
    not, and nor does the Alt of a switch to another window.
    """
    if not round.analysis.exclude_no_input:
        return Participant.objects.none()
    theirs = Assignment.objects.filter(participant=OuterRef("id"))
    worked = theirs.filter(Q(attempt__steps__gt=0) | Q(attempt__score__value__gt=0))
    return round.participants.filter(Exists(theirs.filter(standing__in=SCORED)), ~Exists(worked))


def follow_regrade(task_id: str) -> None:
    """Decide again for people without input, since doing nothing may now score."""
    met = Assignment.objects.filter(task__task_id=task_id, standing__in=SCORED, attempt__steps=0)
    people = Participant.objects.filter(id__in=met.values("participant"))
    for round in Round.objects.filter(id__in=people.values("entry__round")):
        with transaction.atomic():
            locked = round.locked()
            for participant in people.filter(entry__round=round):
                decide(locked, participant)
