"""The folders that are open for writing, and their authors' attempts."""

import uuid
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from sessions.fields import StorableTextField
from sessions.models import Attempt


class Draft(models.Model):
    """A task's folder, which only `tasks edit` can name. It is open while that command runs."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    path = models.TextField(unique=True)
    open_until = models.DateTimeField()

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("task-writing", args=[self.id])

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def is_open(self) -> bool:
        return self.open_until > timezone.now()


class Sitting(models.Model):
    """An author's attempt at a draft, and how far its recording has come.

    Each check that the author asks for is an order of the attempt (see `agents.orders`).
    """

    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True)
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="sittings")
    steps_before_postconfig = models.PositiveIntegerField(null=True)  # when it first ran
    inputs = models.PositiveIntegerField(default=0)  # how many the worker has seen
    last_step = StorableTextField(blank=True)
    has_looked = models.BooleanField(default=False)  # at the screen, since the last input

    def __str__(self) -> str:
        return str(self.attempt_id)
