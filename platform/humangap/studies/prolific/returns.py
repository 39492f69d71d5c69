"""Asks people to return a submission that Prolific would otherwise approve by itself.

Asking moves no money, and counts against nobody. Nothing is ever rejected from here.
"""

from collections.abc import Mapping
from datetime import timedelta

from django.utils import timezone

from humangap.studies.models import FULLY_PAID, Round
from humangap.studies.pay import payments
from humangap.studies.prolific.api import Api, Rejected, Submission

APPROVED_AFTER = timedelta(days=21)
REMIND_AFTER = timedelta(days=7)
UNFINISHED = (
    "You did not finish the study. Once you have returned it, your time is paid as a bonus."
)
PAID = "You have had the reward for this study as a bonus."
NEVER_ENTERED = "We have no record of you in this study. If that is wrong, please write to us."


def ask(submissions: Mapping[str, Submission], round: Round, prolific: Api) -> None:
    """`submissions` maps people's ids to submissions that have just been read."""
    reasons = dict.fromkeys(Round.objects.get(id=round.id).strangers, NEVER_ENTERED)
    for person, way in payments.to_be_returned(round.entries.all()).values_list("panel_id", "exit"):
        reasons[person] = PAID if way in FULLY_PAID else UNFINISHED
    unwanted = [submissions[person] for person in reasons if person in submissions]
    first = min((it.completed_at for it in unwanted if it.completed_at), default=None)
    Round.objects.filter(id=round.id).update(auto_approval=first and first + APPROVED_AFTER)
    asked, refusals = dict(round.return_requests), []
    for submission in (it for it in unwanted if _is_time(it, asked.get(it.id))):
        body = {"request_return_reasons": [reasons[submission.participant]]}
        try:
            prolific.send("POST", f"submissions/{submission.id}/request-return/", body, tries=1)
        except Rejected as refusal:  # for this one only, so the others are still asked
            refusals.append(refusal)
            continue
        asked[submission.id] = timezone.now().timestamp()
        Round.objects.filter(id=round.id).update(return_requests=asked)
    if refusals:
        raise Rejected(f"Not everyone could be asked to return the study. {refusals[0]}")


def _is_time(submission: Submission, asked_from_here: float | None) -> bool:
    """Whether to ask now. Prolific also knows of requests by a code, or whose answer was lost."""
    at_prolific = submission.return_requested and submission.return_requested.timestamp()
    last = max(asked_from_here or 0, at_prolific or 0)
    return timezone.now().timestamp() - last > REMIND_AFTER.total_seconds()
