"""Someone who gives no input at any task and scores nothing is paid, and is not counted."""

import pytest

from humangap.agents.runs import scheduler
from humangap.reports.report import Method
from humangap.reports.sources import queries
from humangap.reports.text import conclusions
from humangap.studies.assignment import exclusions
from humangap.studies.models import Round
from sessions.models import Attempt, Kind, Score
from tests.humangap.studies.crowd import TASKS, Person, finish, pass_time, sweep
from tests.humangap.studies.participation.test_visits import coverage, owed
from vm_gateway.capture import events

pytestmark = pytest.mark.storage

ONE_PERSON = {"tasks": TASKS[:2], "attempts_per_task": 1, "seeds_per_task": 1}
ALT = 0xFFE9
CLICK = [events.Button(button=1, down=down, x=5, y=5) for down in (True, False)]


def counted(kind=Kind.HUMAN):
    return Attempt.objects.counted().filter(kind=kind).count()


def test_they_are_paid_their_places_go_to_others_and_the_pages_say_so(launch, client):
    round = launch(**ONE_PERSON)
    person = Person(round.link).queue().work().click_through().click_through(ending="done")
    assert owed(person.answer()) == ("finished", 200, 0)
    assert (counted(), coverage(round), Round.objects.get().state) == (0, {}, "open")

    Person(round.link).go_through(1, 1)
    assert (counted(), Round.objects.get().state) == (2, "full")
    assert "1 person gave no input" in client.get(round.get_absolute_url()).text
    report = queries.report(Attempt.objects.all(), round.study, Method())
    assert f"2 by exclusion (2 for “{exclusions.NO_INPUT}”)" in conclusions.methods(report)
    assert report.records["flow"].rows()[-2:] == [
        ("Have a scored attempt", 2, "Excluded for giving no input and scoring nothing: 1"),
        ("In the analysis", 1, ""),
    ]


@pytest.mark.parametrize(
    ("score", "logged", "is_counted"),
    [
        (0, [events.Move(x=5, y=5)], False),
        (0, [events.Key(keysym=ALT, down=down) for down in (True, False)], False),
        (0, CLICK, True),
        (0, [events.Button(button=5, down=True, x=5, y=5)], True),
        (0, [events.Key(keysym=97, down=True)], True),
        (1, [], True),
        (0.2, [], True),
    ],
    ids=["a move", "Alt alone", "a click", "a scroll", "a key", "solved", "partly solved"],
)
def test_input_or_a_score_at_one_task_makes_all_count(launch, score, logged, is_counted):
    person = Person(launch().link).queue().work().click_through()
    assert counted() == 1  # they are still at work
    person.click_through(score, *logged)
    assert counted() == 2 * is_counted


def test_instant_endings_count_for_both_sides(launch):
    round = launch(**ONE_PERSON, agents=["script:a"], scripts={"a": "DONE"})
    scheduler.advance_unattended()
    for attempt in Attempt.objects.all():
        finish(attempt, 0, seconds=1)
    Person(round.link).queue().work().click_through().work(0, seconds=1).answer()
    assert (counted(Kind.HUMAN), counted(Kind.AGENT)) == (2, 2)


@pytest.mark.parametrize("comes_back", [True, False])
def test_someone_who_is_away_is_waited_for(launch, comes_back):
    round = launch(**ONE_PERSON, recruiting={"spare_percent": 100})
    person = Person(round.link).queue().work().click_through(ending="abandoned")
    assert (person.page, counted()) == ("away", 1)
    if comes_back:
        person.press("continue").work(0)
        assert counted() == 2
        return
    Person(round.link).go_through(1)
    assert Round.objects.get().state == "open"
    pass_time(1801)
    assert (counted(), Round.objects.get().state) == (1, "open")


def test_someone_who_leaves_is_judged_once_their_last_task_is_scored(launch):
    person = Person(launch().link).queue().work().click_through()
    last = person.start()
    person.press("leave")
    assert counted() == 1
    finish(last, 0, "abandoned")
    sweep()
    assert counted() == 0


def test_a_regrade_that_gives_them_a_score_brings_them_back(launch):
    round = launch(**ONE_PERSON)
    Person(round.link).queue().work().click_through(ending="impossible").click_through()
    Score.objects.filter(attempt__version__task_id=TASKS[0]).update(value=1)
    exclusions.follow_regrade(TASKS[0])
    assert (counted(), coverage(round).total()) == (2, 2)


def test_a_plan_may_count_them(launch):
    round = launch(analysis={"exclude_no_input": False})
    Person(round.link).queue().work().click_through().click_through().answer()
    assert counted() == 2
