"""Everyone gets what they are owed, however they go, and the pages say so."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from humangap.studies.models import Assignment, Participant, Payment, Round
from humangap.studies.participation import downtime, visits
from humangap.studies.pay import payments
from sessions.lifecycle import erasure, presence, transitions
from sessions.models import Attempt, Purpose, WebServer
from tests.humangap.studies.crowd import DEVICE, Person, finish, pass_time, sweep
from tests.humangap.studies.participation.test_visits import about, owed, table


def confirm(client, round):
    url = f"{round.get_absolute_url()}payments/"
    shown = {"confirm": client.get(url).context["fingerprint"]}
    return client.post(url, shown, follow=True)


def be_away(minutes):
    """The server, which then comes back."""
    earlier = timedelta(minutes=minutes)
    began = timezone.now() - earlier
    WebServer.objects.update_or_create(id=1, defaults={"seen": began, "up_since": began})
    Participant.objects.update(**{it: F(it) - earlier for it in ("seen", "since", "arrived")})
    downtime.send_heartbeat()
    WebServer.objects.all().delete()  # or it would be missed again
    sweep()


def test_a_long_outage_costs_nobody_their_place_or_their_pay(launch):
    link = launch(desktops={"count": 1}).link
    had_left = Person(link).queue()
    pass_time(121)
    working, patient, fed_up, gone = (Person(link).queue() for _ in range(4))
    reading = Person(link)
    attempt = working.work().start()
    be_away(39)
    assert [it.look().page for it in (patient, fed_up)] == ["waiting"] * 2
    assert owed(fed_up.press("leave")) == ("fault", 200, about(167))

    transitions.void(attempt, *presence.OUTAGE)
    finish(attempt, None)
    sweep()
    pass_time(121, present=[patient])
    patient.work().work(1).work(0).answer()
    assert owed(patient) == ("finished", 200, about(25 + 167 + 34))  # for the longest wait
    pass_time(1801)
    assert [owed(it)[:2] for it in (working, gone, reading)] == [("fault", 200)] * 3
    assert owed(had_left) == ("left", 15, 0)


def test_after_a_short_outage_only_those_who_never_come_back_are_paid_in_full(launch):
    link = launch().link
    back, gone = Person(link).queue(), Person(link).queue()
    be_away(2)
    assert owed(back.look().press("leave")) == ("left", about(34), 0)
    pass_time(121)
    pass_time(1801)
    assert owed(gone) == ("fault", 200, 0)


def test_a_server_that_has_just_woken_takes_nobody_for_gone(launch):
    person, then = Person(launch().link).press("agree"), timezone.now() - timedelta(minutes=39)
    Round.objects.update(created=then)
    WebServer.objects.create(seen=then, up_since=then)
    pass_time(39 * 60)
    assert person.entry.exit == ""


@pytest.mark.parametrize("way", ["close", "leave", "withdraw", "done leave", "done withdraw"])
def test_every_way_to_go_from_the_last_task_pays_the_same(launch, client, way):
    person = Person(launch().link).queue().work().work(0)
    last = person.start()
    if "done" in way:
        person.press(attempt=last.id, ending="done")
    if way != "close":
        assert "full base pay" in person.client.get(f"{person.url}?stop").text
        page = person.press(way.split()[-1]).response.text
        assert "We are checking" in page and "£" not in page
        assert person.client.get(f"{person.url}state").json()["is_scoring"]
    assert (client.get(last.get_absolute_url()).status_code == 404) == ("withdraw" in way)
    assert Attempt.objects.get(id=last.id).ending != "void"
    finish(last, 1, "done" if "done" in way else "abandoned")
    erasure.delete_erased()  # a host may be quicker than the study's sweep
    sweep()
    pass_time(1801)
    erasure.delete_erased()
    assert owed(person) == ("finished", 200, 25)
    assert "£2.25" in person.response.text
    assert Attempt.objects.filter(id=last.id).exists() == ("withdraw" not in way)


def test_someone_who_takes_their_time_loses_neither_invitation_nor_answers(launch, client):
    round = launch(recruiting={"via": "invitations"})
    client.post(round.get_absolute_url(), {"invite": 2})
    person, too_late = (Person(row["link"]) for row in table(client, round, "invitations"))
    pass_time(1801)
    assert person.press("agree").page == "check"
    pass_time(1801)
    assert (person.entry.base, person.look().page, person.entry.base) == (15, "check", 0)
    person.press(**DEVICE).work().work().work()
    pass_time(1801)
    assert owed(person.answer(**{"answer-1": "Late"})) == ("finished", 200, 50)
    assert "Late" in table(client, round, "participants")[0].values()
    client.post(round.get_absolute_url(), {"state": "closed"})
    assert "has closed in the meantime" in too_late.press("agree").response.text


def test_questions_with_one_text_and_each_complaint_are_kept(launch, client, monkeypatch):
    round = launch(questions=[{"text": it} for it in ("Why?", "Why?", "Why? (2)")])
    person = Person(round.link).queue().work()
    attempt = person.start()
    for text in ("Unclear.", "Unclear.", "Slow."):
        person.press(attempt=attempt.id, complaint=text)
    finish(attempt, 1)
    sweep()
    person.press(attempt=attempt.id, complaint="It ended.")
    monkeypatch.setattr(visits, "MAX_COMPLAINTS_LENGTH", 30)
    refused = person.press(attempt=attempt.id, complaint="One too many.").response
    assert "cannot store more" in refused.json()["error"]
    assert Assignment.objects.get(attempt=attempt).complaint == "Unclear.\n\nSlow.\n\nIt ended."
    person.work().answer(**{f"answer-{n}": it for n, it in enumerate("abc")})
    (row,) = table(client, round, "participants")
    assert [row[f"answer: Why?{it}"] for it in ("", " (3)", " (2)")] == ["a", "b", "c"]


def test_payments_name_the_pilots_people_until_they_are_paid(launch, client):
    pilot = launch(Purpose.PILOT)
    Person(pilot.link).go_through(1, 0)
    url = f"{launch(study=pilot.study).get_absolute_url()}payments/"
    for step in (lambda: None, lambda: confirm(client, pilot)):
        step()
        page = client.get(url).text
        assert "has yet to get <strong>£2.25" in page and "Nothing is due" not in page
    client.post(pilot.batches.get().get_absolute_url(), {"paid": ""})
    assert "Nothing is due" in client.get(url).text


def test_a_batch_is_confirmed_and_marked_once_and_keeps_its_list(launch, client):
    round = launch()
    url, person = f"{round.get_absolute_url()}payments/", Person(round.link).queue()
    Participant.objects.update(waited_seconds=180)
    assert "for the time that you waited" in person.work().work(1).work(0).answer().response.text
    first_tab = {"confirm": client.get(url).context["fingerprint"]}
    Person(round.link).press("leave")
    second_tab = {"confirm": client.get(url).context["fingerprint"]}
    page = client.post(url, second_tab, follow=True).text
    assert "is confirmed" in page and "is for time spent waiting" in page
    assert "confirmed already" in client.post(url, second_tab, follow=True).text
    assert "confirmed nothing" in client.post(url, first_tab, follow=True).text
    Person(round.link).press("leave")
    assert "of £0.15 is confirmed" in confirm(client, round).text

    first = round.batches.earliest("id").get_absolute_url()
    download = f"{first}hand"
    listed = client.get(download).content
    for said in ("is marked as paid", "was already marked as paid"):
        assert said in client.post(first, {"paid": ""}, follow=True).text
    states = Payment.objects.order_by("id").values_list("state", flat=True)
    assert ([*states.all()], client.get(download).content) == (
        ["paid", "paid", "listed"],
        listed,
    )
    assert person.entry.receipt.encode() in listed
    client.post(first, {"undo": ""})
    assert ({*states.all()}, payments.due(round)) == ({"listed"}, [])


def test_a_viewer_sees_no_pay_and_a_preview_promises_none(launch, client, django_user_model):
    preview = launch(Purpose.PREVIEW)
    page = Person(preview.link).go_through(1, 0).response.text
    assert "nobody is paid" in page and "You will get" not in page
    assert payments.due(preview) == []
    round, viewer = launch(study=preview.study), Client()
    Person(round.link).go_through(1, 0)
    viewer.force_login(user := django_user_model.objects.create_user("viewer"))
    round.study.team.members.create(user=user, is_owner=False)
    assert "£2.25" in client.get(round.get_absolute_url()).text
    assert "£" not in viewer.get(round.get_absolute_url()).text
