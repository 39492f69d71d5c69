"""The list of attempts, and its filters."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Exists, F, Func, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.fields import BooleanField
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from sessions import search, seen_answers
from sessions.models import Attempt, AttemptQuerySet, Ending, Kind, Score, SetAside, TaskVersion
from sessions.models.attempts import visibility
from sessions.models.labels import Cause, Label, Maker
from sessions.views import pairing

PAGE_SIZE = 50
COLUMNS = ("kind", "actor", "ending", "host", "purpose")
OF_THE_TASK = {"category": "category", "task": "task_id"}
SCORES = {
    "solved": ("Solved", Q(value=1)),
    "failed": ("Below 1", Q(value__lt=1)),
    "partial": ("Partly solved", Q(value__gt=0, value__lt=1)),
    "zero": ("Not solved", Q(value=0)),
}
DIFFERENCES = ("cause", "step")
# Other pages link with these. The form keeps each as a box that can be cleared.
LINKED = {
    "run": "This run only",
    "host": "On the host {}",
    "purpose": "Purpose: {}",
    "counted": "Counted in reports",
    "paired_with": "Paired with {}",
    "against": "Against {}, and not people",
    "common": "At the instances that every side has",
    "pair_imported": "Imported attempts paired by task alone",
    "threshold": "Scores from {} count as 1",
    "reviewer": "Labelled by {}",
    "cause": "With the cause {}",
    "differ": "Labels differ in {}",
}
COUNTED = {"all": "Counted in reports, or void", "set-aside": "Not counted: the task is set aside"}
NOTHING = Q(pk__in=[])


class Unindexed(Func):
    """A condition for which the database must not pick an index.

    Most conditions here hold for a large share of the rows. Reading those one by one takes many
    times as long as one pass over the index `attempt_listing`.
    """

    template = "(%(expressions)s) IS TRUE"
    output_field = BooleanField()


def listed(request: HttpRequest) -> AttemptQuerySet:
    attempts = Attempt.objects.filter(Unindexed(visibility(request.user)))
    attempts = attempts.select_related("version", "score")
    return attempts.defer("driver", "evidence", "version__definition").order_by("-created", "-id")


def categories(request: HttpRequest) -> list[str]:
    """The categories of the attempts that the user may see, and the one that is chosen."""
    met = TaskVersion.objects.filter(Exists(listed(request).filter(version=OuterRef("hash"))))
    found = {*met.values_list("category", flat=True).distinct(), request.GET.get("category", "")}
    return sorted(found - {""})


def chosen_id(request: HttpRequest, name: str) -> UUID | None:
    try:
        return UUID(request.GET[name]) if request.GET.get(name) else None
    except ValueError as error:
        raise Http404 from error


def filtered(request: HttpRequest, attempts: AttemptQuerySet) -> AttemptQuerySet:
    asked, with_imported = request.GET, bool(request.GET.get("pair_imported"))
    # A study and its team have one id. It comes first, since pairs must be within it.
    if study := chosen_id(request, "study"):
        attempts = attempts.filter(Unindexed(pairing.of_study(study, with_imported=with_imported)))
    scored = attempts.counted().exclude(score=None)
    if agent := asked.get("paired_with"):
        against = asked.get("against")
        attempts = pairing.shared_by(scored, agent, against, with_imported=with_imported)
    elif asked.get("common"):
        attempts = pairing.shared_by_all(scored, with_imported=with_imported)
    elif asked.get("counted") == "all":
        attempts = attempts.counted()
    elif asked.get("counted") == "set-aside":
        attempts = attempts.countable().filter(version__in=SetAside.versions())
    elif "counted" in asked:
        attempts = scored
    return attempts.filter(*map(Unindexed, _conditions(request)))


def _conditions(request: HttpRequest) -> Iterator[Q]:
    asked = request.GET
    if run := chosen_id(request, "run"):
        yield Q(run=run)
    yield from (Q(**{name: asked[name]}) for name in COLUMNS if asked.get(name))
    if task := {column: asked[name] for name, column in OF_THE_TASK.items() if asked.get(name)}:
        yield Q(version__in=TaskVersion.objects.filter(**task))
    if score := asked.get("score"):
        yield scored(score)
    if query := asked.get("q", "").strip():
        yield search.matching(query)
    yield from _labelled(request)


def scored(name: str) -> Q:
    if name in SCORES:
        return Q(score__in=Score.objects.filter(SCORES[name][1]))
    return Q(score=None) if name == "none" else NOTHING


def _labelled(request: HttpRequest) -> Iterator[Q]:
    if (label := request.GET.get("label")) == "none":
        yield ~having(Label.objects.all())
    elif label:
        yield having(Label.objects.all() if label == "any" else Label.objects.filter(cause=label))
    reviewers, cause = [*map(_labels_by, _reviewers(request))], request.GET.get("cause")
    for labels in reviewers:
        yield having(labels.filter(cause=cause) if cause else labels)
    if field := request.GET.get("differ"):
        is_valid = field in DIFFERENCES and len(reviewers) == 2
        yield having(_differing(reviewers[0], reviewers[1], field)) if is_valid else NOTHING


def _reviewers(request: HttpRequest) -> list[str]:
    return [name for name in request.GET.getlist("reviewer") if name and "\0" not in name][:2]


def _labels_by(reviewer: str) -> QuerySet[Label]:
    maker, _, name = reviewer.partition(":")
    return Label.objects.filter(maker=maker, made_by=name)


def having(labels: QuerySet[Label]) -> Q:
    return Q(id__in=labels.values("attempt"))


def _differing(ones: QuerySet[Label], others: QuerySet[Label], field: str) -> QuerySet[Label]:
    other = others.filter(attempt=OuterRef("attempt")).values(field)
    return ones.alias(other=Subquery(other)).filter(
        Q(other__lt=F(field)) | Q(other__gt=F(field))  # a step that one left open is no difference
    )


def _linked(request: HttpRequest) -> Iterator[dict[str, Any]]:
    for name, text in LINKED.items():
        for value in request.GET.getlist(name):
            maker, _, reviewer = value.partition(":")
            is_model = maker == Maker.MODEL
            shown = reviewer + " (model-made)" * is_model if name == "reviewer" else value
            if name == "counted":
                yield {"name": name, "value": value, "text": COUNTED.get(value, text)}
            elif value:
                yield {"name": name, "value": value, "text": text.format(shown)}


def form_context(request: HttpRequest) -> dict[str, Any]:
    """What `attempts/filters.html` needs."""
    query = request.GET.get("q", "").strip()
    return {
        "categories": categories(request),
        "kinds": Kind.choices,
        "endings": Ending.choices,
        "scores": [*((name, text) for name, (text, _) in SCORES.items()), ("none", "No score")],
        "labels": [("any", "Labelled"), ("none", "Not labelled"), *Cause.choices],
        "linked": list(_linked(request)),
        "max_query_length": search.MAX_QUERY_LENGTH,
        "search_problem": query and search.problem(query),
        "is_filtered": "counted" in request.GET
        or any(request.GET[it] for it in request.GET if it != "page"),
    }


def attempt_list(request: HttpRequest) -> HttpResponse:
    # Ids first, from the nearer end, so that the rows which a page skips are never read or joined.
    ids = filtered(request, listed(request)).values_list("id", flat=True)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    start, end, count = page.start_index() - 1, page.end_index(), page.paginator.count
    shown = ids.reverse()[count - end : count - start] if start > count / 2 else page.object_list
    labels = Prefetch("labels", Label.objects.order_by("-maker", "made_by"))
    attempts = listed(request).filter(id__in=list(shown)).prefetch_related(labels)
    seen_answers.record_listed(request.user, attempts)
    context = {"page": page, "attempts": attempts, **form_context(request)}
    return render(request, "attempts/list.html", context)
