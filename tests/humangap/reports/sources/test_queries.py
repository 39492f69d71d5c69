"""Reports on the database, and their pages."""

import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from humangap.reports.output import rendering
from humangap.reports.report import Method
from humangap.reports.sources import queries
from humangap.reports.text import conclusions as sentences
from humangap.studies import rounds
from scoring.analysis import outcomes
from sessions.lifecycle import leases, transitions
from sessions.models import Attempt, Kind, Purpose, State, Void
from tests.humangap.reports.sections.test_views import run
from tests.humangap.studies.conftest import launch, owner  # noqa: F401
from tests.humangap.studies.crowd import Person, definition

pytestmark = pytest.mark.storage
MODEL = {
    "harness": "prompted",
    "name": "m",
    "model": "big",
    "base_url": "http://127.0.0.1:1",
    "mode": "marks",
}


def finish(task, kind, actor, value, conditions="same", **terms):
    attempt = transitions.start(task, 0, transitions.Terms(kind, actor, **terms))
    score = None if value is None else attempt.scores.create(value=value, checks=[])
    ending = "done" if score else "void"
    leases.move(attempt, State.FINISHED, score=score, ending=ending, conditions=conditions)
    return attempt


def everything():
    return queries.report(Attempt.objects.all(), None, Method())


def test_only_real_scored_attempts_count(host, make_task):
    task = make_task()
    finish(task, Kind.HUMAN, "one", 1)
    finish(task, Kind.HUMAN, "two", None)
    finish(task, Kind.HUMAN, "three", 0, purpose=Purpose.PREVIEW)
    finish(task, Kind.HUMAN, "four", 0, conditions="other")
    finish(task, Kind.AGENT, "script:<b>", 0.25)
    finish(task, Kind.CONTROL, "idle", 1, purpose=Purpose.CHECK)

    found = rendering.as_json(everything())
    assert [
        (gap["agent"], gap["category"], gap["people"], gap["gap"]) for gap in found["gaps"]
    ] == [
        ("script:<b>", "os", 1, 0.75),
        ("script:<b>", "overall", 1, 0.75),
    ]
    assert {rate["actor"] for rate in found["rates"]} == {"humans", "script:<b>"}
    assert (found["voids"], found["unpaired"]) == ({"human": 1, "agent": 0}, 1)
    assert [task["finding"] for task in found["health"]] == ["doing nothing scores"]


def test_voids_are_told_apart_by_their_kind(host, make_task):
    task = make_task()
    kinds = [(Kind.HUMAN, Void.STOPPED)] * 2 + [(Kind.HUMAN, Void.LOST), (Kind.AGENT, Void.FAULT)]
    for kind, void_kind in [*kinds, (Kind.AGENT, Void.INTERRUPTED)]:
        Attempt.objects.filter(id=finish(task, kind, "x", None).id).update(void_kind=void_kind)
    assert (
        "were 3 by people (2 stopped on purpose, 1 through a lost connection) and 2 by agents "
        "(1 through a paused run or a server's outage, 1 through a technical fault)."
    ) in sentences.methods(everything())
    assert rendering.as_json(everything())["health"] == []  # one fault is not "often void"
    assert set(outcomes.VOID_KINDS) == {*Void.values}


def test_a_stored_briefing_that_differs_is_named(host, make_task):
    task = make_task()
    finish(task, Kind.HUMAN, "p", 1)
    untold = Attempt.objects.filter(id=finish(task, Kind.AGENT, "a", 0).id)
    untold.update(briefing="", conditions="other")
    assert "had different briefings" in sentences.conclusions(everything())[-1]


def test_a_models_settings_cost_and_first_score_are_outcomes(host, make_task):
    task = make_task(humangap={"tags": ["many-steps", "finding"]})
    finish(task, Kind.HUMAN, "m", 1)
    attempt = finish(task, Kind.AGENT, "m", 0, driver={"model": MODEL})
    for number in (1, 2):
        usage = {"input_tokens": 1, "output_tokens": 1, "cost": 0.25, "model_seconds": 2}
        attempt.turns.create(number=number, prompt=[], **usage)
    Attempt.objects.filter(id=attempt.id).update(score=attempt.scores.create(value=1, checks=[]))
    report = everything()
    names = "model", "mode", "max_steps", "cost", "model_seconds", "first_score", "score", "tags"
    assert report.source.select(names).rows() == [
        (None, None, None, None, None, 1, 1, "many-steps finding"),
        ("big", "marks", 100, 0.5, 4, 0, 1, "many-steps finding"),
    ]
    assert report.source["attempt"][1] == str(attempt.id)
    regrades = rendering.as_json(report)["regrades"]
    assert [(row["scores"], row["gap"]) for row in regrades] == [("Before", 1), ("After", 0)]


def test_a_study_is_reported_by_its_first_plan_with_its_flow(launch, client, tmp_path):  # noqa: F811
    round = launch(analysis={"margin": "0.2", "primary": ["os"]})
    Person(round.link).go_through(1, 0)
    Person(round.link).press("leave")
    Person(launch(Purpose.PILOT).link).go_through(1, 1)
    rounds.change(round.study, definition(analysis={"margin": "0.9", "primary": ["os"]}))

    found = run("--study", round.study_id)
    assert "exploratory" not in found["methods"]
    assert "exploratory" in run("--study", round.study_id, "--threshold", 0.5)["conclusions"][-1]
    assert [row["people"] for row in found["flow"]] == [2, 1, 1, 1, 1, 1, 1]
    assert found["flow"][0]["left_before_the_next"] == "Did not consent: 1"
    assert found["departures"][0]["departure"] == "Version 2: analysis.margin went from 0.2 to 0.9."
    assert ("within 20 points" in found["methods"], "Primary: os." in found["methods"]) == (
        True,
        True,
    )
    assert {row["answer"] for row in found["participants"]} == {"Rarer answers"}
    assert found["rates"][-1]["attempts"] == 2

    packed = client.get(f"/gap/bundle.zip?study={round.study_id}").content
    zipfile.ZipFile(io.BytesIO(packed)).extractall(tmp_path)
    assert {"plan-1.json", "plan-2.json"} < {file.name for file in tmp_path.iterdir()}
    assert run(tmp_path / "outcomes.csv")["rates"] == found["rates"]
    assert 'name="people" value="12"' in client.get(f"/gap/planner/?study={round.study_id}").text


def test_withdrawals_are_the_same_for_reviewers_and_on_the_dashboard(launch, client):  # noqa: F811
    round = launch()
    finished, stopped, at_work = (Person(round.link) for _ in range(3))
    finished.go_through(1, 0)
    stopped.queue().work().press("leave")
    at_work.queue()
    for person in (finished, stopped, at_work):
        person.press("withdraw")
    flow = run("--study", round.study_id)["flow"]
    assert [row["left_before_the_next"] for row in flow] == ["Withdrew: 3"] + [""] * 6
    ways = client.get(round.get_absolute_url()).text.partition("Did not finish")[2]
    assert re.findall(r'class="tag">(.*?)<', ways.partition("</p>")[0]) == ["Withdrew: 3"]


def test_another_teams_study_is_not_found(launch, admin_client):  # noqa: F811
    study = launch().study_id
    for page in ("", "planner/", "bundle.zip", "report.html"):
        assert admin_client.get(f"/gap/{page}?study={study}").status_code == 404


def test_with_no_attempts_the_page_says_what_to_do_and_the_sample_stores_nothing(admin_client):
    assert "There is no gap yet" in admin_client.get("/gap/").text
    assert "people lead simulated-b" in admin_client.get("/gap/?sample=1").text
    assert not Attempt.objects.exists()
    assert admin_client.get("/gap/?threshold=72").status_code == 400


def test_the_planner_says_what_helps_most(admin_client):
    def advice(**design):
        page = admin_client.get("/gap/planner/", design).text
        if said := re.search(r"More (\w+) help most", page):
            doubled = re.findall(r"Twice the (?:agent\S+ )?(\w+)</td>(.*?)</tr>", page)
            widths = {what: float(re.findall(r">([\d.,]+)<", row)[4]) for what, row in doubled}
            assert (len(widths), widths[said[1]]) == (3, min(widths.values()))
        return page

    assert "More tasks help most" in advice(tasks=10, people=100)
    assert "More people help most" in advice(tasks=40, people=4, tasks_per_person=30)
    assert "More runs help most" in advice(
        tasks=100, people=100, tasks_per_person=1, agent_runs=1, human_rate=99
    )
    assert "This gives no interval" in advice(tasks=1)
    assert "too small to find any gap" in advice(tasks=2, people=3, tasks_per_person=1)
    assert "greater than or equal to 1" in advice(tasks=0)


def test_only_a_superuser_imports_references(admin_client, client, django_user_model):
    def upload(who, rate):
        text = f"system,category,success_percent,source\n<b>Ours,overall,{rate},Our paper\n"
        file = SimpleUploadedFile("ours.csv", text.encode())
        return who.post("/gap/references/change", {"figures": file}, follow=True)

    client.force_login(django_user_model.objects.create_user("other"))
    assert upload(client, 55).status_code == 403
    upload(admin_client, 55.5)
    page = upload(admin_client, 66.6).text
    assert ("55.5%" in page, "66.6%" in page, "<b>Ours" in page) == (False, True, False)
    admin_client.post("/gap/references/change", {"remove": "ours.csv"})
    assert "66.6%" not in client.get("/gap/references/").text
