"""`/health` for anyone, and `/metrics` for Prometheus."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from humangap.config import home
from humangap.pages.prometheus import Gauges
from humangap.runtime import health

TOKEN = "HUMANGAP_METRICS_TOKEN"  # noqa: S105


@login_not_required
@require_safe
@never_cache
def health_page(request: HttpRequest) -> HttpResponse:
    failing = health.failing()
    return JsonResponse({"ok": not failing, "failing": failing}, status=503 if failing else 200)


@login_not_required
@require_safe
@never_cache
def metrics_page(request: HttpRequest) -> HttpResponse:
    if not (_has_token(request) or request.user.is_superuser):
        refusal = f"Send {TOKEN} as a bearer token, or sign in as a superuser.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Gauges()), CONTENT_TYPE_PLAIN_0_0_4)


def _has_token(request: HttpRequest) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    token = home.setting(TOKEN)
    return bool(token) and scheme.lower() == "bearer" and constant_time_compare(given, token)


urlpatterns = [
    path("health", health_page, name="health"),
    path("metrics", metrics_page, name="metrics"),
]
