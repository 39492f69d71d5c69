"""A study's owners and viewers, and the links that invite them."""

from datetime import timedelta

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from humangap.studies.models import Study, TeamInvitation
from humangap.studies.views.access import address, is_owner, team_page
from sessions.fields import storable
from sessions.models import Member
from vm_gateway.errors import Refusal

VALID_FOR = timedelta(days=7)
MAX_OPEN_INVITATIONS = 100


@team_page
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        _act(request, study)
        is_still_in = study.team.members.filter(user=request.user.pk).exists()
        return redirect(request.path if is_still_in else "studies")
    owns = is_owner(request, study)
    invitations = _valid().filter(study=study).order_by("created") if owns else []
    context = {
        "study": study,
        "is_owner": owns,
        "members": study.team.members.select_related("user").order_by("id"),
        "invitations": [(each, address(request, each.get_absolute_url())) for each in invitations],
    }
    return render(request, "studies/team.html", context)


@login_not_required
@transaction.atomic
def join(request: HttpRequest, key: str) -> HttpResponse:
    if not (invitation := _valid().select_for_update().filter(key=key).first()):
        return render(request, "studies/join.html", status=404)
    is_post, user = request.method == "POST", request.user
    form: UserCreationForm[User] = UserCreationForm(request.POST if is_post else None)
    if not (is_post and (user.is_authenticated or form.is_valid())):
        return render(request, "studies/join.html", {"invitation": invitation, "form": form})
    if not isinstance(user, User):
        login(request, user := form.save())
    team, role = invitation.study.team, {"is_owner": invitation.is_owner}
    Member.objects.update_or_create(
        team=team, user=user, create_defaults=role, defaults=role if invitation.is_owner else {}
    )
    invitation.delete()
    return redirect(invitation.study)


@transaction.atomic
def _act(request: HttpRequest, study: Study) -> None:
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    asked = request.POST
    if "invite" in asked:
        if _valid().filter(study=study).count() >= MAX_OPEN_INVITATIONS:
            raise Refusal(f"{MAX_OPEN_INVITATIONS} links are open. Withdraw some first.")
        study.team_invitations.create(is_owner=asked["invite"] == "owner")
    elif "revoke" in asked:
        study.team_invitations.filter(key=storable(asked["revoke"])).delete()
    elif "remove" in asked:
        members = study.team.members
        members.filter(user__username=storable(asked["remove"])).delete()
        if not members.filter(is_owner=True).exists():
            raise Refusal("A study needs an owner. Invite another one first.")
        study.team_invitations.all().delete()  # they may have kept a link


def _valid() -> QuerySet[TeamInvitation]:
    return TeamInvitation.objects.filter(created__gt=timezone.now() - VALID_FOR)
