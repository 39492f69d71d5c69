"""A task that is set aside while its study runs."""

import pytest

from humangap.agents.models import Run
from humangap.agents.runs import scheduler
from humangap.studies import rounds
from humangap.studies.models import Round
from sessions.grading import task_exclusion
from sessions.models import Attempt, State
from tests.humangap.studies.assignment.test_preparing_ahead import at_work, make_ready
from tests.humangap.studies.crowd import TASKS, Person, finish, sweep
from tests.humangap.studies.participation.test_visits import coverage, owed

pytestmark = pytest.mark.storage

TWO_PLACES = {"tasks": TASKS[:2], "attempts_per_task": 1, "seeds_per_task": 1}


def set_aside(task_id):
    task_exclusion.set_aside(task_id, "It is unclear.", "ada")


def test_one_that_was_planned_is_given_to_nobody(launch, client):
    round = launch(tasks=TASKS[:2], seeds_per_task=1)
    person = Person(round.link).queue()
    assert set(coverage(round)) == set(TASKS[:2])
    set_aside(TASKS[0])
    assert owed(person.work().work().answer()) == ("finished", 200, 25)
    assert set(coverage(round)) == {TASKS[1]}
    assert "Set aside" in client.get(round.get_absolute_url()).text


@pytest.mark.parametrize("is_sweep_first", [True, False])
def test_one_that_waits_for_start_is_exchanged(launch, is_sweep_first):
    round = launch()
    person = Person(round.link).queue().work().get_desktop()
    offered = person.attempt
    set_aside(offered.version.task_id)
    if is_sweep_first:
        sweep()
    person.press("start", attempt=offered.id)
    offered.refresh_from_db()
    assert (offered.is_erased, offered.began) == (True, None)
    assert owed(person.work().work().answer()) == ("finished", 200, 50)
    assert (coverage(round)[offered.version.task_id], coverage(round).total()) == (0, 2)


def test_one_that_was_prepared_ahead_gives_up_its_desktop_at_once(launch):
    person, _, upcoming = at_work(launch())
    make_ready(upcoming)
    set_aside(upcoming.version.task_id)
    sweep()
    assert Attempt.objects.get(id=upcoming.id).is_erased
    assert person.entry.participant.upcoming.version != upcoming.version


def test_one_that_has_begun_is_finished_and_paid(launch):
    person, running, _ = at_work(launch())
    set_aside(running.version.task_id)
    sweep()
    assert person.attempt.state == State.RUNNING
    finish(running, 1)
    assert owed(person.work().answer()) == ("finished", 200, 50)


def test_someone_who_is_left_without_a_task_gets_the_full_base_pay(launch):
    person, first, second = at_work(launch(**TWO_PLACES))
    make_ready(second)
    person.press(attempt=first.id, ending="done")
    set_aside(second.version.task_id)
    sweep()  # while the first is being scored
    finish(first, 1)
    sweep()
    assert owed(person.look().answer()) == ("finished", 200, 25)

    set_aside(TASKS[3])
    person = Person(launch(tasks=TASKS[2:], tasks_per_person=1).link).queue()
    set_aside(TASKS[2])
    assert owed(person.work()) == ("fault", 200, 0)


def test_the_study_fills_without_it_and_takes_it_up_again(launch, client):
    round = launch(**TWO_PLACES, tasks_per_person=1)
    Round.objects.update(paused_tasks={TASKS[0]: "The desktop died."})
    set_aside(TASKS[0])
    Person(round.link).go_through(1)
    assert Round.objects.get().state == "full"

    task_exclusion.restore(TASKS[0])
    client.post(round.get_absolute_url(), {"resume_task": TASKS[0]})
    assert "free places again" in client.get(round.get_absolute_url()).text
    rounds.set_state(round, "open")
    Person(round.link).go_through(1)
    assert (coverage(round), Round.objects.get().state) == (dict.fromkeys(TASKS[:2], 1), "full")


@pytest.mark.parametrize("state", ["open", "paused"])
def test_its_agents_leave_it_and_come_back_to_it(launch, state):
    round = launch(**TWO_PLACES, agents=["idle"])
    scheduler.advance_unattended()
    set_aside(TASKS[0])
    scheduler.advance_unattended()
    finish(Attempt.objects.unfinished().get(), 0)
    scheduler.advance_unattended()
    assert Run.objects.get().state == "finished"

    rounds.set_state(round, state)
    task_exclusion.restore(TASKS[0])
    scheduler.advance_unattended()
    assert Attempt.objects.unfinished().exists() == (state == "open")
    rounds.set_state(round, "open")
    scheduler.advance_unattended()
    assert Attempt.objects.unfinished().get().version.task_id == TASKS[0]
