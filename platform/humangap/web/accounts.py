"""Signing in: with a password, or by the link that the demo prints."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from humangap.web import ratelimit

DEMO_USER = "owner"
TOO_MANY = "too_many"


class ThrottledForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        """Only wrong passwords count, so any number of people can sign in from one address."""
        assert self.request
        name, address = self.cleaned_data.get("username", ""), ratelimit.client(self.request)
        counted = {
            ratelimit.WRONG_PASSWORDS: (name, address),
            ratelimit.WRONG_PASSWORDS_FOR_A_NAME: (name,),
            ratelimit.WRONG_PASSWORDS_FROM_AN_ADDRESS: (address,),
        }
        if any(rate.is_reached(*who) for rate, who in counted.items()):
            raise ValidationError(f"Too many tries. Wait {ratelimit.MINUTES} minutes.", TOO_MANY)
        try:
            return super().clean()
        except ValidationError:
            for rate, who in counted.items():
                rate.count(*who)
            raise


class SignIn(LoginView):
    form_class = ThrottledForm

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, TOO_MANY) else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(is_demo=bool(settings.DEMO_TOKEN), **kwargs)


@login_not_required
def demo_link(request: HttpRequest, token: str) -> HttpResponse:
    if settings.DEMO_TOKEN and constant_time_compare(token, settings.DEMO_TOKEN):
        rights = {"is_superuser": True, "password": make_password(None)}
        login(request, User.objects.get_or_create(username=DEMO_USER, defaults=rights)[0])
    elif not request.user.is_authenticated:
        messages.error(
            request, "That link is no longer valid. The demo prints a new one each time."
        )
    onward = request.GET.get("next", "")
    is_ours = onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None)
    return redirect(onward if is_ours else "home")
