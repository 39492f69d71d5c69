"""Who may watch, share and label what."""

import pytest
from django.core.cache import caches
from django.core.files.storage import default_storage
from django.test import Client
from django.utils import timezone

from sessions import blobs
from sessions.consumers import socket_rights
from sessions.consumers.status import StatusConsumer
from sessions.consumers.wall import WallConsumer
from sessions.fleet import thumbnails
from sessions.lifecycle import erasure
from sessions.models import Attempt, Kind, Label, Member, Share, Team
from tests.humangap.studies.crowd import finish, log
from vm_gateway.capture import events

pytestmark = pytest.mark.storage


@pytest.fixture
def in_study(start, researcher):
    """A participant's attempt, in a study that the researcher owns."""
    team = Team.objects.create()
    Member.objects.create(team=team, user=researcher, is_owner=True)

    def make(**consent):
        attempt = start()
        running = {"state": "running", "began": timezone.now(), "host": "local"}
        theirs = {"team": team, "owner": None, "actor": "p-1234"}
        Attempt.objects.filter(id=attempt.id).update(**theirs, **running, **consent)
        log(attempt, events.Key(keysym=ord("q"), down=True))
        return Attempt.objects.get(id=attempt.id)

    return make


def sent_by(consumer, user, monkeypatch, **scope):
    """What it sends when a page connects."""
    sent = []
    consumer.scope = {"user": user, "session": {}, "query_string": b""} | scope
    consumer.send_json, consumer.accept = sent.append, lambda: None
    consumer.close = lambda: sent.append("closed")
    consumer.channel_layer, consumer.channel_name = type("Layer", (), {"group_add": None}), ""
    monkeypatch.setattr("sessions.consumers.status.async_to_sync", lambda _: lambda *_: None)
    consumer.connect()
    return sent


@pytest.mark.parametrize("may_watch", [True, False])
def test_a_person_is_watched_only_with_consent(
    in_study, researcher, client, settings, monkeypatch, may_watch
):
    settings.CACHES = settings.CACHES | {"thumbnails": settings.CACHES["default"]}
    attempt = in_study(may_watch=may_watch)
    caches["thumbnails"].set(str(attempt), thumbnails.Thumbnail(picture="p", checksum="", steps=1))
    sent = sent_by(WallConsumer(), researcher, monkeypatch)
    (tile,) = sent[0]["tiles"]
    route = {"kwargs": {"attempt_id": attempt.id}}
    rights = socket_rights.read.func({"session": client.session, "url_route": route})
    (status,) = sent_by(StatusConsumer(), researcher, monkeypatch, url_route=route, rights=rights)
    tokens = [client.post(f"/attempts/{attempt}/token", it) for it in ({}, {"tape": ""})]
    shown = [tile["picture"], tile["steps"], status.get("steps")]
    assert [*map(bool, shown), *(it.status_code == 200 for it in tokens)] == [may_watch] * 5


def test_the_wall_shows_no_other_team_and_follows_its_filters(
    in_study, researcher, admin_user, monkeypatch
):
    attempt = in_study()
    for user, query, count in (
        (researcher, f"study={attempt.team_id}", 1),
        (researcher, f"run={attempt.team_id}", 0),
        (admin_user, "", 0),
    ):
        sent = sent_by(WallConsumer(), user, monkeypatch, query_string=query.encode())
        assert len(sent[0]["tiles"]) == count


@pytest.mark.parametrize(
    ("consent", "is_owner", "is_allowed"),
    [(True, True, True), (False, True, False), (True, False, False)],
)
def test_sharing_a_person_takes_their_consent_and_an_owner(
    in_study, client, consent, is_owner, is_allowed
):
    finish(attempt := in_study(may_share=consent), 0)
    Member.objects.update(is_owner=is_owner)
    client.post(f"/attempts/{attempt}/share")
    exported = client.get(f"/attempts/{attempt}/replay.html")
    assert (Share.objects.exists(), exported.status_code == 200) == (is_allowed, is_allowed)


def test_a_shared_replay_names_nobody_and_ends_with_a_withdrawal(in_study, client):
    finish(attempt := in_study(may_share=True), 0)
    client.post(f"/attempts/{attempt}/share")
    link = Share.objects.get().get_absolute_url()
    for page in (Client().get(link), client.get(f"/attempts/{attempt}/replay.html")):
        found = [word in page.text for word in ("A person", "p-1234", str(attempt.id))]
        assert found == [True, False, False]
    assert Client().get(f"{link}events.jsonl").status_code == 404
    erasure.erase(Attempt.objects.all())
    assert Client().get(link).status_code == 404


def test_a_link_gives_out_nothing_from_a_persons_files(in_study, client):
    finish(attempt := in_study(may_share=True), 0)
    attempt.scores.update(checks=[{"expected": "the answer", "found": "their words", "score": 0}])
    blobs.put(b"evidence", folder := f"attempts/{attempt}")
    attempt.turns.create(
        number=1, prompt=[], input_tokens=0, output_tokens=0, cost=0, model_seconds=0
    )
    client.post(f"/attempts/{attempt}/share")
    link = Share.objects.get().get_absolute_url()
    assert [it in Client().get(link).text for it in ("the answer", "their words")] == [True, False]
    (checksum,) = default_storage.listdir(folder)[1]
    assert Client().get(f"{link}turns/1/{checksum}.xml").status_code == 404


@pytest.mark.parametrize(("ending", "result"), [("", "void"), ("done", "done")])
def test_an_owner_stops_an_attempt_only_until_it_has_ended(in_study, client, ending, result):
    attempt = in_study(ending=ending)
    client.post(f"/attempts/{attempt}/stop")
    assert Attempt.objects.get().ending == result


def test_a_failure_is_offered_beside_a_solution_that_counts_and_can_be_seen(start, client):
    failed, *people = start(Kind.AGENT), start(), start(), start()
    for attempt in (failed, *people):
        finish(attempt, attempt != failed)
    Attempt.objects.update(began=timezone.now(), recording="video")
    Attempt.objects.filter(id=people[1].id).update(purpose="practice")
    Attempt.objects.filter(id=people[2].id).update(recording="")
    assert client.get(f"/attempts/{failed}/").context["solver"] == people[0]
    people[0].delete()
    assert client.get(f"/attempts/{failed}/").context["solver"] == people[1]


def test_retention_ends_a_link_and_keeps_only_a_labels_cause(in_study, client):
    finish(attempt := in_study(may_share=True), 0)
    client.post(f"/attempts/{attempt}/share")
    client.post(f"/review/?attempt={attempt}", {"cause": "planning", "note": "They typed a name"})
    erasure.keep_only_the_result(attempt)
    assert [*Label.objects.values_list("cause", "note"), *Share.objects.all()] == [("planning", "")]
    assert "There is no recording" in client.get(f"/attempts/{attempt}/").text


def test_the_queue_offers_each_failure_once_and_hides_others_labels(start, client):
    first, solved, second = attempts = [start(Kind.AGENT) for _ in range(3)]
    for attempt in attempts:
        finish(attempt, attempt == solved)
    first.labels.create(maker="model", made_by="a-model", cause="planning", note="a hint")
    page = client.get("/review/")
    assert (page.context["attempt"], "a hint" in page.text) == (first, False)
    assert client.get(f"/review/?after={first}").context["attempt"] == second
    wrong = client.post(f"/review/?attempt={first}", {"cause": "grounding", "step": 9, "note": "n"})
    assert ("only 0 steps" in wrong.text, wrong.context["form"]["note"].value()) == (True, "n")
    for cause in ("grounding", "knowledge"):
        page = client.post(f"/review/?attempt={first}", {"cause": cause}, follow=True)
    assert (page.context["attempt"], page.context["left"]) == (second, 1)
    mine = Label.objects.get(maker="person")
    assert (mine.made_by, mine.cause) == ("researcher", "knowledge")
