"""The page by which people enter a study: by its link, by an invitation, or from Prolific."""

import re

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from humangap.common.errors import Refusal
from humangap.studies.assignment import balance
from humangap.studies.models import Entry, Exit, Invitation, Participant, Round, RoundState, new_key
from humangap.studies.participation import visits
from humangap.studies.prolific import arrival
from humangap.studies.prolific.api import Unanswered
from humangap.web import ratelimit
from sessions import seen_answers
from sessions.fleet import hosts
from sessions.models import ACTORS, Purpose
from vm_gateway.backends import STAND_IN

# Keys of a browser's session.
ENTRIES, BROWSER = "entries", "browser"
MAX_REMEMBERED = 20


@login_not_required
@never_cache
def enter(request: HttpRequest, key: str) -> HttpResponse:
    client = ratelimit.client(request)
    if ratelimit.ENTRY_REQUESTS.is_reached(client):
        return _too_many(request)
    ratelimit.ENTRY_REQUESTS.count(client)
    invitation = Invitation.objects.filter(key=key).first()
    by_key = Round.objects.filter(key=key).exclude(via="invitations")
    if not (round := invitation.round if invitation else by_key.first()):
        text = "This link does not lead to a study. Please check that you have all of it."
        return notice(request, None, text, 404)
    if text := _why_they_must_not_count(request, round):
        return notice(request, round, text, 403)
    if round.via == "prolific" and ratelimit.FALSE_ARRIVALS.is_reached(client):
        return _too_many(request)
    try:
        if round.via == "prolific":
            entry: Entry | None = arrival.enter(round, request.GET)
        else:
            entry = _by_link(request, round, invitation)
    except Unanswered:
        text = "We cannot reach Prolific to let you in. Please reload this page in a minute."
        return notice(request, round, text, 503, code=round.codes[Exit.FAULT])
    except Refusal as refusal:
        if round.via == "prolific":
            ratelimit.FALSE_ARRIVALS.count(client)
        return notice(request, round, str(refusal), 403)
    if not entry:
        return render(request, "participants/welcome.html", {"round": round, "plan": round.plan})
    _remember(request, ENTRIES, str(entry.id))
    for pseudonym in Participant.objects.filter(entry=entry).values_list("id", flat=True):
        _remember(request, ACTORS, pseudonym)
    return redirect(entry)


def notice(
    request: HttpRequest, round: Round | None, text: str, status: int, code: str = ""
) -> HttpResponse:
    context = {"round": round, "plan": round and round.plan, "text": text, "code": code}
    return render(request, "participants/notice.html", context, status=status)


def _why_they_must_not_count(request: HttpRequest, round: Round) -> str:
    if round.purpose != Purpose.STUDY or not isinstance(request.user, User):
        return ""
    if round.study.team.members.filter(user=request.user).exists():
        return "You are on this study's team, so you must not count in it. Use Preview on its page."
    is_inside = round.entries.filter(id__in=request.session.get(ENTRIES, ())).exists()
    hashes = [task.hash for task in round.plan.tasks]
    if not is_inside and seen_answers.has_met_any(request.user, hashes):
        return "You have seen the answer to one of this study's tasks, so you cannot take part."
    return ""


def _too_many(request: HttpRequest) -> HttpResponse:
    remedy = f"Please reload in {ratelimit.MINUTES} minutes."
    return notice(request, None, f"Too many requests come from your network. {remedy}", 429)


def _by_link(request: HttpRequest, round: Round, invitation: Invitation | None) -> Entry | None:
    """None until the button is pressed, since mail programs and chats open links by themselves."""
    browser = request.session.setdefault(BROWSER, new_key())
    given = request.GET.get("id", "").strip()
    if not re.fullmatch(r"[\w.@+-]{0,100}", given):
        raise Refusal("The id in this link is not valid. Please open the link that you were given.")
    key = invitation.key if invitation else f"{browser} {given}"  # a classroom shares browsers
    if entry := round.entries.filter(key=key).first():
        return entry
    if not visits.is_open(round):
        is_waiting = balance.awaits_paused_tasks(round) and not round.ended
        if round.state == RoundState.PAUSED or is_waiting or hosts.are_stopping():
            raise Refusal("This study is paused. Please come back later.")
        raise Refusal("This study has all the people that it needs. Thank you for your interest.")
    if request.method != "POST":
        return None
    backend = STAND_IN if round.is_simulated and "real" not in request.GET else ""
    return visits.enter(round, key, panel_id=str(invitation or given), backend=backend)


def _remember(request: HttpRequest, name: str, value: str) -> None:
    if value not in (known := request.session.get(name, [])):
        request.session[name] = [*known, value][-MAX_REMEMBERED:]
