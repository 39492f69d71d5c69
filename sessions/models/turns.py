from django.db import models

from sessions.fields import JSONText
from sessions.models.attempts import Attempt


class Turn(models.Model):
    """What a model was sent, what it said, and what was made of that."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="turns")
    number = models.PositiveIntegerField()
    prompt = JSONText()  # messages with `role`, `text` and perhaps a `picture`'s checksum
    reply = models.TextField()
    model = models.CharField(max_length=200)  # the one that answered
    actions = JSONText(default=list)
    error = models.TextField(blank=True)
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cost = models.FloatField()
    model_seconds = models.FloatField()
    settle_seconds = models.FloatField(default=0)

    class Meta:
        ordering = ("number",)
        constraints = (models.UniqueConstraint(fields=["attempt", "number"], name="turn_once"),)

    def __str__(self) -> str:
        return f"Turn {self.number}"
