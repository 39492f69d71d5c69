"""A stop and a study's people. test_faults.py has the signals, on a real server."""

from datetime import timedelta

import pytest
from django.db import OperationalError

from humangap.runtime import shutdown
from sessions.fleet import hosts
from tests.humangap.studies.crowd import Person, finish, pass_time, sweep


def test_a_stop_lets_nobody_in_and_waits_until_who_is_working_has_their_code(
    launch, capsys, monkeypatch
):
    monkeypatch.setattr(shutdown, "LAST_PAGE", timedelta(0))
    link = launch(tasks_per_person=1).link
    person = Person(link).queue().work()
    attempt, latecomers = person.start(), []
    meanwhile = [
        lambda: latecomers.append(Person(link)),
        lambda: finish(attempt, 1),
        sweep,
        person.answer,
    ]

    def go_on():
        meanwhile.pop(0)()

    shutdown.wait_for_attempts(go_on, waits_for_actors=True)
    assert (meanwhile, person.entry.exit, person.entry.bonus) == ([], "finished", 25)
    assert "This study is paused" in latecomers[0].response.text
    assert f"{attempt.actor!r} at {attempt.version.task_id}" in capsys.readouterr().err


@pytest.mark.parametrize("waits", [True, False])
def test_someone_between_two_tasks_is_told_of_a_stop_and_paid_in_full(launch, waits):
    person = Person(launch().link).queue().work()
    attempt = person.start()
    hosts.mark_stopping()
    finish(attempt, 1)
    sweep()
    assert "restarting our server" in person.look().response.text
    pass_time(1201, present=[person]) if waits else person.press("leave")
    assert (person.entry.base, person.entry.bonus) == (200, 25)


def test_a_stop_does_not_wait_for_ever_for_the_database(monkeypatch, capsys):
    def fail():
        raise OperationalError

    monkeypatch.setattr(shutdown, "DATABASE_SECONDS", 0.1)
    monkeypatch.setattr(hosts, "mark_stopping", fail)
    shutdown.wait_for_attempts(lambda: None, waits_for_actors=True)
    assert "database does not answer" in capsys.readouterr().err
