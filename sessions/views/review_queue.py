"""The review queue: one failed attempt after another, each to be given its cause."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from sessions import seen_answers
from sessions.eventlog import replay_data
from sessions.models import Attempt, AttemptQuerySet, Kind, Purpose, SetAside, State, Team
from sessions.models.attempts import BY_PERSON
from sessions.models.labels import MAX_NOTE_LENGTH, Cause, Label, Maker
from sessions.views.attempt_list import Unindexed, chosen_id, filtered, having, listed, scored


class Note(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser counts a line break as one character, and sends two."""
        return str(super().to_python(value)).replace("\r\n", "\n")


class LabelForm(forms.Form):
    cause = forms.ChoiceField(choices=Cause, widget=forms.RadioSelect)
    step = forms.IntegerField(min_value=1, required=False)
    note = Note(max_length=MAX_NOTE_LENGTH, required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, data: Any, initial: dict[str, Any], steps: int) -> None:
        super().__init__(data, initial=initial)
        self._steps = steps

    def clean_step(self) -> int | None:
        step: int | None = self.cleaned_data["step"]
        if step and step > self._steps:
            raise forms.ValidationError(f"It has only {self._steps} steps.")
        return step


@never_cache
def queue(request: HttpRequest) -> HttpResponse:
    """The query's `attempt` opens an attempt to label again; `after` is the place in the queue."""
    assert isinstance(request.user, User)
    me: dict[str, Any] = {"maker": Maker.PERSON, "made_by": request.user.get_username()}
    mine = Q(**me)
    finished = listed(request).filter(Unindexed(Q(state=State.FINISHED)))
    waiting = _waiting(request, finished, mine)
    after = chosen_id(request, "after")
    previous = finished.filter(id=after).first() if after else None
    # The form names its attempt, since the queue may have changed while it was open.
    if chosen := chosen_id(request, "attempt"):
        attempt: Attempt | None = get_object_or_404(finished, id=chosen)
    else:
        attempt = _first(_after(waiting, previous))
    query = request.GET.copy()
    for name in ("attempt", "after", "page"):
        query.pop(name, None)
    context: dict[str, Any] = {"left": waiting.count(), "filters": query.urlencode()}
    if not attempt:
        context["previous"] = previous or _labelled_last(filtered(request, finished), mine)
        return render(request, "attempts/review.html", context)
    seen_answers.record_shown(request.user, attempt)
    replay = replay_data.whole(attempt)
    earlier = attempt.labels.filter(mine).values("cause", "step", "note").first()
    is_sent = request.method == "POST" and chosen
    form = LabelForm(request.POST if is_sent else None, {**(earlier or {})}, len(replay["steps"]))
    if is_sent and "remove" in request.POST:
        attempt.labels.filter(mine).delete()
        messages.success(request, f"Your label on “{attempt.version.title}” is removed.")
        query["attempt"] = str(attempt.id)
        return _go_on(attempt, query)
    if form.is_valid():
        found = form.cleaned_data | {"user": request.user}
        label, _ = Label.objects.update_or_create(attempt=attempt, defaults=found, **me)
        messages.success(request, f"“{attempt.version.title}” is labelled: {label}.")
        query["after"] = str(attempt.id)
        return _go_on(attempt, query)
    context |= {
        "attempt": attempt,
        "replay": replay,
        "form": form,
        "is_labelled": bool(earlier),
        "previous": previous or _labelled_before(attempt, finished, mine),
    }
    return render(request, "attempts/review.html", context)


def _go_on(attempt: Attempt, query: QueryDict) -> HttpResponse:
    return redirect(attempt if "back" in query else f"{reverse('review')}?{query.urlencode()}")


def _waiting(request: HttpRequest, finished: AttemptQuerySet, mine: Q) -> AttemptQuerySet:
    """The attempts left to label, oldest first, so that two reviewers get the same ones."""
    asked = request.GET
    withheld = BY_PERSON & Q(team__in=Team.objects.filter(is_withheld=True))
    wanted = [~having(Label.objects.filter(mine)), ~withheld]
    if not asked.get("task"):
        wanted.append(~Q(version__in=SetAside.versions()))
    if not asked.get("purpose"):  # in a study, practice is at a task of its own
        wanted += [~Q(purpose=Purpose.PREVIEW), ~Q(purpose=Purpose.PRACTICE) | Q(team=None)]
    if not asked.get("score"):
        wanted.append(scored("failed"))
    elif asked["score"] == "none":
        wanted.append(~Q(began=None))
    if not (asked.get("kind") or asked.get("actor")):
        wanted.append(~Q(kind=Kind.CONTROL))
    return filtered(request, finished).filter(Unindexed(Q(*wanted))).order_by("created", "id")


def _labelled_before(attempt: Attempt, finished: AttemptQuerySet, mine: Q) -> Attempt | None:
    labelled = finished.filter(Unindexed(having(Label.objects.filter(mine))))
    return _first(labelled.filter(created__lt=attempt.created))


def _labelled_last(attempts: AttemptQuerySet, mine: Q) -> Attempt | None:
    labels = Label.objects.filter(mine, attempt__in=attempts.values("id"))
    last = labels.order_by("saved").last()
    return last.attempt if last else None


def _first(attempts: AttemptQuerySet) -> Attempt | None:
    """Finds the id first, so that the rows which are passed over are never read."""
    found = attempts.values_list("id", flat=True).first()
    return Attempt.objects.filter(id=found).first() if found else None


def _after(waiting: AttemptQuerySet, last: Attempt | None) -> AttemptQuerySet:
    if not last:
        return waiting
    return waiting.filter(Q(created__gt=last.created) | Q(created=last.created, id__gt=last.id))
