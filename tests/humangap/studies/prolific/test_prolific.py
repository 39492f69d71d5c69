"""Recruiting and paying, against a local server that follows Prolific's published API."""

import io
import time
from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit

import openpyxl
import pytest
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import F
from django.test import Client
from django.utils import timezone

from humangap.common.errors import Refusal
from humangap.studies import periodic
from humangap.studies.models import Entry, Payment, Round
from humangap.studies.pay import payments
from humangap.studies.prolific import api, demographics, sync
from sessions.models import Host
from tests.humangap.studies import fake_prolific
from tests.humangap.studies.crowd import Person
from tests.sessions.lifecycle.test_concurrency import at_once
from tests.support import shared

pytestmark = pytest.mark.storage

VIA = {"via": "prolific", "prolific_project": fake_prolific.PROJECT}


@pytest.fixture
def prolific(settings):
    cache.clear()
    with fake_prolific.FakeProlific().serving() as fake:
        settings.PROLIFIC_URL, settings.PUBLIC_URL = fake.url, urlsplit("https://testserver")
        yield fake


@pytest.fixture
def drafted(launch, client, prolific):
    round = launch(recruiting=VIA)
    client.post(round.study.get_absolute_url(), {"token": fake_prolific.TOKEN})
    client.post(round.get_absolute_url(), {"create": ""})
    return Round.objects.get()


@pytest.fixture
def round(drafted, client):
    client.post(drafted.get_absolute_url(), {"publish": drafted.prolific_cost})
    return Round.objects.get()


@pytest.fixture
def finisher(round, prolific):
    """Someone who has solved one task and entered their code, so is owed 2.25."""
    submission = prolific.recruit()
    prolific.submit(submission, Person(prolific.link(submission)).go_through(1, 0).code)
    synced()
    return submission


def synced(times=1):
    for _ in range(times):
        sync.sync(Round.objects.get())
    return Round.objects.get()


def confirm(client):
    url = f"{Round.objects.get().get_absolute_url()}payments/"
    shown = client.get(url).context
    for _ in range(2):  # a double click
        client.post(url, {"confirm": shown["fingerprint"]})
    return shown["total"]


def states():
    return dict(Payment.objects.order_by("id").values_list("way", "state"))


def test_the_study_is_published_at_the_shown_cost_and_follows_pause_and_close(
    drafted, client, prolific
):
    url = drafted.get_absolute_url()
    assert (prolific.study["reward"], prolific.study["total_available_places"]) == (200, 12)
    assert "AUTOMATICALLY" not in str(prolific.study)
    assert "£32.00" in client.get(url).text
    prolific.study["total_cost"] = 9900
    assert "cost at Prolific has changed" in client.post(url, {"publish": 3200}, follow=True).text
    assert prolific.study["status"] == "UNPUBLISHED"
    for _ in range(2):
        client.post(url, {"publish": 9900})
    assert prolific.study["status"] == "ACTIVE"

    prolific.study["status"] = "PAUSED"  # by hand
    assert synced().prolific_status == "PAUSED"
    prolific.study["status"] = "ACTIVE"
    for state, status in [("paused", "PAUSED"), ("open", "ACTIVE"), ("closed", "COMPLETED")]:
        prolific.faults += [("transition", 429, False), ("transition", 503, False)]
        client.post(url, {"state": state})
        sync.sync_due()
        assert prolific.study["status"] == status


@pytest.mark.parametrize("status", ["ACTIVE", "PAUSED"])
def test_prolific_sends_nobody_during_a_stop(round, prolific, status):
    prolific.study["status"] = status
    Host.objects.update(is_stopping=True, seen=timezone.now())
    assert synced(2).prolific_status == "PAUSED"
    Host.objects.update(is_stopping=False)
    assert synced().prolific_status == status


def test_a_wrong_token_and_low_pay_are_refused(launch, client, prolific):
    study = launch(recruiting=VIA).study
    page = client.post(study.get_absolute_url(), {"token": "wrong"}, follow=True).text
    assert "does not accept the token" in page
    with pytest.raises(Refusal, match=r"at least £6\.00 an hour"):
        launch(recruiting=VIA, pay={"base": 1})


def test_only_people_whom_prolific_sent_get_in(round, prolific):
    submission, other = prolific.recruit(), prolific.recruit()
    good = prolific.link(submission)
    refused = [
        good.partition("&prolific_token")[0],
        good.replace(submission["participant_id"], other["participant_id"], 1),
        prolific.link(submission, signed_with="forged"),
        prolific.link(submission, aud="https://elsewhere.example.org"),
        prolific.link(submission | {"participant_id": "someone"}, exp=time.time() - 999),
        good[:-300],
    ]
    assert {Person(link).response.status_code for link in refused} == {403}
    assert not Entry.objects.exists()
    assert Person(good).url == Person(good).url == Person(prolific.link(submission, exp=0)).url
    prolific.key_name = "rotated"
    assert Person(prolific.link(other, aud="testserver")).page == "consent"
    assert Person(prolific.link(prolific.recruit(), exp=time.time() - 999)).page == "consent"


def test_someone_who_cannot_be_checked_gets_a_code_and_is_paid(round, prolific, client):
    submission = prolific.recruit()
    prolific.faults += [("jwks", 503, False), ("GET submissions", 429, False)] * 2
    assert round.codes["fault"] in Person(prolific.link(submission)).response.text
    prolific.submit(submission, round.codes["fault"])
    synced()
    confirm(client)
    synced(2)
    assert prolific.received(submission) == 200

    Person(prolific.link(prolific.recruit())).press("leave")  # unpaid, so Prolific is still read
    Round.objects.update(ended=timezone.now() - timedelta(days=400))
    periodic.expire()
    assert (synced().entries.count(), Entry.objects.exclude(panel_id="").count()) == (2, 1)
    assert Person(prolific.link(submission)).page == "notice"


def test_a_signed_webhook_hurries_the_next_reading(round, prolific):
    assert [each["is_enabled"] for each in prolific.subscriptions.values()] == [True, True]
    Round.objects.update(sync_at=None)

    def delivered(*secret):
        body, headers = prolific.webhook(*secret)
        reply = Client(enforce_csrf_checks=True).post(
            "/prolific/hook", body, "application/json", headers=headers
        )
        return reply.status_code, Round.objects.get().sync_at is not None

    assert [delivered("forged"), delivered(), delivered()] == [
        (403, False),
        (200, True),
        (200, True),
    ]


def test_money_moves_only_once_confirmed_and_each_gets_their_own(round, prolific, client):
    finished, timed_out, declined, silent = (prolific.recruit() for _ in range(4))
    prolific.submit(finished, Person(prolific.link(finished)).go_through(1, 1).code)
    Person(prolific.link(timed_out)).go_through(1, 0)
    timed_out["status"] = "TIMED-OUT"
    prolific.submit(declined, Person(prolific.link(declined)).press("leave").code)
    Person(prolific.link(silent)).press("leave")
    # Another person turns up with the first one's submission.
    Person(prolific.link(finished | {"participant_id": "twin"})).go_through(1, 1)
    everyone = list(prolific.submissions.values())
    prolific.faults += [("GET submissions", 429, False), ("GET submissions", 500, False)]

    synced(2)
    assert [prolific.received(each) for each in everyone] == [0] * 4
    assert confirm(client) == 250 + 225 + 15
    synced(3)
    assert [prolific.received(each) for each in everyone] == [250, 225, 15, 0]
    assert set(Payment.objects.values_list("state", flat=True)) == {"paid"}
    assert payments.due(round) == []
    assert [set(it) for it in payments.warnings(round).values()] == [
        {"twin", silent["participant_id"]}
    ]

    everything = io.StringIO()
    call_command("dumpdata", stdout=everything)
    private = (
        "203.0.113.7",
        "127.0.0.1",
        "1990-01-31",
        fake_prolific.TOKEN,
        fake_prolific.HOOK_SECRET,
    )
    assert [each for each in private if each in everything.getvalue()] == []


def test_a_total_that_has_changed_is_not_confirmed(round, finisher, prolific, owner):
    shown = payments.fingerprint(payments.due(round))
    late = prolific.recruit()
    prolific.submit(late, Person(prolific.link(late)).press("leave").code)
    with pytest.raises(Refusal, match="has changed"):
        payments.confirm(synced(), shown, owner)
    assert not Payment.objects.exists()


def test_an_approval_that_prolific_refuses_is_not_shown_as_paid(finisher, prolific, client):
    confirm(client)
    finisher["status"] = "TIMED-OUT"
    synced(2)
    assert (states(), prolific.received(finisher)) == ({"approval": "failed", "bonus": "paid"}, 25)
    assert confirm(client) == 200
    synced(2)
    assert prolific.received(finisher) == 225


def test_a_bonus_with_an_unknown_outcome_is_read_back_and_not_sent_again(
    finisher, prolific, client
):
    finisher["bonus_payments"].append(25)  # paid by hand, for something else
    prolific.faults.append(("/pay/", 504, True))
    prolific.holds_bonuses = True
    confirm(client)
    synced(3)
    assert states()["bonus"] == "sent"
    prolific.release_bonuses()
    synced()
    assert (states()["bonus"], finisher["bonus_payments"]) == ("paid", [25, 25])


@pytest.mark.parametrize("has_paid", [True, False])
def test_a_process_that_is_killed_at_the_call_pays_at_most_once(
    finisher, prolific, client, monkeypatch, has_paid
):
    send = api.Api.send

    def dying(self, method, path, *rest, **options):
        if path.endswith("/pay/") and (not has_paid or send(self, method, path, *rest, **options)):
            raise SystemExit
        return send(self, method, path, *rest, **options)

    confirm(client)
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr(api.Api, "send", dying)
        synced()
    url = f"{synced(2).get_absolute_url()}payments/"
    client.post(url, {"give_up": ""})  # too early
    assert (finisher["bonus_payments"], confirm(client)) == ([25] * has_paid, 0)

    Payment.objects.update(sent=F("sent") - timedelta(hours=2))
    client.post(url, {"give_up": ""})
    confirm(client)
    synced(2)
    assert finisher["bonus_payments"] == [25]


def test_a_bonus_that_arrives_after_it_was_given_up_on_is_not_sent_again(
    finisher, prolific, client
):
    prolific.holds_bonuses = True
    confirm(client)
    url = f"{synced(2).get_absolute_url()}payments/"
    Payment.objects.update(sent=F("sent") - timedelta(hours=2))
    client.post(url, {"give_up": ""})
    assert confirm(client) == 25
    prolific.holds_bonuses = False
    prolific.release_bonuses()
    synced(2)
    assert (finisher["bonus_payments"], confirm(client)) == ([25], 0)


def test_someone_who_submits_after_timing_out_gets_their_base_pay_once(finisher, prolific, client):
    finisher["status"] = "TIMED-OUT"
    synced()
    confirm(client)
    finisher["status"] = "AWAITING REVIEW"
    synced()
    confirm(client)
    synced(2)
    assert prolific.received(finisher) == 225


def test_whom_prolific_would_overpay_is_asked_to_return_it(round, finisher, prolific, client):
    declined, stranger, working = (prolific.recruit() for _ in range(3))
    prolific.submit(declined, Person(prolific.link(declined)).press("leave").code, heeds=False)
    Person(prolific.link(working)).queue()
    for each in (stranger, working):
        prolific.submit(each, round.codes["finished"])
    prolific.faults.append(("request-return", 504, True))
    url = synced(3).get_absolute_url()
    assert sorted(prolific.returns_asked) == sorted([declined["id"], stranger["id"]])
    study = round.study.get_absolute_url()
    for page in (study, f"{study}team/", url, f"{url}payments/"):
        text = client.get(page).text
        assert "2 submissions should be returned" in text and "24 Jan 2031" in text
    assert all(each["participant_id"] in text for each in (declined, stranger))

    stranger["status"], declined["return_requested"] = "RETURNED", "2020-01-01T00:00:00Z"
    synced()
    assert len(prolific.returns_asked) == 2
    Round.objects.update(return_requests={declined["id"]: time.time() - 8 * 86400})
    synced()
    assert prolific.returns_asked[2:] == [declined["id"]]
    assert {it["status"] for it in (finisher, declined, working)} == {"AWAITING REVIEW"}
    declined["status"] = "RETURNED"
    assert "should be returned" not in client.get(synced().get_absolute_url()).text


@pytest.mark.parametrize("is_signed", [True, False])
def test_people_of_a_quota_sample_get_in_and_are_paid(round, prolific, client, is_signed):
    Round.objects.update(is_signed=is_signed)
    young, old, foreign = (prolific.recruit(child) for child in ("young", "old", "foreign"))
    foreign["parent"] = "another"
    assert Person(prolific.link(foreign)).response.status_code == 403
    prolific.submit(young, Person(prolific.link(young)).go_through(1, 0).code)
    prolific.submit(old, Person(prolific.link(old)).press("leave").code)
    synced()
    confirm(client)
    synced(2)
    assert [prolific.received(each) for each in (young, old)] == [225, 15]


def test_a_refused_step_or_line_holds_up_nobody_else(round, finisher, prolific, client):
    gone = prolific.recruit()
    prolific.submit(gone, Person(prolific.link(gone)).press("leave").code)
    synced()
    confirm(client)
    del prolific.submissions[gone["id"]]
    prolific.recruit()["participant_id"] = None
    prolific.faults.append(("GET studies", 400, False))
    synced()
    assert prolific.received(finisher) == 225
    assert Payment.objects.get(state="failed").entry.submission == gone["id"]


def test_a_workspace_that_cannot_sign_has_its_entries_looked_up(launch, client, prolific):
    prolific.may_sign = False
    round = launch(recruiting=VIA)
    Person(f"{round.link}?PROLIFIC_PID=trying&STUDY_ID=the&SESSION_ID=address")
    client.post(round.study.get_absolute_url(), {"token": fake_prolific.TOKEN})
    client.post(round.get_absolute_url(), {"create": ""})
    submission = prolific.recruit()
    link = prolific.link(submission).partition("&prolific_token")[0]
    assert Person(link.replace(submission["participant_id"], "another")).page == "notice"
    assert Person(link).page == "consent"


@pytest.mark.parametrize(
    ("project", "currencies", "reward", "said"),
    [
        ("project1", ["GBP"], 300, "is not £2.00"),
        ("project1", ["USD", "GBP"], 200, "would pay in USD"),
        ("", ["USD"], 200, "would pay in USD"),
        ("", ["GBP", "USD"], 200, "not known in which currency"),
    ],
)
def test_a_draft_with_other_pay_is_not_published(
    launch, client, prolific, project, currencies, reward, said
):
    round = launch(recruiting=VIA | {"prolific_project": project})
    client.post(round.study.get_absolute_url(), {"token": fake_prolific.TOKEN})
    client.post(url := round.get_absolute_url(), {"create": ""})
    prolific.currencies = {f"workspace{n}": it for n, it in enumerate(currencies, 1)}
    prolific.study["reward"] = reward
    page = client.post(url, {"publish": Round.objects.get().prolific_cost}, follow=True)
    assert (said in page.text, prolific.study["status"]) == (True, "UNPUBLISHED")


def test_a_busy_wallet_makes_the_bonus_due_again(finisher, prolific, client):
    prolific.faults.append(("/pay/", 429, False))
    confirm(client)
    assert "busy" in synced().prolific_error
    synced()
    assert (finisher["bonus_payments"], confirm(client)) == ([], 25)
    synced(2)
    assert finisher["bonus_payments"] == [25]


@pytest.mark.django_db(transaction=True)
def test_many_confirmations_and_senders_at_once_pay_once(round, finisher, prolific, client):
    shown = {"confirm": payments.fingerprint(payments.due(round))}
    at_once([partial(client.post, f"{round.get_absolute_url()}payments/", shown)] * 6)
    at_once([synced] * 6)
    assert (Payment.objects.count(), prolific.received(finisher)) == (2, 225)


@pytest.fixture
def by_hand(launch):
    """Without the API: one person who finished, and one who declined."""
    round = launch(recruiting={"via": "prolific"})
    links = [
        f"{round.link}?PROLIFIC_PID={it}1&STUDY_ID=s&SESSION_ID={it}2" for it in ("abc", "def")
    ]
    assert Person(links[0]).go_through(1, 0).code == round.codes["finished"]
    assert Person(links[1]).press("leave").code == round.codes["declined"]
    assert Person(links[0].replace("abc2", "guessed")).page == "notice"
    return round


def test_without_the_api_there_are_lists_for_prolifics_forms(by_hand, client):
    def listed(way):
        batch = by_hand.batches.latest("id").id
        return sorted(
            client.get(f"{by_hand.get_absolute_url()}payments/{batch}/{way}").content.splitlines()
        )

    assert confirm(client) == 240
    assert (listed("approval"), listed("bonus")) == ([b"abc1"], [b"abc1,0.25", b"def1,0.15"])
    file = SimpleUploadedFile("export.csv", b"Participant id,Status\nabc1,TIMED-OUT\n")
    client.post(by_hand.get_absolute_url(), {"demographics": file})
    assert (confirm(client), listed("bonus")) == (200, [b"abc1,2.00"])
    assert confirm(client) == 0


CLEAN = [
    [
        "Submission id",
        "Participant id",
        "Status",
        "Started at",
        "Age",
        "Nationality",
        "Sex",
        "Date of birth",
        "IP address",
    ],
    [
        "abc2",
        "abc1",
        "AWAITING REVIEW",
        "2026-01-01",
        "34",
        "Côte d'Ivoire",
        "DATA_EXPIRED",
        "1990-01-31",
        "203.0.113.7",
    ],
    ["def2", "def1", "RETURNED", "2026-01-01", "51", "Peru", "Male", "", ""],
]


def saved(separator=",", encoding="utf-8", above="", change=str, end="\n"):
    return (above + end.join(change(separator.join(row)) for row in CLEAN)).encode(encoding)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet()
    for row in [["Export"], [], *CLEAN]:
        sheet.append([int(cell) if cell.isdecimal() else cell for cell in row])
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        saved(),
        saved(";", "cp1252", "sep=;\r\n", end="\r\n"),
        saved("\t", "utf-16"),
        saved(", ", "utf-8-sig", "My export\n\n", end="\n,,,\n"),
        saved(
            change=lambda line: line.replace("Participant id", "PARTICIPANT_ID").replace(
                "AWAITING REVIEW", "Awaiting review"
            )
        ),
        workbook(),
    ],
    ids=range(6),
)
def test_the_demographic_file_as_people_save_it(by_hand, content):
    assert demographics.import_file(by_hand, content, "file").matched == 2
    found = by_hand.participants.order_by("number").values_list(
        "entry__panel_status", "demographics"
    )
    assert list(found) == [
        ("AWAITING REVIEW", {"age": "34", "nationality": "Côte d'Ivoire"}),
        ("RETURNED", {}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"id,age\n1,2", "no row of headings with 'participant id'"),
        (b"Participant id\nstranger", "nobody who entered here"),
        (b"Participant id\n5.12E+23", "row 2: a spreadsheet turned"),
        (b"Participant id,Status\nabc1,Bezahlt", "row 2: 'bezahlt' is not"),
        (b"Participant id,Age\nabc1,3,4", "row 2: it has more cells"),
        (b'Participant id,Job\nabc1,"Part-time\ndef1,Other', "after row 1: a quote is not closed"),
        (b"PK\3\4 cut short", "not an Excel workbook"),
    ],
)
def test_a_faulty_demographic_file_names_its_cause(by_hand, content, cause):
    with pytest.raises(Refusal, match=cause):
        demographics.import_file(by_hand, content, "file")


def test_added_columns_that_identify_are_dropped_and_an_approval_stands(by_hand):
    added = (
        b"Participant id,Status,Surname,Note,Seen,Job\nabc1,APPROVED,X,203.0.113.7,31/01/1990,Cook"
    )
    assert demographics.import_file(by_hand, added, "file").columns == ["job"]
    demographics.import_file(
        by_hand, b"Participant id,Status,Age\nabc1,TIMED-OUT,34", "an older file"
    )
    assert by_hand.participants.get(number=1).demographics == {"job": "Cook", "age": "34"}
    assert [(it.entry.panel_id, it.amount) for it in payments.due(by_hand)] == [("abc1", 25)]


def test_prolifics_own_headings(by_hand):
    headings = shared("prolific_demographic_header.csv").read_bytes().strip()
    kept = demographics.import_file(by_hand, headings + b"\nabc2,abc1,APPROVED", "file").columns
    assert {"age", "country of birth"} <= set(kept)
    assert not {"participant id", "started at", "completion code", "time taken"} & set(kept)
