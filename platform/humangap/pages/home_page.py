"""The home page: three first steps, and later what runs, what needs attention and the gap."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from humangap.agents.models import Run, RunState
from humangap.agents.runs import progress
from humangap.reports.report import Method, Report
from humangap.reports.sources import report_cache
from humangap.reports.text import conclusions
from humangap.studies import agent_runs
from humangap.studies.models import Entry, Exit, Round, RoundState, Study, Version
from humangap.studies.pay import payments
from sessions.fleet import hosts
from sessions.models import WITH_DESKTOP, Attempt, Kind, Member
from sessions.views.attempt_list import listed

RECENT = 8
LATEST_RUNS = 20


class Concern(NamedTuple):
    subject: str
    what: str
    address: str


def home(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    user, attempts = request.user, listed(request)
    latest = [*attempts[: RECENT + 1]]
    scored = [it for it in latest if it.score]
    context: dict[str, Any] = {"attempts": latest[:RECENT]}
    has_data = len(latest) > RECENT or any(it.kind == Kind.AGENT for it in scored)
    if has_data or Study.objects.visible_to(user).exists() or Run.objects.visible_to(user).exists():
        return render(request, "home.html", context | _activity(user))
    context["last_by_person"] = next((it for it in scored if it.is_by_person), None)
    return render(request, "welcome.html", context)


def latest_gap(request: HttpRequest) -> HttpResponse:
    """The gap of the study that last got a score, or else of all attempts. For static/home.js."""
    assert isinstance(request.user, User)
    user = request.user
    team = listed(request).counted().exclude(score=None).values_list("team", flat=True).first()
    study = Study.objects.visible_to(user).filter(pk=team).first() if team else None
    asked = report_cache.ReportRequest.by(user, study, Method())
    figures = report_cache.figures(asked, "home", _gap)
    return render(request, "latest_gap.html", figures | {"study": study})


def _gap(report: Report) -> report_cache.Figures:
    primary = [] if report.gaps.is_empty() else report.gaps.filter("primary").to_dicts()
    return {"gaps": primary, "conclusions": conclusions.conclusions(report)}


def _activity(user: User) -> dict[str, Any]:
    rounds = _rounds(user)
    active = [it for it in rounds if it.state in (RoundState.OPEN, RoundState.PAUSED)]
    begun = [it.study_id for it in rounds if it.purpose == "study" or it in active]
    versions = Version.objects.in_bulk([it.latest_version for it in active])
    entries = Entry.objects.filter(round__in=active, exit=Exit.FINISHED, has_withdrawn=False)
    finished = dict(entries.values_list("round").annotate(Count("id")))
    runs = Run.objects.lasting().visible_to(user).select_related("team__study")
    running = [*runs.filter(state=RunState.RUNNING)[:LATEST_RUNS]]
    paused = runs.filter(state=RunState.PAUSED).exclude(cause=agent_runs.PAUSED)
    return {
        "rounds": [
            (it, finished.get(it.id, 0), versions[it.latest_version].plan.people) for it in active
        ],
        "drafts": Study.objects.visible_to(user).exclude(pk__in=begun)[:RECENT],
        "runs": [*zip(running, progress.done_of_each(running), strict=True)],
        "at_desktops": Attempt.objects.filter(state__in=WITH_DESKTOP).visible_to(user).count(),
        "concerns": [
            *_of_rounds(rounds),
            *_of_runs(paused, running),
            *(_of_hosts() if user.is_superuser else ()),
        ],
    }


def _rounds(user: User) -> list[Any]:
    owners = Member.objects.filter(team=OuterRef("study"), user=user, is_owner=True)
    versions = Version.objects.filter(round=OuterRef("id")).order_by("-number").values("id")
    rounds = Round.objects.with_real_people().filter(study__team__members__user=user)
    described = rounds.annotate(is_owned=Exists(owners), latest_version=Subquery(versions[:1]))
    return [*described.select_related("study").order_by("-created")]


def _of_rounds(rounds: list[Any]) -> Iterator[Concern]:
    """Only for a study's owners, who alone can act on these and may see the pay."""
    owned = [it for it in rounds if it.is_owned]
    unpaid = payments.unpaid(Round.objects.filter(id__in=[it.id for it in owned]))
    for round in owned:
        name = str(round.study) if round.purpose == "study" else f"{round.study}, pilot"
        paying = reverse("study-payments", args=[round.study_id, round.id])
        if round.restored_to:
            yield Concern(name, "It was restored from a backup. Say what happened since.", paying)
        if day := round.auto_approval:
            what = f"On {day.day} {day:%b}, Prolific pays in full someone who did not finish."
            yield Concern(name, what, paying)
        if count := len(unpaid.get(round.id, ())):
            what = f"{count:,} {pluralize(count, 'person is,people are')} unpaid."
            yield Concern(name, what, paying)
        if round.lacks_token:
            yield Concern(name, "It has no token for Prolific.", round.study.get_absolute_url())
        elif round.prolific_error:
            yield Concern(name, round.prolific_error, round.get_absolute_url())
        if (count := len(round.paused_tasks)) and not round.is_closed:
            what = f"{count} {pluralize(count, 'task is,tasks are')} paused after three voids."
            yield Concern(name, what, round.get_absolute_url())


def _of_runs(paused: QuerySet[Run], running: list[Run]) -> Iterator[Concern]:
    for run in paused.defer("stored_plan")[:LATEST_RUNS]:
        yield _of_run(run, f"is paused. {run.cause}")
    delays = progress.delays(*running)
    for run in running:
        if run.cause or run.id in delays:
            yield _of_run(run, f"is waiting. {' '.join(delays.get(run.id, [run.cause]))}")


def _of_run(run: Run, what: str) -> Concern:
    subject = f"{run.team.study}, agents" if run.team else f"Run {run}"
    return Concern(subject, f"The run {what}", run.get_absolute_url())


def _of_hosts() -> Iterator[Concern]:
    for host in hosts.listed():
        if host.state in ("silent", "faulty"):
            what = f"It is {host.state}, and gets no attempts. {host.problem}"
            yield Concern(f"Host {host}", what, reverse("hosts"))
