"""A researcher's form does its work once, however often the browser sends it.

Django masks the CSRF token anew for each page, so two equal requests come from one copy of a page.
A form that has done its work answers with a redirect, and a repeat gets that same answer.
Participants' forms need none of this: each names a stage, and is ignored once that has passed.
"""

import hashlib
import time
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from humangap.web.security import View
from sessions.models import SentForm

KEPT_FOR = timedelta(days=7)
DOUBLE_CLICK = timedelta(seconds=3)
WAIT_SECONDS = 60
SENT_BEFORE = (
    "You had sent this form before, so nothing was done again. "
    "To do the same once more, reload the form's page first."
)


def each_form_once(get_response: View) -> View:
    def answer(request: HttpRequest) -> HttpResponse:
        if not _is_a_researchers_form(request):
            return get_response(request)
        fingerprint, deadline = _fingerprint(request), time.monotonic() + WAIT_SECONDS
        arrived = timezone.now()
        SentForm.objects.filter(created__lt=arrived - KEPT_FOR).delete()
        while time.monotonic() < deadline:
            sent, is_first = SentForm.objects.get_or_create(fingerprint=fingerprint)
            if is_first:
                return _answer_first(request, sent, get_response)
            if sent.location:
                return _answer_again(request, sent, is_late=arrived - sent.created > DOUBLE_CLICK)
            time.sleep(0.1)
        return render(request, "unanswered_form.html", status=409)

    return answer


def _is_a_researchers_form(request: HttpRequest) -> bool:
    """A page's script may post the same data twice on purpose, and does not ask for HTML."""
    is_form = request.method == "POST" and "text/html" in request.headers.get("Accept", "")
    return is_form and request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST


def _fingerprint(request: HttpRequest) -> str:
    """A keyed hash of the request, since a form may hold a password or a token."""
    sent: list[object] = [request.user.pk, request.get_full_path(), *request.POST.lists()]
    for name in request.FILES:
        for file in request.FILES.getlist(name):
            sent.append((name, hashlib.sha256(file.read()).hexdigest()))
            file.seek(0)
    return salted_hmac("form", repr(sent), algorithm="sha256").hexdigest()


def _answer_first(request: HttpRequest, sent: SentForm, get_response: View) -> HttpResponse:
    response = get_response(request)
    if isinstance(response, HttpResponseRedirect):
        sent.location, sent.messages = response.url, _waiting_messages(request)
        sent.save()
    else:
        sent.delete()  # it was refused, and may be sent again once the cause is gone
    return response


def _answer_again(request: HttpRequest, sent: SentForm, *, is_late: bool) -> HttpResponse:
    """Repeat the messages too: after a double click, the browser has dropped the first answer."""
    waiting = _waiting_messages(request)
    for level, text in sent.messages:
        if (level, text) not in waiting:
            messages.add_message(request, level, text)
    if is_late:
        messages.info(request, SENT_BEFORE)
    return HttpResponseRedirect(sent.location)


def _waiting_messages(request: HttpRequest) -> list[tuple[int, str]]:
    storage = messages.get_messages(request)
    found = [(each.level, str(each)) for each in storage]
    storage.used = False  # type: ignore[union-attr]  # or reading them would count as showing
    return found
