"""Whoever has seen a task's answer makes only practice attempts at it."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from humangap.agents import scripted
from humangap.agents.runs import scheduler
from sessions.consumers.wall import WallConsumer
from sessions.fleet import thumbnails
from sessions.lifecycle import leases, transitions
from sessions.models import Attempt, Kind, Purpose, SeenAnswer, Share, State, TaskVersion
from tests.sessions.views.test_access import sent_by
from tests.support import bundled

pytestmark = pytest.mark.storage

PAGE, OTHER_PAGE = "/tasks/os/file-invoice/", "/tasks/os/clear-backups/"
WARNING = "You have seen this task's answer"
IMPOSSIBLE = {"evaluator": {"func": "infeasible"}}
SEEDED = {"humangap": {"parameters": {"n": "{{ integer(1, 99) }}"}}}


def finish(attempt, score=1, ending="done"):
    result = {"began": timezone.now(), "finished": timezone.now(), "ending": ending}
    if ending != "void":
        result["score"] = attempt.scores.create(value=score, checks=[])
    leases.move(attempt, State.FINISHED, **result)
    return attempt


@pytest.fixture
def by_agent(researcher):
    def start(task=None, seed=1):
        terms = transitions.Terms(Kind.AGENT, "agent", researcher)
        return transitions.start(task or bundled("file-invoice"), seed, terms)

    return start


@pytest.fixture
def try_it(client, researcher):
    """The task's page must say beforehand what the attempt will be."""

    def start(page=PAGE, seed=1):
        is_warned = WARNING in client.get(f"{page}?seed={seed}").text
        client.post(f"{page}?seed={seed}", {"actor": "person"}, follow=True)
        attempt = Attempt.objects.filter(kind=Kind.HUMAN).latest("created")
        assert is_warned == (attempt.purpose == Purpose.PRACTICE)
        return attempt

    return start


@pytest.fixture
def offer(make_task):
    """Imports a task, and gives its page."""

    def offer(**changes):
        task = make_task(**changes)
        TaskVersion.objects.filter(hash=TaskVersion.store(task).hash).update(
            imported=timezone.now()
        )
        return f"/tasks/os/{task.id}/"

    return offer


def test_trying_it_from_somebody_elses_replay_is_practice(client, by_agent):
    url = finish(by_agent()).get_absolute_url()
    assert "Try it yourself, as practice" in client.get(url).text
    client.post(f"{url}try")
    own = finish(Attempt.objects.get(kind=Kind.HUMAN))
    assert not Attempt.objects.counted().filter(kind=Kind.HUMAN).exists()
    assert "does not count in the gap" in client.get(own.get_absolute_url()).text


@pytest.mark.parametrize(
    "address",
    [
        "{url}",
        "{url}events.jsonl",
        "{url}recording.mp4",
        "{shared}",
        "/review/?attempt={id}",
        f"{PAGE}?agent",
    ],
)
def test_a_page_with_a_solution_gives_every_seed_of_that_task_away(
    client, researcher, by_agent, try_it, address
):
    attempt = finish(by_agent())
    for file in (attempt.event_log, attempt.recording):
        file.save("file", ContentFile(b"0"))
    shared = Share.objects.create(attempt=attempt, created_by=researcher).get_absolute_url()
    client.get(address.format(url=attempt.get_absolute_url(), shared=shared, id=attempt.id))
    assert finish(try_it(seed=2)).purpose == Purpose.PRACTICE
    assert try_it(OTHER_PAGE).purpose == Purpose.STUDY


def test_so_does_a_replay_beside_ones_own(client, by_agent, try_it):
    url = finish(try_it()).get_absolute_url()
    client.get(f"{url}beside/?with={finish(by_agent()).id}")
    assert try_it(seed=2).purpose == Purpose.PRACTICE


@pytest.mark.parametrize("where", ["live view", "wall"])
def test_so_does_watching(client, researcher, by_agent, try_it, settings, monkeypatch, where):
    leases.move(attempt := by_agent(), State.RUNNING, began=timezone.now())
    if where == "wall":
        settings.CACHES = settings.CACHES | {"thumbnails": settings.CACHES["default"]}
        picture = thumbnails.Thumbnail(picture="p", checksum="", steps=1)
        caches["thumbnails"].set(str(attempt), picture)
        sent_by(WallConsumer(), researcher, monkeypatch)
    else:
        client.get(attempt.get_absolute_url())
    assert try_it().purpose == Purpose.PRACTICE


def test_what_shows_no_answer_changes_nothing(client, admin_client, researcher, by_agent, try_it):
    solved, never_began = finish(by_agent()), by_agent()
    transitions.void(never_began, "No desktop started.")
    for address in ("/", "/attempts/", PAGE, never_began.get_absolute_url()):
        assert client.get(address).status_code == 200
    admin_client.get(solved.get_absolute_url())
    Client().get(Share.objects.create(attempt=solved, created_by=researcher).get_absolute_url())
    client.get(finish(try_it(), ending="void").get_absolute_url())
    assert try_it().purpose == Purpose.STUDY


@pytest.mark.parametrize(("state", "purpose"), [("running", "practice"), ("ended", "study")])
def test_looking_it_up_counts_until_the_attempt_has_ended(client, try_it, state, purpose):
    leases.move(attempt := try_it(), state, ending="done" * (state == "ended"))
    client.get(f"{OTHER_PAGE}?agent")
    assert Attempt.objects.get().purpose == Purpose.STUDY
    client.get(f"{PAGE}?agent")
    attempt.refresh_from_db()
    assert attempt.purpose == purpose


def test_a_repeat_is_practice_while_the_first_is_still_being_scored(try_it):
    leases.move(try_it(), State.ENDED, ending="done")
    assert try_it().purpose == Purpose.PRACTICE


@pytest.mark.parametrize(
    ("edit", "purpose"),
    [
        ({"humangap": {"title": "A better title"}}, "practice"),
        ({"instruction": "Please write hello."}, "practice"),
        ({"id": "renamed"}, "practice"),
        ({"id": "another", "instruction": "Greet."}, "study"),
    ],
)
def test_an_edit_makes_no_new_task(offer, try_it, edit, purpose):
    first = finish(try_it(offer()))
    second = try_it(offer(**edit))
    assert (second.version == first.version, second.purpose) == (False, purpose)


def test_an_impossible_task_has_one_answer_on_every_seed(offer, try_it):
    page = offer(**IMPOSSIBLE, **SEEDED)
    attempts = [finish(try_it(page, seed)) for seed in (1, 2)]
    assert [(it.seed, it.purpose) for it in attempts] == [(1, "study"), (2, "practice")]


def test_only_the_full_lists_tell_that_a_task_is_impossible(
    client, offer, make_task, by_agent, try_it
):
    page = offer(**IMPOSSIBLE)
    finish(by_agent(make_task(**IMPOSSIBLE)), ending="impossible")
    finish(by_agent(), 0, "impossible")
    for address in ("/", page):
        text = client.get(address).text
        assert ("Said it cannot be done" in text, WARNING in text) == (False, False)
    assert "Said it cannot be done" in client.get("/attempts/").text
    assert [finish(try_it(it)).purpose for it in (page, PAGE)] == ["practice", "study"]


def test_a_runs_page_tells_it_too_and_ones_own_void_does_not(
    client, researcher, offer, make_task, try_it
):
    page, task = offer(**IMPOSSIBLE), make_task(**IMPOSSIBLE)
    run = scheduler.create(
        scheduler.plan(scheduler.RunRequest([scripted.from_text("a", "FAIL")], [task], 1)),
        owner=researcher,
    )
    scheduler.advance_unattended()
    Attempt.objects.update(host="local")
    finish(Attempt.objects.get(), ending="impossible")
    text = client.get(finish(try_it(page), ending="void").get_absolute_url()).text
    assert ("Other attempts" in text, "Said it cannot be done" in text) == (True, False)
    assert finish(try_it(page), ending="void").purpose == Purpose.STUDY
    assert "Said it cannot be done" in client.get(run.get_absolute_url()).text
    assert try_it(page).purpose == Purpose.PRACTICE


def test_the_upgrade_finds_those_who_had_seen_it(researcher, make_task, by_agent, try_it):
    def stored(name, seed=0, purpose=Purpose.STUDY, **changes):
        terms = transitions.Terms(Kind.HUMAN, "researcher", researcher, purpose=purpose)
        task = make_task(**{"id": name, "instruction": name} | SEEDED | changes)
        return finish(transitions.start(task, seed, terms))

    counting = [stored("edited", 1), stored("edited", 2), stored("later")]
    stored("edited", 1, instruction="In other words.")
    stored("written", purpose=Purpose.PREVIEW)
    stored("written", 1)
    for name in ("watched", "later"):
        finish(by_agent(make_task(id=name, instruction=name)))
    stored("watched")
    unowned = transitions.start(bundled("file-invoice"), 0, transitions.Terms(Kind.AGENT, "agent"))
    finish(unowned).labels.create(cause="other", maker="person", user=researcher)
    assert not SeenAnswer.objects.exists()

    import_module("sessions.migrations.0017_answers_seen_before").upgrade(apps, None)
    assert set(Attempt.objects.counted().filter(kind=Kind.HUMAN)) == set(counting)
    assert try_it().purpose == Purpose.PRACTICE
