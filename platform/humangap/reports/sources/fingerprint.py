"""A value that changes with anything that `stored.report` reads, and is far cheaper to get.

A new source of a report needs a line here, and a case in test_report_cache.py.
"""

from collections.abc import Iterator

from django.db.models import Count, Max, Q, Sum, TextField
from django.db.models.functions import Cast, Concat

from humangap.studies.models import Assignment, Entry, Participant, Round, Standing, Version
from scoring.tasks.instances import digest
from sessions.models import Attempt, Kind, Label, SetAside, State, TaskVersion, Trace


def take() -> str:
    return digest(repr([*_attempts(), *_tasks(), *_studies()]))


def _attempts() -> Iterator[object]:
    """Once it has finished, one can be erased, excluded, or given a score with a higher id.

    An imported one can also get another name, other settings and its task.
    """
    finished = Attempt.objects.filter(state=State.FINISHED).values_list("purpose", "excluded")
    erased = Count("id", Q(is_erased=True))
    yield sorted(finished.annotate(Count("id"), Max("created"), Sum("score"), erased=erased))
    # By their conditions, which have an index.
    imported = Attempt.objects.filter(conditions__in=[f"unknown-{kind}" for kind in Kind])
    named = imported.values_list("actor", "kind", "version", Cast("driver", TextField()))
    yield sorted(named.annotate(Count("id"), Max("created"), Sum("score")))
    yield sorted(Trace.objects.values_list("signals", "has_example").annotate(Sum("id")))
    yield Label.objects.aggregate(Count("id"), Max("saved"))


def _tasks() -> Iterator[object]:
    yield TaskVersion.objects.count()
    yield sorted(SetAside.objects.values_list())


def _studies() -> Iterator[object]:
    yield [*Round.objects.order_by("id").values_list("state", "paused_tasks")]
    yield Version.objects.aggregate(Max("id"))
    yield sorted(Entry.objects.values_list("exit", "has_withdrawn").annotate(Count("id")))
    reached = ("id", "consented", "checked", "admitted", "practised")
    yield Participant.objects.aggregate(*map(Count, reached))
    said = Concat("skills", "answers", "demographics", output_field=TextField())
    yield [*Participant.objects.order_by("id").values_list(said, flat=True)]
    yield Assignment.objects.aggregate(
        valid=Sum("id", filter=Q(standing=Standing.VALID)),
        flagged=Sum("id", filter=~Q(complaint="")),
    )
