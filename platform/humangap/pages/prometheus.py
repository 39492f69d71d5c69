"""The figures for Prometheus. They come from the database, so a restart resets none."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from humangap.agents.models import Run, RunState
from humangap.runtime import health
from humangap.studies.models import Participant, Payment, PaymentState, Round, RoundState, Stage
from sessions.fleet import hosts, placement
from sessions.models import Attempt, Ending, Kind, Presence, State, TaskVersion, Void

RECENT = timedelta(hours=1)


class Gauges(Collector):
    def collect(self) -> Iterator[Gauge]:
        failing = health.failing()
        parts = {part: part not in failing for part in health.PARTS}
        yield _gauge("healthy", "1 if this part passes the health check", "part", parts)
        free = shutil.disk_usage(settings.HOME).free
        yield Gauge("humangap_disk_free_bytes", "In the server's data folder", free)
        if "database" not in failing:
            yield from (*_attempts(), *_hosts(), *_studies())


def _attempts() -> Iterator[Gauge]:
    yield _counts("attempts", "Attempts in each state", Attempt.objects.all(), "state", State)
    now = timezone.now()
    recent = Attempt.objects.filter(created__gt=now - RECENT, is_imported=False)
    results = list(recent.values_list("ending", "void_kind").annotate(count=Count("*")))
    endings: Counter[str] = Counter()
    for ending, _, count in results:
        endings[ending] += count
    voids = Counter({kind: count for ending, kind, count in results if ending == Ending.VOID})
    about = "Of the attempts that were made in the last hour"
    yield _gauge("recent_endings", about, "ending", {it: endings[it] for it in Ending})
    yield _gauge("recent_voids", about, "kind", {it: voids[it] for it in Void})
    queued = Attempt.objects.filter(state=State.QUEUED)
    oldest = dict(queued.values_list("kind").annotate(Min("created")))
    ages = {kind: (now - oldest.get(kind, now)).total_seconds() for kind in Kind}
    yield _gauge("queue_age_seconds", "The longest present wait for a desktop", "kind", ages)
    present = Presence.objects.filter(attempt__state=State.RUNNING)
    slowest = max((each.round_trip_ms or 0 for each in present), default=0) / 1000
    yield Gauge("humangap_round_trip_seconds", "Of the slowest person at a task", slowest)


def _hosts() -> Iterator[Gauge]:
    loads = {load.host.name: load for load in placement.loads(hosts.listed())}
    states = Gauge("humangap_host_state", "1 for the state it is in", labels=["host", "state"])
    capacity = Gauge("humangap_host_capacity", "Attempts at once", labels=["host", "backend"])
    for name, load in loads.items():
        states.add_metric([name, load.host.state], 1)
        for backend, most in load.host.capacity.items():
            capacity.add_metric([name, backend], most)
    yield from (states, capacity)
    shares = {name: load.share for name, load in loads.items()}
    yield _gauge("host_load_ratio", "The share of its capacity that is in use", "host", shares)
    spares = {name: len(load.host.spares) for name, load in loads.items()}
    yield _gauge("host_spares", "Desktops that it keeps started", "host", spares)


def _studies() -> Iterator[Gauge]:
    people = Participant.objects.filter(entry__round__is_simulated=False)
    yield _counts("participants", "Real participants at each stage", people, "stage", Stage)
    payments = Payment.objects.filter(entry__round__is_simulated=False)
    yield _counts("payments", "Payments in each state", payments, "state", PaymentState)
    yield _counts("runs", "Runs in each state", Run.objects.lasting(), "state", RunState)
    rounds = Round.objects.filter(is_simulated=False)
    in_rounds = rounds.exclude(state=RoundState.CLOSED).values_list("paused_tasks", flat=True)
    paused = set(TaskVersion.objects.exclude(paused_because="").values_list("task_id", flat=True))
    yield Gauge("humangap_paused_tasks", "After repeated voids", len(paused.union(*in_rounds)))
    refused = rounds.exclude(prolific_error="").count()
    yield Gauge("humangap_prolific_errors", "Rounds whose last call to Prolific failed", refused)


def _counts(name: str, about: str, rows: QuerySet[Any], field: str, values: Iterable[str]) -> Gauge:
    """A gauge of rows by `field`, with zeros, since an alert cannot compare a missing series."""
    found = dict(rows.order_by().values_list(field).annotate(count=Count("*")))
    return _gauge(name, about, field, {value: found.get(value, 0) for value in values})


def _gauge(name: str, about: str, label: str, values: Mapping[Any, Any]) -> Gauge:
    gauge = Gauge(f"humangap_{name}", about, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], float(value))
    return gauge
