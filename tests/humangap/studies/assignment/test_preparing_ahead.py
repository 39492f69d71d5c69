"""A participant's next task is prepared during the current one."""

from datetime import timedelta

import pytest
from django.utils import timezone

from sessions.grading import task_exclusion
from sessions.lifecycle import leases, transitions
from sessions.models import Attempt, State
from tests.humangap.studies.crowd import Person, finish, sweep
from tests.sessions.fleet.test_placement import admit_all

pytestmark = pytest.mark.storage


def at_work(round):
    """With their running attempt, and the one after it."""
    person = Person(round.link).queue().work()
    current = person.start()
    Attempt.objects.filter(id=current.id).update(host="local")
    sweep()
    return person, current, person.entry.participant.upcoming


def make_ready(attempt, minutes_ago=0):
    prepared = timezone.now() - timedelta(minutes=minutes_ago)
    assert leases.move(attempt, State.READY, host="local", prepared=prepared)


def test_it_is_offered_before_the_last_is_scored_however_long_it_has_been_ready(launch):
    round = launch()
    person, first, second = at_work(round)
    make_ready(second, minutes_ago=20)
    assert person.press(attempt=first.id, ending="done").page == "ready"
    sweep()
    assert (person.look().page, person.attempt) == ("ready", second)
    assert "Task 2 of 2" in person.response.text

    finish(first, 1)
    assert person.work(0).page == "questions"
    assert sorted(round.assignments.values_list("order", "standing", "is_solved")) == [
        (1, "valid", True),
        (2, "valid", False),
    ]
    assert Attempt.objects.filter(purpose="study").count() == 2


def test_it_takes_no_desktop_that_is_reserved_for_another_person(launch):
    round = launch(desktops={"count": 3})  # of the host's four
    upcoming = [at_work(round)[2] for _ in range(2)]
    assert len(admit_all()) == 1
    assert [Attempt.objects.get(id=it.id).state for it in upcoming] == ["starting", "queued"]
    third = Person(round.link).queue()
    assert len(admit_all()) == 1
    assert third.attempt.state == State.STARTING


def test_a_fault_in_it_costs_them_nothing(launch):
    round = launch()
    person, first, broken = at_work(round)
    transitions.void(broken, "The desktop died.")
    assert person.press(attempt=first.id, ending="done").page == "preparing"
    finish(first, 1)
    assert person.work().page == "questions"
    assert (person.entry.participant.voids, round.assignments.count()) == (0, 2)
    assert Attempt.objects.get(id=broken.id).is_erased


def test_a_void_in_the_task_that_they_left_behind_is_made_up_for(launch):
    round = launch()
    person, first, second = at_work(round)
    make_ready(second)
    person.press(attempt=first.id, ending="done")
    first.refresh_from_db()
    transitions.void(first, "The desktop died.")
    finish(first, None)
    assert person.work().work().page == "questions"
    assert sorted(round.assignments.values_list("standing", flat=True)) == ["valid"] * 2 + ["void"]


@pytest.mark.parametrize("why", ["they leave", "it is set aside"])
def test_one_that_is_no_longer_wanted_is_erased(launch, why):
    person, first, second = at_work(launch())
    make_ready(second)
    if why == "they leave":
        person.press("leave")
    else:
        task_exclusion.set_aside(second.version.task_id, "It is unclear.", "owner")
        person.press(attempt=first.id, ending="done")
        finish(first, 1)
        sweep()
        assert person.attempt.version.task_id != second.version.task_id
    assert Attempt.objects.get(id=second.id).is_erased
