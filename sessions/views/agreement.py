"""How far reviewers agree on why attempts went wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from sessions.models import AttemptQuerySet, Cause, Label, Maker
from sessions.views import attempt_list

SHOWN_DIFFERENCES = 10


class Reviewer(NamedTuple):
    maker: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} (model-made)" if self.maker == Maker.MODEL else self.name

    @property
    def key(self) -> str:
        """The value for the attempt list's filter `reviewer`."""
        return f"{self.maker}:{self.name}"


class Finding(NamedTuple):
    cause: str
    step: int | None

    def __str__(self) -> str:
        return Cause(self.cause).label + (f", step {self.step}" if self.step else "")


class Both(NamedTuple):
    attempt: UUID
    one: Finding
    other: Finding

    @property
    def step_distance(self) -> int | None:
        return abs(self.one.step - self.other.step) if self.one.step and self.other.step else None


Findings = dict[Reviewer, dict[UUID, Finding]]


class Pair:
    """How two reviewers' labels compare, on the attempts that both have labelled."""

    def __init__(self, found: Findings, one: Reviewer, other: Reviewer) -> None:
        self.one, self.other, self.keys = one, other, [one.key, other.key]
        theirs = found[other]
        both = [Both(key, mine, theirs[key]) for key, mine in found[one].items() if key in theirs]
        self.shared = len(both)
        self.same_cause = sum(it.one.cause == it.other.cause for it in both)
        self.other_cause = self.shared - self.same_cause
        self.kappa = kappa([it.one.cause for it in both], [it.other.cause for it in both])
        distances = [it.step_distance for it in both if it.step_distance is not None]
        self.with_steps = len(distances)
        self.same_step = distances.count(0)
        self.other_step = self.with_steps - self.same_step
        self.near_step = sum(distance <= 1 for distance in distances)
        self.differences = [it for it in both if it.one.cause != it.other.cause or it.step_distance]


def kappa(ones: Sequence[str], others: Sequence[str]) -> float | None:
    """Cohen's kappa. It is undefined where chance alone gives full agreement."""
    count, theirs = len(ones), Counter(others)
    by_chance = sum(times * theirs[cause] for cause, times in Counter(ones).items())
    same = sum(one == other for one, other in zip(ones, others, strict=True))
    return (same * count - by_chance) / (count**2 - by_chance) if by_chance < count**2 else None


def findings(attempts: AttemptQuerySet) -> Findings:
    """Each reviewer's labels, the latest first. People come before models."""
    labelled = attempts.filter(id__in=Label.objects.values("attempt")).values("id")
    labels = Label.objects.filter(attempt__in=labelled).order_by("-saved", "-id")
    found: Findings = defaultdict(dict)
    rows = labels.values_list("maker", "made_by", "attempt", "cause", "step")
    for maker, name, attempt, cause, step in rows:
        found[Reviewer(maker, name)][attempt] = Finding(cause, step)
    return {it: found[it] for it in sorted(found, key=lambda it: (it.maker == Maker.MODEL, it))}


def agreement_page(request: HttpRequest) -> HttpResponse:
    found = findings(attempt_list.filtered(request, attempt_list.listed(request)))
    pairs = [pair for two in combinations(found, 2) if (pair := Pair(found, *two)).shared]
    shown = [pair.differences[:SHOWN_DIFFERENCES] for pair in pairs]
    attempts = attempt_list.listed(request).in_bulk({it.attempt for some in shown for it in some})
    rows = [[(attempts[it.attempt], it) for it in some if it.attempt in attempts] for some in shown]
    counts = {who: Counter(it.cause for it in own.values()) for who, own in found.items()}
    context = {
        "pairs": list(zip(pairs, rows, strict=True)),
        "causes": Cause.labels,
        "reviewers": [
            (who, own.total(), [(cause, own[cause]) for cause in Cause.values])
            for who, own in counts.items()
        ],
    }
    return render(request, "attempts/agreement.html", context | attempt_list.form_context(request))
