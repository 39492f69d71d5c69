"""Why an attempt went wrong: reviewers' labels, and automatic failure signals."""

from django.conf import settings
from django.db import models

from sessions.fields import StorableTextField
from sessions.models.attempts import Attempt

MAX_NOTE_LENGTH = 10_000


class Cause(models.TextChoices):
    GROUNDING = "grounding"
    PLANNING = "planning"
    KNOWLEDGE = "knowledge"
    REPETITION = "repetition"
    GAVE_UP_EARLY = "gave-up-early", "Gave up early"
    TASK_UNCLEAR = "task-unclear", "Task unclear"
    EVALUATOR_WRONG = "evaluator-wrong", "Evaluator wrong"


class Maker(models.TextChoices):
    PERSON = "person"
    MODEL = "model"


class Label(models.Model):
    """One reviewer's finding on why an attempt went wrong."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="labels")
    made_by = models.CharField(max_length=200)  # an account's name, or a model's
    maker = models.CharField(max_length=10, choices=Maker)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    cause = models.CharField(max_length=20, choices=Cause)
    step = models.PositiveIntegerField(null=True)  # the first wrong step, from 1
    note = StorableTextField(blank=True)
    saved = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["attempt", "maker", "made_by"], name="label_once"),
        )

    def __str__(self) -> str:
        return self.get_cause_display()


class Trace(models.Model):
    """An attempt's failure signals. They can be computed again from its log and recording."""

    attempt = models.OneToOneField(Attempt, models.CASCADE, related_name="trace")
    signals = models.CharField(max_length=100)
    has_example = models.BooleanField()
    examples = models.CharField(max_length=200)  # ids of the solved attempts compared with it
    effects = models.BinaryField()  # packed by `screen_changes`

    class Meta:
        indexes = (
            models.Index(name="trace_signals", fields=["attempt", "signals", "has_example"]),
            models.Index(name="trace_fingerprint", fields=["signals", "has_example", "id"]),
        )
