import uuid

from django.conf import settings
from django.db import models


class Team(models.Model):
    """Those who may see a set of attempts, and the desktops that are kept free for its people."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    reserved_desktops = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.id)


class Member(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    is_owner = models.BooleanField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "user"], name="member_once"),)

    def __str__(self) -> str:
        return str(self.user)
