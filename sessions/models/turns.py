"""What a model was sent and what it replied, turn by turn."""

from itertools import takewhile

from django.db import models
from django.db.models.functions import NullIf
from django.db.models.lookups import Exact

from sessions.fields import JSONText, StorableCharField, StorableJSONText, StorableTextField
from sessions.models.attempts import Attempt


class Turn(models.Model):
    """What a model was sent, what it said, and what was made of that."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="turns")
    number = models.PositiveIntegerField()
    # Messages with `role` and `text`, and perhaps the checksums of a `picture` and a tree's `xml`.
    prompt = StorableJSONText()
    continues = models.BooleanField(default=False)  # the earlier turns came before `prompt`
    reply = StorableTextField()
    model = StorableCharField(max_length=200)  # the one that answered
    actions = JSONText(default=list)
    program = StorableTextField(blank=True)  # run inside the desktop
    output = StorableTextField(blank=True)  # of that program
    error = StorableTextField(blank=True)
    input_tokens = models.PositiveBigIntegerField()
    output_tokens = models.PositiveBigIntegerField()
    cost = models.FloatField(null=True)  # in dollars, if it is known
    model_seconds = models.FloatField()
    settle_seconds = models.FloatField(default=0)

    class Meta:
        ordering = ("number",)
        constraints = (models.UniqueConstraint(fields=["attempt", "number"], name="turn_once"),)
        # Reports add these up, and then never read the wide rows.
        indexes = (models.Index(name="turn_usage", fields=["attempt", "cost", "model_seconds"]),)

    @staticmethod
    def total_cost() -> NullIf:
        """The sum of costs. Null if any is unknown, or if it is 0, as when no cost is reported."""
        has_all = Exact(models.Count("cost"), models.Count("*"))
        return NullIf(models.Case(models.When(has_all, then=models.Sum("cost"))), 0.0)

    @property
    def news(self) -> list[dict[str, str]]:
        """The messages that no earlier turn has."""
        since = takewhile(lambda message: message["role"] != "assistant", reversed(self.prompt))
        return [it for it in since if self.number == 1 or it["role"] != "system"][::-1]
