"""What an operator's monitor is told."""

import threading
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from humangap.runtime import cluster_checks, health
from sessions.fleet import uptime
from sessions.lifecycle import transitions
from sessions.models import Attempt, Host, Kind, State, Void, WebServer
from tests import servers

# The checks run in threads, which see only what is committed.
pytestmark = [pytest.mark.storage, pytest.mark.django_db(transaction=True)]

TOKEN = "only for tests"


@pytest.fixture(autouse=True)
def afresh(monkeypatch):
    monkeypatch.setattr(health, "_probes", {})
    monkeypatch.setattr(health, "FRESH_SECONDS", 0)
    monkeypatch.setattr(health, "TIMEOUT_SECONDS", 60)


def failing():
    response = Client().get("/health")
    found = response.json()
    assert (response.status_code, found["ok"]) == (
        (503, False) if found["failing"] else (200, True)
    )
    return found["failing"]


def figures(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {
        " ".join([it.name[len("humangap_") :], *it.labels.values()]): it.value for it in samples
    }


def test_health_names_the_part_that_fails(host, monkeypatch, settings, tmp_path):
    with servers.redis() as redis:
        monkeypatch.setenv("HUMANGAP_REDIS_URL", redis.url)
        Host.objects.update(seen=timezone.now())
        assert failing() == []
        Host.objects.update(is_draining=True)
        assert failing() == ["hosts"]
        monkeypatch.setenv("HUMANGAP_STORAGE", str(tmp_path))
        settings.MEDIA_ROOT = tmp_path  # as a disk that is not mounted
        assert failing() == ["files", "hosts"]
        assert cluster_checks.claim_services() is None
    assert failing() == ["redis", "hosts"]


def test_a_stuck_worker_of_studies_shows_once_it_has_had_time_to_start(monkeypatch):
    monkeypatch.setattr(health, "PARTS", {"studies": health.PARTS["studies"]})
    long_ago = timezone.now() - uptime.STUDIES_STUCK_AFTER
    uptime.record_heartbeat()
    assert failing() == []
    WebServer.objects.update(up_since=long_ago)
    assert failing() == ["studies"]
    uptime.record_studies_heartbeat()
    assert failing() == []
    WebServer.objects.update(studies_seen=long_ago)
    assert failing() == ["studies"]


def test_a_part_that_hangs_is_asked_once_and_holds_nobody_up(monkeypatch):
    answer, asked = threading.Event(), []

    def hang():
        asked.append(1)
        return answer.wait()

    monkeypatch.setattr(health, "PARTS", {"files": hang})
    monkeypatch.setattr(health, "TIMEOUT_SECONDS", 0.05)
    assert [failing() for _ in range(3)] == [["files"]] * 3
    answer.set()
    health._probes["files"].join()
    assert len(asked) == 1
    monkeypatch.setattr(health, "FRESH_SECONDS", 1000)
    assert (failing(), len(asked)) == ([], 1)


def test_metrics_need_the_token_or_a_superuser(
    client, admin_client, django_user_model, monkeypatch
):
    def status(header):
        return client.get("/metrics", headers={"authorization": header}).status_code

    assert (status(""), status("Bearer "), status("Bearer")) == (401, 401, 401)
    monkeypatch.setenv("HUMANGAP_METRICS_TOKEN", TOKEN)
    client.force_login(django_user_model.objects.create_user("researcher"))
    assert {status(it) for it in ("", "Bearer é", f"Bearer {TOKEN}x", f"Basic {TOKEN}")} == {401}
    client.logout()
    assert status(f"Bearer {TOKEN}") == admin_client.get("/metrics").status_code == 200


def test_the_figures(host, make_task, admin_client):
    def start(**changes):
        attempt = transitions.start(make_task(), 0, transitions.Terms(Kind.HUMAN, "someone"))
        Attempt.objects.filter(id=attempt.id).update(**changes or {"seed": 0})
        return attempt

    start(created=timezone.now() - timedelta(minutes=5))
    start(state=State.RUNNING, host="local")
    transitions.void(start(), "It broke.")
    transitions.void(start(created=timezone.now() - timedelta(hours=2)), "Long ago.", Void.LOST)
    found = figures(admin_client)
    assert 300 <= found["queue_age_seconds human"] < 600
    expected = {
        **{"attempts queued": 1, "attempts running": 1, "attempts finished": 2},
        **{"recent_endings void": 1, "recent_voids fault": 1, "recent_voids lost": 0},
        **{"host_load_ratio local": 0.25, "host_state local ready": 1},
        **{"queue_age_seconds agent": 0, "healthy database": 1, "healthy redis": 0},
    }
    assert {name: found[name] for name in expected} == expected


def test_without_the_database_metrics_still_say_so(monkeypatch):
    def away():
        raise OperationalError

    monkeypatch.setitem(health.PARTS, "database", away)
    monkeypatch.setenv("HUMANGAP_METRICS_TOKEN", TOKEN)
    found = figures(Client(headers={"authorization": f"Bearer {TOKEN}"}))
    assert (found["healthy database"], "attempts queued" in found) == (0, False)
