"""Who may open an attempt's pages and files: an account that may see it, or a shared link."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.cache import add_never_cache_headers

from sessions import seen_answers
from sessions.models import Attempt

View = Callable[..., HttpResponseBase]


def visible_attempt(request: HttpRequest, attempt_id: UUID) -> Attempt:
    return get_object_or_404(Attempt.objects.visible_to(request.user), id=attempt_id)


def by_account(view: View) -> View:
    def found(request: HttpRequest, attempt_id: UUID, **others: Any) -> HttpResponseBase:
        return _show(view, request, visible_attempt(request, attempt_id), **others)

    return found


def by_link(view: View) -> View:
    @login_not_required
    def found(request: HttpRequest, link: str, **others: Any) -> HttpResponseBase:
        attempt = get_object_or_404(Attempt, share__key=link, is_erased=False)
        response = _show(view, request, attempt, **others)
        add_never_cache_headers(response)  # or it would outlast its revocation
        response["X-Robots-Tag"] = "noindex"
        return response

    return found


def withheld_page(request: HttpRequest) -> HttpResponse:
    return render(request, "attempts/withheld.html", status=HTTPStatus.FORBIDDEN)


def _show(view: View, request: HttpRequest, attempt: Attempt, **others: Any) -> HttpResponseBase:
    if attempt.is_withheld and "revoke" not in request.POST:  # a link can still be revoked
        return withheld_page(request)
    response = view(request, attempt, **others)
    if HTTPStatus.OK <= response.status_code < HTTPStatus.MULTIPLE_CHOICES:
        seen_answers.record_shown(request.user, attempt)
    return response
