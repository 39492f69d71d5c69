import json
from html import unescape
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from humangap.common.errors import Refusal
from humangap.studies.models import Study
from scoring.io import tables
from sessions import search
from sessions.lifecycle import erasure, transitions
from sessions.models import Attempt, Kind, Label, Member, Score, Team, Words
from sessions.views import agreement, attempt_list
from tests.support import bundled

pytestmark = pytest.mark.storage


@pytest.fixture
def store(start):
    def store(*replies, score=0, instruction="Write hello.", **changes):
        attempt = start(Kind.AGENT, instruction=instruction)
        usage = {"input_tokens": 0, "output_tokens": 0, "cost": 0, "model_seconds": 0}
        for number, reply in enumerate(replies, 1):
            attempt.turns.create(number=number, prompt=[], reply=reply, **usage)
        result = {"state": "finished", "ending": "done", "steps": 5}
        if score is not None:
            result["score"] = Score.objects.create(attempt=attempt, value=score, checks=[])
        Attempt.objects.filter(id=attempt.id).update(**result | changes)
        return attempt

    return store


@pytest.fixture
def found(client):
    return lambda **asked: list(client.get("/attempts/", asked).context["attempts"])[::-1]


def label(attempt, name, cause, step=None, maker="person", **more):
    Label.objects.create(attempt=attempt, maker=maker, made_by=name, cause=cause, step=step, **more)


def study(title, *members):
    team = Team.objects.create()
    for user in members:
        Member.objects.create(team=team, user=user, is_owner=True)
    Study.objects.create(team=team, draft={"title": title})
    return team


def test_filters_by_score_actor_and_task(store, found):
    zero, half, whole = store(score=0), store(score=0.5, actor="other"), store(score=1)
    void = store(score=None, ending="void")
    assert found(score="failed") == [zero, half]
    for name, attempt in {"zero": zero, "partial": half, "solved": whole, "none": void}.items():
        assert found(score=name) == [attempt]
    assert found(actor="other", category="os", task="note", kind="agent") == [half]
    assert found(ending="void") == [void]
    assert found(score="?") == found(category="?") == found(label="?") == found(differ="id") == []


def test_only_visible_studies_are_offered_and_searched(store, found, client, researcher):
    ours, theirs = study("<b>Ours</b>", researcher), study("Theirs")
    mine, _, loose = store(team=ours), store(team=theirs), store()
    page = client.get("/attempts/").text
    assert "&lt;b&gt;Ours" in page and "Theirs" not in page
    assert (found(study=ours.id), found(study=theirs.id)) == ([mine], [])
    assert found(q="hello") == [mine, loose]


def test_labels_are_filtered_and_shown_as_text(store, found, client):
    planned, both, bare = store(), store(), store()
    label(planned, "ada", "planning", 2, note='"><script>')
    label(both, "ada", "grounding")
    label(both, "<i>judge", "planning", maker="model")
    assert found(label="planning") == found(label="any") == [planned, both]
    assert found(label="none") == [bare]
    assert found(cause="planning", reviewer="person:ada") == [planned]
    assert found(reviewer="model:<i>judge") == [both]
    page = client.get("/attempts/?label=any&page=1").text
    assert "Planning, step 2" in page and "&lt;i&gt;judge (model-made)" in page
    assert "<script>" not in page and 'href="/review/?label=any"' in page


def test_search_needs_every_word_in_the_instruction_or_any_turn(store, found):
    one = store("I open the Café's invoices.", "Now save_as.", instruction="Pay the plumber.")
    other = store("打开文件 catalog", "The end")
    for query in ("PLUMBER", "cafe", "invoice save plumb", "save_as"):
        assert found(q=query) == [one]
    assert found(q="文件") == [other]
    assert found(q="the") == found(q="  ") == [one, other]
    assert found(q="plumber hello") == found(q="cat") == []


def test_search_reads_the_instruction_of_the_seed(make_task, researcher, found):
    extras = {"parameters": {"pet": "{{ choice(['heron', 'otter']) }}"}}
    task = make_task(instruction="Draw the {{ pet }}.", humangap=extras)
    terms = transitions.Terms(Kind.AGENT, "model", researcher, is_replaceable=True)
    attempts = [transitions.start(task, seed, terms) for seed in range(8)]
    otters = [it for it in attempts if "otter" in it.instance.file.instruction]
    assert found(q="otter") == otters and 0 < len(otters) < 8
    assert found(q="pet") == []


@pytest.mark.parametrize(
    "query", ['"hello', "hello*", "hello OR", "NOT hello", "text:hello", "!hello & '", "(hello\\"]
)
def test_search_text_is_never_syntax(store, found, query):
    both = store("or not text")
    store("or not text", instruction="Nothing.")
    assert found(q=query) == [both]


@pytest.mark.parametrize("query", ["%", "hello " * 40, " ".join("abcdefghijklm")])
def test_a_search_that_cannot_be_made_says_why(store, client, query):
    store()
    page = client.get("/attempts/", {"q": query})
    assert "A search " in page.text and not page.context["attempts"]


def test_endless_replies_are_stored_up_to_a_limit(store, found):
    attempt = store(" ".join(f"ж{number}" for number in range(60_000)), "x" * 5000)
    assert found(q="ж7 hello") == [attempt]
    assert len(Words.objects.get().text.encode()) <= search.MAX_STORED_BYTES


def test_erasing_leaves_no_words(store, found):
    secret, kept = store("zanzibar", "quixotic"), store("ordinary")
    erasure.erase(Attempt.objects.filter(id=secret.id))
    assert found(q="zanzibar") == []
    erasure.delete_erased()
    assert Words.objects.get().text == "researcher write hello note ordinary"
    assert found(q="ordinary") == [kept]
    if connection.vendor == "sqlite":
        blocks = connection.cursor().execute("SELECT block FROM attempts_search_data").fetchall()
        index = b"".join(block for (block,) in blocks)
        assert b"rdinary" in index and b"anzibar" not in index


def test_the_migration_makes_earlier_attempts_searchable(store, found):
    attempt = store("zanzibar")
    Words.objects.all().delete()
    assert found(q="zanzibar") == []
    from_disk = MigrationLoader(None).disk_migrations
    (name,) = (name for app, name in from_disk if app == "attempts" and name.endswith("_search"))
    import_module(f"sessions.migrations.{name}").add_earlier_attempts(apps, None)
    assert found(q="zanzibar hello") == [attempt]


@pytest.mark.parametrize("address", ["/attempts/?q=hello", "/review/agreement/"])
def test_more_rows_need_no_more_queries(store, client, researcher, address):
    counts = []
    for _ in range(3):
        attempt = store(team=study("One more", researcher))
        label(attempt, "ada", "planning")
        label(attempt, "ben", "knowledge")
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_pages_hold_each_attempt_once(store, found, monkeypatch):
    monkeypatch.setattr(attempt_list, "PAGE_SIZE", 2)
    attempts = [store(created="2026-01-01T00:00Z") for _ in range(5)]
    seen = [it for page in (1, 2, 99) for it in found(page=page)]
    assert sorted(seen, key=str) == sorted(attempts, key=str)


def test_kappa():
    ones, others = "y" * 25 + "n" * 25, "y" * 20 + "n" * 5 + "y" * 10 + "n" * 15
    assert agreement.kappa(ones, others) == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert (agreement.kappa("ab", "ba"), agreement.kappa("aa", "bb")) == (-1, 0)
    assert agreement.kappa("aa", "aa") is agreement.kappa("", "") is None


def test_agreement_of_two_reviewers(store, client, found):
    same, near, apart, alone = store(), store(), store(actor="other"), store()
    hidden = store(team=study("Theirs"))
    for attempt, ours, theirs in [
        (same, ("planning", 2), ("planning", 2)),
        (near, ("grounding", 2), ("grounding", 3)),
        (apart, ("planning", 1), ("grounding", None)),
        (hidden, ("planning", 1), ("knowledge", 5)),
    ]:
        label(attempt, "ada", *ours)
        label(attempt, "ada", *theirs, maker="model")
    label(alone, "ada", "knowledge")
    page = client.get("/review/agreement/")
    ((pair, rows),) = page.context["pairs"]
    assert (pair.shared, pair.same_cause, pair.kappa) == (3, 2, pytest.approx(0.4))
    assert (pair.with_steps, pair.same_step, pair.near_step) == (2, 1, 2)
    assert {attempt for attempt, _ in rows} == {near, apart}
    assert [(str(who), total) for who, total, _ in page.context["reviewers"]] == [
        ("ada", 4),
        ("ada (model-made)", 3),
    ]
    assert "?reviewer=person%3Aada&reviewer=model%3Aada&differ=cause" in unescape(page.text)
    assert found(reviewer=pair.keys) == [same, near, apart]
    assert found(reviewer=pair.keys, differ="cause") == [apart]
    assert found(reviewer=pair.keys, differ="step") == [near]
    assert "No attempt has a step from both" in client.get("/review/agreement/?actor=other").text
    alike = client.get("/review/agreement/?label=planning&actor=researcher")
    assert "one and the same cause" in alike.text


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("humangap.management.base.migrate", lambda: None)

    def command(action, content=None, *more):
        if content is not None:
            (tmp_path / "labels.csv").write_text(content)
        call_command("labels", action, str(tmp_path / "labels.csv"), "--json", *more)
        return json.loads(capsys.readouterr().out)["labels"]

    return command


def test_a_models_labels_go_in_and_out(store, command, tmp_path):
    one, other = store(), store()
    text = f"Attempt;Cause;Step;Note\n{one};Gave up early;3.0;=1+1\n{other};planning;;\n"
    assert command("import", text, "--model", "judge") == command("export") == 2
    assert "'=1+1" in (tmp_path / "labels.csv").read_text()
    assert command("import", None, "--model", "judge") == 2
    label(other, "judge", "grounding")
    command("import", f"```csv\nattempt,cause\n{other},knowledge\n```", "--model", "judge")
    command("export")
    rows = tables.read((tmp_path / "labels.csv").read_bytes(), "", required=["attempt"])
    assert [[row.cells[it] for it in ("maker", "cause", "step", "note")] for row in rows] == [
        ["model", "gave-up-early", "3", "=1+1"],
        ["model", "knowledge", "", ""],
        ["person", "grounding", "", ""],
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{other},luck", "not a cause"),
        ("{other},planning,0", "not a step"),
        ("{other},planning,6", "past the attempt's 5"),
        ("{other},planning,1,person", "not the model"),
        ("{one},planning", "same attempt"),
        ("{running},planning", "no finished attempt"),
        ("abc,planning", "not an attempt's id"),
    ],
)
def test_one_bad_row_stores_nothing(store, command, row, cause):
    ids = {"one": store(), "other": store(), "running": store(state="running")}
    text = f"attempt,cause,step,maker\n{{one}},planning\n{row}\n".format(**ids)
    with pytest.raises(Refusal, match=f"row 3: .*{cause}"):
        command("import", text, "--model", "judge")
    assert not Label.objects.exists()


def test_pairs_are_within_the_chosen_study(store, found, researcher):
    team = study("Ours", researcher)
    person, _ = store(kind="human", team=team), store(actor="model")
    assert found(paired_with="model", kind="human") == [person]
    assert found(paired_with="model", kind="human", study=team.id) == []


def test_search_finds_a_title_and_an_agents_name_also_of_earlier_attempts(start, found):
    titled = start(Kind.AGENT, humangap={"title": "Greet the plumber"})
    start(Kind.AGENT)
    Attempt.objects.filter(id=titled.id).update(actor="qwen3-vl")
    assert found(q="plumber researcher") == [titled]
    module = import_module("sessions.migrations.0023_search_names")
    module.upgrade(apps, SimpleNamespace(connection=connection))
    assert found(q="qwen3-vl greet hello") == [titled]


def test_filters_offer_no_category_of_another_teams_attempts(start, researcher, client):
    start()
    terms = transitions.Terms(Kind.AGENT, "model", team=study("Theirs"))
    transitions.start(bundled("total-expenses"), 0, terms)
    for address in ("/attempts/", "/review/agreement/", "/live/"):
        page = client.get(address).text
        assert 'value="os"' in page and "libreoffice_calc" not in page


def test_the_queue_leaves_out_previews_and_a_studys_practice(store, client, researcher):
    store(purpose="preview"), store(purpose="practice", team=study("Ours", researcher)), store()
    assert client.get("/review/").context["left"] == 1
    assert client.get("/review/?purpose=preview").context["left"] == 1


def test_a_person_who_solved_it_is_offered_without_a_recording_too(store, client):
    failed, began = store(), timezone.now()
    solver = store(kind="human", score=0.9999, event_log="log", began=began)
    assert client.get(failed.get_absolute_url()).context["solver"] == solver
