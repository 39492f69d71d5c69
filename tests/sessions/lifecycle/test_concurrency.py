"""Races between threads, each with a database connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from sessions.eventlog import ingest
from sessions.lifecycle import leases, transitions, worker
from sessions.models import Attempt, Ending, Event, Kind, Score, State
from vm_gateway.capture import events

pytestmark = [pytest.mark.storage, pytest.mark.django_db(transaction=True)]


def at_once(jobs):
    gate = threading.Barrier(len(jobs))

    def run(job):
        connection.ensure_connection()
        gate.wait()
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def copies(attempt, count=8):
    return [Attempt.objects.get(id=attempt.id) for _ in range(count)]


@pytest.fixture
def running(start):
    attempt = start(Kind.AGENT)
    leases.move(attempt, State.RUNNING, began=timezone.now(), host="local")
    return attempt


def test_workers_never_overfill_a_host(start, monkeypatch):
    def work_on():
        while worker.do_next():
            pass

    started = []
    monkeypatch.setattr(worker, "_start_desktop", started.append)
    monkeypatch.setattr(worker, "is_listening", bool)
    # A worker may pick any waiting attempt, so only the host's lock can keep the count.
    pick = worker.placement.next_start
    others = iter([start() for _ in range(12)] * 20)
    monkeypatch.setattr(worker.placement, "enqueue_next", lambda: None)
    monkeypatch.setattr(
        worker.placement, "next_start", lambda: (it := pick()) and it._replace(attempt=next(others))
    )
    at_once([work_on] * 12)
    assert len(started) == len(set(started)) == 4


def test_of_many_endings_one_counts(running):
    endings = [Ending.DONE, Ending.GAVE_UP] * 4
    won = at_once(
        [partial(transitions.end, *each) for each in zip(copies(running), endings, strict=True)]
    )
    assert sum(won) == 1
    assert Attempt.objects.get().ending == endings[won.index(True)]


def test_many_voids_make_one_replacement(running):
    assert sum(at_once([partial(transitions.void, each, "cause") for each in copies(running)])) == 1
    assert Attempt.objects.filter(replaces=running).count() == 1


def test_many_workers_store_one_score(start):
    attempt = start(evaluator={"func": "infeasible"})
    leases.move(attempt, State.JUDGING, host="local", ending=Ending.IMPOSSIBLE)
    at_once([partial(worker.score, each) for each in copies(attempt)])
    assert [score.value for score in Score.objects.all()] == [1]


def test_events_are_taken_in_once(running, settings):
    settings.GATEWAY.spool.mkdir(exist_ok=True)
    log = events.EventLog(settings.GATEWAY.event_log(str(running.id)))
    for _ in range(200):
        log.append(events.Clipboard(text="\0"))
    log.close()
    at_once([partial(ingest.take_in, each) for each in copies(running)])
    assert sorted(Event.objects.values_list("n", flat=True)) == list(range(200))


def test_many_clicks_start_one_attempt(researcher):
    clients = [Client() for _ in range(8)]
    for client in clients:
        client.force_login(researcher)
    at_once(
        [partial(each.post, "/tasks/os/file-invoice/", {"actor": "person"}) for each in clients]
    )
    assert Attempt.objects.count() == 1
