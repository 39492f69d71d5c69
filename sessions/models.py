import json
import uuid
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from scoring.evidence import Evidence
from scoring.instances import Instance
from scoring.tasks import Task
from sessions import blobs
from sessions.fields import JSONText
from vm_gateway.client import RemoteDesktop

SILENT_AFTER = timedelta(seconds=20)


class Host(models.Model):
    """A machine with a gateway and workers, as it last announced itself."""

    name = models.CharField(max_length=100, primary_key=True)
    is_draining = models.BooleanField(default=False)

    # Announced at its start.
    capacity = JSONText(default=dict)  # attempts at once, if all use that back end
    versions = JSONText(default=dict)
    address = models.CharField(max_length=300, blank=True)  # empty on a single machine
    certificate = models.TextField(blank=True)

    # Announced while it runs.
    seen = models.DateTimeField()
    is_stopped = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    images = JSONText(default=list)
    spares = JSONText(default=list)
    pool_fault = models.TextField(blank=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @property
    def is_alive(self) -> bool:
        return not self.is_stopped and timezone.now() - self.seen < SILENT_AFTER

    @property
    def state(self) -> str:
        """Only a host that is `ready` gets new attempts."""
        if not self.is_alive:
            return "stopped" if self.is_stopped else "silent"
        return "draining" if self.is_draining else "faulty" if self.problem else "ready"

    def offers(self, backend: str, image: str) -> bool:
        return backend in self.capacity and any(each["digest"] == image for each in self.images)


class TaskVersion(models.Model):
    """A task as it was when it was attempted or imported. Its content never changes."""

    hash = models.CharField(max_length=64, primary_key=True)
    task_id = models.CharField(max_length=100, db_index=True)
    category = models.CharField(max_length=100)
    title = models.CharField(max_length=200)
    definition = models.TextField()
    files = JSONText()
    created = models.DateTimeField(auto_now_add=True)
    imported = models.DateTimeField(null=True)
    paused_because = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.task_id} ({self.hash[:8]})"

    @classmethod
    def store(cls, task: Task) -> Self:
        for content in task.files.values():
            blobs.put(content)
        content_fields = {
            "task_id": task.id,
            "category": task.category,
            "title": task.title,
            "definition": json.dumps(task.definition),
            "files": task.checksums,
        }
        return cls.objects.get_or_create(hash=task.hash, defaults=content_fields)[0]

    @cached_property
    def task(self) -> Task:
        files = {name: blobs.get(checksum) for name, checksum in self.files.items()}
        return Task(json.loads(self.definition), self.category, files, f"The task {self.task_id}")


class Kind(models.TextChoices):
    HUMAN = "human", "Person"
    AGENT = "agent", "Agent"
    CONTROL = "control", "Control"


class Purpose(models.TextChoices):
    """Only `study` counts in reports."""

    STUDY = "study"
    PILOT = "pilot"
    PRACTICE = "practice"
    PREVIEW = "preview"
    CHECK = "check"


class State(models.TextChoices):
    QUEUED = "queued", "Waiting for a free desktop"
    STARTING = "starting", "Starting the desktop"
    RUNNING = "running", "Running"
    ENDED = "ended", "Checking the result"
    COLLECTING = "collecting", "Checking the result"
    JUDGING = "judging", "Checking the result"
    FINISHED = "finished", "Finished"


class Ending(models.TextChoices):
    DONE = "done", "Done"
    IMPOSSIBLE = "impossible", "Said it cannot be done"
    GAVE_UP = "gave-up", "Gave up"
    LIMIT = "limit", "Ran out of time"
    ABANDONED = "abandoned", "Abandoned"
    VOID = "void", "Void"


WITH_DESKTOP = (State.STARTING, State.RUNNING, State.ENDED, State.COLLECTING, State.JUDGING)


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def visible_to(self, user: User | AnonymousUser) -> Self:
        if not isinstance(user, User):
            return self.none()
        return self if user.is_superuser else self.filter(owner=user)

    def counted(self) -> Self:
        """Those that reports count, voids included."""
        sides = [Kind.HUMAN, Kind.AGENT]
        return self.filter(state=State.FINISHED, purpose=Purpose.STUDY, kind__in=sides)

    def paired_with(self, agent: str) -> Self:
        """Those under conditions that both people and this agent have a score for."""
        alike = Attempt.objects.counted().filter(
            conditions=models.OuterRef("conditions"),
            score__evaluator=models.OuterRef("score__evaluator"),
        )
        sides = alike.filter(kind=Kind.HUMAN), alike.filter(kind=Kind.AGENT, actor=agent)
        return self.filter(*map(models.Exists, sides))

    def here(self) -> Self:
        return self.filter(host=settings.HOST_NAME)

    def unfinished(self) -> Self:
        return self.filter(state__in=[State.QUEUED, *WITH_DESKTOP])


class Attempt(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    # Given from above, at the start.
    version = models.ForeignKey(TaskVersion, models.PROTECT, related_name="attempts")
    seed = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    actor = models.CharField(max_length=200)
    driver = JSONText(default=dict)  # what the agent's loop needs; not read here
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    purpose = models.CharField(max_length=10, choices=Purpose)
    priority = models.SmallIntegerField()
    backend = models.CharField(max_length=20)
    image = models.CharField(max_length=64, blank=True)
    time_limit = models.PositiveIntegerField()
    may_watch = models.BooleanField()
    may_share = models.BooleanField()
    may_train = models.BooleanField()
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replacement")

    # Its course. Every change of state or of claimant raises `generation`.
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    generation = models.PositiveIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    lapsed_leases = models.PositiveSmallIntegerField(default=0)
    host = models.CharField(max_length=255, blank=True)
    conditions = models.CharField(max_length=64, blank=True)
    began = models.DateTimeField(null=True)
    log_position = models.PositiveBigIntegerField(default=0)

    # Its result.
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    cause = models.TextField(blank=True)
    notes = JSONText(default=list)
    evidence = models.TextField(blank=True)
    score = models.OneToOneField("Score", models.SET_NULL, null=True, related_name="+")
    seconds = models.FloatField(null=True)
    steps = models.PositiveIntegerField(default=0)
    event_log = models.FileField(blank=True)
    recording = models.FileField(blank=True)
    finished = models.DateTimeField(null=True)

    objects = AttemptQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("attempt", args=[self.id])

    @cached_property
    def instance(self) -> Instance:
        return self.version.task.instance(self.seed)

    @cached_property
    def desktop(self) -> RemoteDesktop:
        """Only its own host can reach it."""
        return RemoteDesktop(settings.GATEWAY.control, str(self.id))

    @property
    def deadline(self) -> datetime | None:
        return self.began + timedelta(seconds=self.time_limit) if self.began else None

    def is_actor(self, user: User | AnonymousUser) -> bool:
        return self.kind == Kind.HUMAN and user.pk is not None and self.owner_id == user.pk

    def stored_evidence(self) -> Evidence:
        """Without the content of its files."""
        return Evidence.model_validate_json(self.evidence) if self.evidence else Evidence()


class Event(models.Model):
    """A line of the attempt's event log. Pointer moves stay in the log file alone."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="events")
    n = models.PositiveIntegerField()
    kind = models.CharField(max_length=20)
    line = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["attempt", "n"], name="event_once"),)

    def __str__(self) -> str:
        return self.line


class Score(models.Model):
    """One evaluator's judgement of an attempt's evidence."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="scores")
    evaluator = models.CharField(max_length=64)
    value = models.FloatField()
    checks = JSONText()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["attempt", "evaluator"], name="score_once"),)

    def __str__(self) -> str:
        return f"{self.value:g}"
