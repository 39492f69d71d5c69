"""What was paid or withdrawn after a backup holds after its restore."""

from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from humangap.backups.journal_replay import replay
from humangap.common.errors import Refusal
from humangap.studies.models import Entry, Participant, Round
from humangap.studies.pay import journal, payments
from sessions.models import Attempt
from tests.humangap.backups.test_backups import command, file, lose_everything, own_folders  # noqa: F401
from tests.humangap.studies.crowd import Person, pass_time
from tests.humangap.studies.pay.test_pay import confirm


@pytest.fixture
def since(transactional_db, launch, client, file, settings):  # noqa: F811
    """After the backup one person finishes, one withdraws and one arrives. All are then paid."""
    round = launch()
    paid, withdrawn = (Person(f"{round.link}?id={it}").go_through(1, 0) for it in ("ann", "ben"))
    for attempt in Attempt.objects.all():
        attempt.recording.save(f"attempts/{attempt.id}/recording.mp4", ContentFile(b"x"))
    recordings = [
        Attempt.objects.filter(actor=it.entry.participant.id).first() for it in (paid, withdrawn)
    ]
    working = Person(f"{round.link}?id=cem").queue().work()
    Participant.objects.update(answers={"Why?": "In my words"})
    round.assignments.update(complaint="In my words")
    at_backup = Round.objects.get()
    command("backup", file)
    working.work(1).work(1).answer()
    withdrawn.press("withdraw")
    Person(f"{round.link}?id=dee").press("leave")
    confirm(client, round)
    batch = round.batches.get().get_absolute_url()
    client.post(batch, {"paid": ""})
    download = f"{batch}hand"
    listed = client.get(download).content
    kept = journal.folder().rename(settings.HOME / "kept")
    lose_everything(settings)
    return SimpleNamespace(**locals())


@pytest.mark.storage
def test_the_journal_is_applied(since, client, file):  # noqa: F811
    told = command("restore", file, "--journal", since.kept)
    assert (told["people_from_journal"], told["withdrawals_from_journal"]) == (4, 1)
    pass_time(1801)
    round, (shown, erased) = Round.objects.get(), since.recordings
    assert (told["unsettled"], payments.unsettled(round)) == ([], set())
    assert client.get(since.download).content == since.listed
    assert sorted(round.participants.values_list("entry__panel_id", flat=True)) == ["ann", "cem"]
    assert [default_storage.exists(it.recording.name) for it in (shown, erased)] == [True, False]
    assert client.get(shown.get_absolute_url()).status_code == 200

    Person(since.round.link).press("leave")
    assert "of £0.15 is confirmed" in confirm(client, round).text
    numbers = [line.n for line in journal.read(journal.folder() / journal.name(round))[0]]
    assert numbers == list(range(1, Round.objects.get().journaled + 1))


def test_without_it_an_owner_says_what_happened(since, client, file):  # noqa: F811
    round, (shown, erased) = since.round, since.recordings
    assert command("restore", file)["unsettled"] == [round.get_absolute_url()]
    url, page = f"{round.get_absolute_url()}payments/", shown.get_absolute_url()
    assert "restored from a backup" in client.get(round.study.get_absolute_url()).text
    client.post(url, {"confirm": payments.fingerprint(payments.due(round))})
    assert not round.batches.exists()
    for name in ("", "recording.mp4", "events.jsonl", "replay.html", "beside/"):
        assert client.get(page + name).status_code == 403
    assert client.get("/review/").context["left"] == 0
    dashboard = round.get_absolute_url()
    for name in ("", "outcomes.csv", "participants.csv"):
        assert "In my words" not in client.get(dashboard + name, follow=True).text
    journal.catch_up()
    assert not replay(since.at_backup, journal.folder()).is_whole

    answer = {"settle": "", "paid": since.listed.decode(), "withdrawn": " BEN\r\n"}
    refused = client.post(url, answer).text
    assert "Nobody here has the code or id in" in refused and " BEN" in refused
    answer["paid"] = "\n".join(it for it in answer["paid"].splitlines() if ",dee," not in it)
    assert "It is settled" in client.post(url, answer, follow=True).text
    assert "settled already" in client.post(url, answer, follow=True).text
    pass_time(1801)
    assert payments.unsettled(round) == set()
    assert (Participant.objects.count(), Entry.objects.get(panel_id="ben").has_withdrawn) == (2, 1)
    assert [client.get(it.get_absolute_url()).status_code for it in (shown, erased)] == [200, 404]
    assert client.get("/review/").context["left"] == 1
    for name in ("", "outcomes.csv", "participants.csv"):
        assert "In my words" in client.get(dashboard + name).text


@pytest.mark.parametrize(
    ("change", "is_whole"),
    [
        (lambda lines: lines, True),
        (lambda lines: [*lines[:2], lines[0].replace('"n":1,', '"n":3,'), *lines[2:]], True),
        (lambda lines: lines[:1], False),  # a copy that is older than the backup
        (lambda lines: lines[:2] + lines[3:], False),
        (lambda lines: [*lines, lines[0][:50]], False),
        (lambda lines: [], False),
    ],
    ids=["as it is", "a rollback", "stale", "a gap", "cut short", "empty"],
)
def test_only_a_whole_journal_is_relied_on(launch, change, is_whole):
    round = launch()
    for _ in range(4):
        Person(round.link).press("leave")
    path = journal.folder() / journal.name(round)
    path.write_text("\n".join(change(path.read_text().splitlines())))
    round.journaled = 2
    assert replay(round, journal.folder()).is_whole == is_whole


def test_a_journal_that_cannot_be_written_holds_up_nobody_and_loses_nothing(
    launch, caplog, settings
):
    round = launch()
    person = Person(round.link).press("agree")
    away = journal.folder().rename(settings.HOME / "away")
    journal.folder().touch()
    assert person.press("withdraw").entry.base == 15
    assert "The journal cannot be written" in caplog.text
    journal.folder().unlink()
    away.rename(journal.folder())
    journal.catch_up()
    lines, _ = journal.read(journal.folder() / journal.name(round))
    assert [(it.n, it.entry.has_withdrawn) for it in lines] == [(1, False), (2, True)]


def test_who_was_at_work_is_paid_and_who_only_looked_in_may_come_again(
    transactional_db,
    launch,
    file,  # noqa: F811
    settings,
):
    round = launch()
    late = Person(f"{round.link}?id=late")
    pass_time(1801)
    reading = Person(f"{round.link}?id=reading")
    command("backup", file)
    Person(f"{round.link}?id=looked")
    pass_time(1801, present=[reading])
    for person in (late, reading, Person(f"{round.link}?id=new")):
        person.queue()
    lose_everything(settings)
    with pytest.raises(Refusal, match="not a folder with a journal"):
        command("restore", file, "--journal", settings.HOME)
    assert command("restore", file)["unsettled"] == []
    due = {it.entry.panel_id: it.amount for it in payments.due(Round.objects.get())}
    assert due == dict.fromkeys(["late", "reading", "new"], 200)
    assert "You are paid in full" in reading.look().response.text
    assert Person(f"{round.link}?id=looked").page == "consent"
