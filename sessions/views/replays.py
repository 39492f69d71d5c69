"""A finished attempt's page, alone or beside another."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from scoring.analysis.outcomes import SOLVED_FROM
from sessions import seen_answers
from sessions.eventlog import replay_data
from sessions.models import Attempt, AttemptQuerySet, Maker, SetAside, Share, State
from sessions.views.attempt_list import chosen_id, listed

OTHERS_LISTED, OTHERS_OFFERED = 10, 50


def context(request: HttpRequest, attempt: Attempt) -> dict[str, Any]:
    assert isinstance(request.user, User)
    name, others = request.user.get_username(), _others(request, attempt)
    offered = [*others[:OTHERS_OFFERED]] if attempt.began else []
    has_failed = not attempt.is_by_person and attempt.score and attempt.score.value < 1
    return {
        "replay": replay_data.whole(attempt),
        "usage": attempt.usage(),
        "files": {key: item for key, item in attempt.stored_evidence().items.items() if item.file},
        "others": offered[:OTHERS_LISTED],
        "offered": offered,
        "solver": has_failed and _solver(others),
        "has_seen_answer": seen_answers.has_seen(request.user, attempt.version.task, attempt.seed),
        "set_aside": SetAside.objects.filter(task_id=attempt.version.task_id).first(),
        "replacement": Attempt.objects.filter(replaces=attempt).first(),
        "labels": attempt.labels.order_by("saved"),
        "is_labelled": attempt.labels.filter(maker=Maker.PERSON, made_by=name).exists(),
        "may_share": attempt.may_be_shared_by(request.user),
        "share": Share.objects.filter(attempt=attempt).first(),
    }


def seen(request: HttpRequest, attempt: Attempt, number: int) -> HttpResponse:
    return JsonResponse({"seen": replay_data.seen(get_object_or_404(attempt.turns, number=number))})


def beside(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    others = _others(request, attempt)
    other = others.filter(id=chosen_id(request, "with") or attempt.id).first()
    if not other or attempt.state != State.FINISHED:
        messages.error(request, "Only two finished attempts at one task can be shown side by side.")
        return redirect(attempt)
    seen_answers.record_shown(request.user, other)
    sides = [{"attempt": it, "replay": replay_data.whole(it)} for it in (attempt, other)]
    offered = dict.fromkeys([*others[:OTHERS_OFFERED], other])
    context = {"attempt": attempt, "other": other, "sides": sides, "offered": offered}
    return render(request, "attempts/beside.html", context)


def _solver(others: AttemptQuerySet) -> Attempt | None:
    """A person's solution, if possible one that counts: others may have known the answer."""
    solved = others.by_people().filter(score__value__gte=SOLVED_FROM)
    recorded = solved.exclude(recording="")
    return recorded.countable().first() or recorded.first() or solved.exclude(event_log="").first()


def _others(request: HttpRequest, attempt: Attempt) -> AttemptQuerySet:
    """The other finished attempts at the task, first those under the same conditions."""
    same = {"version__task_id": attempt.version.task_id, "state": State.FINISHED}
    found = listed(request).filter(version__category=attempt.version.category, **same)
    is_unlike = Case(When(conditions=attempt.conditions, then=0), default=1)
    return found.exclude(id=attempt.id).exclude(began=None).order_by(is_unlike, "-created")
