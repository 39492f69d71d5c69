"""Who may open a study's pages: its team reads, and only its owners change anything."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from humangap.common.errors import Refusal
from humangap.studies.models import Study

View = Callable[..., HttpResponse]


def is_owner(request: HttpRequest, study: Study) -> bool:
    return study.team.members.filter(user=request.user.pk, is_owner=True).exists()


def team_page(view: View, *, for_owners: bool = False) -> View:
    """Decorates a view, which gets the study or the round in the URL. Refusals become messages."""

    @wraps(view)
    @never_cache
    def guarded(
        request: HttpRequest, study_id: UUID, round_id: int = 0, **others: Any
    ) -> HttpResponse:
        study = get_object_or_404(Study.objects.visible_to(request.user), pk=study_id)
        if (for_owners or request.method == "POST") and not is_owner(request, study):
            raise PermissionDenied
        subject = get_object_or_404(study.rounds, id=round_id) if round_id else study
        try:
            return view(request, subject, **others)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect(request.path if request.method == "POST" else subject)

    return guarded


def owners_page(view: View) -> View:
    return team_page(view, for_owners=True)


def address(request: HttpRequest, path: str) -> str:
    """The absolute URL of `path`, as other people reach this server."""
    public = settings.PUBLIC_URL
    return public.geturl() + path if public else request.build_absolute_uri(path)
