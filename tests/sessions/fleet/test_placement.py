import pytest

from humangap.common.errors import Refusal
from sessions.fleet import hosts
from sessions.lifecycle import leases, transitions, worker
from sessions.models import Attempt, Kind, State
from tests.support import definition

pytestmark = pytest.mark.storage


def admit_all():
    admitted = []
    while attempt := worker.next_pending():
        assert leases.move(attempt, State.STARTING, claim=True, host="local")
        admitted.append(attempt.kind)
    return admitted


def test_agents_leave_desktops_for_people(start):
    for _ in range(5):
        start(Kind.AGENT)
    assert admit_all() == ["agent"] * 3
    for _ in range(3):
        start(Kind.HUMAN)
    assert admit_all() == ["human"]


def test_people_go_first(start):
    start(Kind.AGENT)
    start(Kind.HUMAN)
    assert admit_all() == ["human", "agent"]


def test_only_one_of_two_workers_gets_a_claim(start):
    attempt = start()
    twin = Attempt.objects.get(id=attempt.id)
    assert leases.move(attempt, State.STARTING, claim=True)
    assert not leases.move(twin, State.STARTING, claim=True)
    assert not transitions.void(twin, "from a worker that lost its claim")


def test_an_unknown_metric_is_refused_before_any_attempt(start):
    with pytest.raises(Refusal, match=r"not runnable.*'novel'"):
        start(evaluator=definition()["evaluator"] | {"func": "novel"})
    assert not Attempt.objects.exists()


def test_a_full_disk_stops_new_attempts(start, monkeypatch):
    start()
    monkeypatch.setattr("sessions.fleet.hosts.MIN_FREE_BYTES", 2**62)
    hosts.register({"sandbox": 4})
    assert worker.next_pending() is None
    with pytest.raises(Refusal, match="Make room"):
        start()
