"""Prolific's webhook. It only brings the next sync forward, so a lost call does no harm."""

import base64
import contextlib
import hmac

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseForbidden
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from humangap.studies.models import Round
from humangap.studies.prolific import api


@csrf_exempt
@login_not_required
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    signed = request.headers.get("X-Prolific-Request-Timestamp", "").encode() + request.body
    given, matching = request.headers.get("X-Prolific-Request-Signature", ""), []
    for round in Round.objects.exclude(hook_secret=""):
        with contextlib.suppress(api.Unanswered):  # encrypted under an earlier secret of ours
            signature = hmac.digest(api.decrypt(round.hook_secret).encode(), signed, "sha256")
            if constant_time_compare(base64.b64encode(signature), given):
                matching.append(round.id)
    Round.objects.filter(id__in=matching).update(sync_at=timezone.now())
    return HttpResponse() if matching else HttpResponseForbidden()
