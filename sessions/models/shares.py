"""Public links to replays."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse

from sessions.models.attempts import Attempt


def new_key() -> str:
    return secrets.token_urlsafe(16)


class Share(models.Model):
    """Whoever has its link can see this one replay, until the row is deleted."""

    key = models.CharField(max_length=30, primary_key=True, default=new_key)
    attempt = models.OneToOneField(Attempt, models.CASCADE, related_name="share")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    created = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("shared", args=[self.key])
