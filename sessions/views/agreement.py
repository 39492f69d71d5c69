"""How far reviewers agree on why attempts went wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Pair:
    one: Reviewer
    other: Reviewer
    shared: int
    same_cause: int
    kappa: float | None
    with_steps: int
    same_step: int
    near_step: int
    differences: list[Both]

    @property
    def keys(self) -> list[str]:
        return [self.one.key, self.other.key]

    @property
    def other_cause(self) -> int:
        return self.shared - self.same_cause

    @property
    def other_step(self) -> int:
        return self.with_steps - self.same_step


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
    for maker, name, attempt, cause, step in labels.values_list(
        "maker", "made_by", "attempt", "cause", "step"
    ):
        found[Reviewer(maker, name)][attempt] = Finding(cause, step)
    return {it: found[it] for it in sorted(found, key=lambda it: (it.maker == Maker.MODEL, it))}


def compare(found: Findings, one: Reviewer, other: Reviewer) -> Pair:
    theirs = found[other]
    shared = [Both(key, mine, theirs[key]) for key, mine in found[one].items() if key in theirs]
    distances = [it.step_distance for it in shared if it.step_distance is not None]
    return Pair(
        one,
        other,
        shared=len(shared),
        same_cause=sum(it.one.cause == it.other.cause for it in shared),
        kappa=kappa([it.one.cause for it in shared], [it.other.cause for it in shared]),
        with_steps=len(distances),
        same_step=distances.count(0),
        near_step=sum(distance <= 1 for distance in distances),
        differences=[it for it in shared if it.one.cause != it.other.cause or it.step_distance],
    )


def agreement_page(request: HttpRequest) -> HttpResponse:
    found = findings(attempt_list.filtered(request, attempt_list.listed(request)))
    pairs = [pair for two in combinations(found, 2) if (pair := compare(found, *two)).shared]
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
