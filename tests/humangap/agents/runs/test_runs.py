import signal
import threading
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from playwright.sync_api import expect

from humangap.agents import definition, registry
from humangap.agents.models import Run, RunState, SavedAgent
from humangap.agents.runs import progress, scheduler
from humangap.common.errors import Refusal
from sessions.lifecycle import transitions
from sessions.models import Attempt
from tests.humangap import fake_chat
from tests.humangap.agents.support import agent_file, settings, solved_task
from tests.humangap.end_to_end.test_demo import await_desktop, end
from tests.humangap.studies.crowd import finish
from tests.support import bundled, wait_for

URL = "http://127.0.0.1:1/v1"
TASKS = ["file-invoice", "total-expenses"]


def model(**changes):
    return definition.from_data(settings(URL, **changes))


@pytest.fixture
def run(host):
    asked = scheduler.RunRequest(
        [model(name="a"), model(name="b")], [*map(bundled, TASKS)], repeats=2
    )
    return scheduler.create(scheduler.plan(asked))


def work_off(run, most=None):
    """As workers would. Returns the attempts that it scored."""
    scored = []
    while len(scored) != most:
        scheduler.advance(run.id)
        if not (attempt := run.attempts.unfinished().order_by("created").first()):
            break
        finish(attempt, 1)
        scored.append((attempt.actor, attempt.version.task_id))
    run.refresh_from_db()
    return scored


@pytest.mark.storage
def test_a_cancelled_run_is_balanced_and_resumes_without_repeating(run):
    everything = sorted((name, task) for name in "ab" for task in TASKS)
    assert sorted(work_off(run, 4)) == everything
    scheduler.halt(run.id, RunState.CANCELLED, "No longer.")
    assert (work_off(run), run.state, progress.done(run)) == ([], "cancelled", 4)
    scheduler.resume(run.id)
    assert sorted(work_off(run)) == everything
    assert (run.state, progress.done(run)) == ("finished", 8)
    scheduler.resume(run.id)
    assert work_off(run) == []


@pytest.mark.storage
def test_a_stopped_attempt_is_made_up_for_only_on_request(run):
    scheduler.advance(run.id)
    transitions.stop(run.attempts.earliest("created"), "It looked wrong.")
    assert (len(work_off(run)), [row.void for row in progress.rows(run)]) == (7, [1, 0])
    scheduler.resume(run.id)
    assert (len(work_off(run)), [row.scored for row in progress.rows(run)]) == (1, [4, 4])


@pytest.mark.storage
def test_a_run_whose_command_was_killed_spends_nothing_more(run):
    Run.objects.update(attended_until=timezone.now() - timedelta(seconds=1))
    scheduler.advance_unattended()
    assert (Run.objects.get().state, Attempt.objects.count()) == ("paused", 0)


@pytest.mark.storage
def test_a_replacement_that_begins_after_a_cancel_asks_no_model(run):
    scheduler.advance(run.id)
    run.attempts.filter(id=run.attempts.first().id).update(
        host="local", state="ended", ending="done"
    )
    scheduler.halt(run.id, RunState.CANCELLED, "No longer.")
    transitions.void(run.attempts.get(state="ended"), "Collecting failed.")
    scheduler.interrupt_unless_running(replacement := run.attempts.get(state="queued"))
    assert replacement.void_kind == "interrupted"


@pytest.mark.storage
@pytest.mark.parametrize("scored", [0, None])
def test_other_settings_make_another_agent(run, scored):
    work_off(run, scored)
    agents = [model(name="a"), model(name="a", max_steps=3), model(name="a", allow_code=True)]
    assert [registry.spec_for(it).actor for it in agents] == ["a", "a (2)", "a (with code)"]


@pytest.mark.parametrize("name", ["People", "people", "humans", "idle"])
def test_an_agent_cannot_take_the_name_of_people_or_of_a_control(host, name):
    with pytest.raises(Refusal, match="Choose another"):
        registry.save(model(name=name))
    with pytest.raises(Refusal, match="Choose another"):
        registry.start(model(name=name), bundled(TASKS[0]), 0, None)


def test_advancing_a_run_does_not_read_its_plan_anew(run, monkeypatch):
    work_off(run, 6)
    monkeypatch.setattr("humangap.agents.models.digest", None)
    monkeypatch.setattr("humangap.agents.models.RunPlan", None)
    assert len(work_off(run)) == 2


def test_a_budget_needs_prices(host):
    with pytest.raises(Refusal, match="has no prices"):
        scheduler.plan(scheduler.RunRequest([model()], [bundled(TASKS[0])], budget=1))


def test_only_a_superuser_adds_models_and_nobody_adds_code(
    run, client, admin_client, django_user_model
):
    client.force_login(django_user_model.objects.create_user("guest"))
    for address in ("/agents/", "/agents/new/prompted/", "/runs/new/"):
        assert client.post(address, settings(URL)).status_code == 403
    assert client.post(run.get_absolute_url(), {"cancel": ""}).status_code == 404
    python = 'name = "x"\nharness = "python"\nobject = "os:system"\n'
    study = 'title = "T"\ncontact = "c"\ntasks = ["os"]\nagents = ["x"]\n[[models]]\n'
    for browser, address, text, refusal in (
        (admin_client, "/agents/", python, "agents add"),
        (admin_client, "/studies/new/", study + python, "agents add"),
        (client, "/studies/new/", study + 'name = "x"\nmodel = "m"', "Only a superuser"),
    ):
        file = SimpleUploadedFile("a.toml", text.encode())
        assert refusal in browser.post(address, {"file": file}, follow=True).text
    assert not SavedAgent.objects.exists()


@pytest.mark.desktop
def test_a_spent_budget_pauses_the_run_and_scores_nothing(humangap, tmp_path):
    humangap.environment |= {"TEST_KEY": fake_chat.KEY, "HUMANGAP_DESKTOPS": "2"}
    with fake_chat.serving(lambda body: "DONE" if body["messages"][2:] else "oops") as server:
        file = agent_file(tmp_path, server.url, input_price=1000)  # a dollar a turn
        arguments = ["run", solved_task(tmp_path), "--agent", file, "--repeats", 3, "--budget", 3]
        paused = humangap.json(*arguments, status=1)
        assert (paused["run"]["state"], paused["run"]["spent"]) == ("paused", 3)
        assert [it["score"] for it in paused["attempts"]] == [1, None]
        assert "budget above that" in humangap.refusal("runs", "resume", paused["run"]["id"])
        resumed = humangap.json("runs", "resume", paused["run"]["id"][:8], "--budget", 7)
    assert [it["score"] for it in resumed["attempts"]] == [1, None, 1, 1]
    assert (resumed["run"]["state"], len(server.requests)) == ("finished", 7)


@pytest.mark.desktop
@pytest.mark.slow
def test_ctrl_c_pauses_a_run(demo, tmp_path):
    may_answer = threading.Event()
    with fake_chat.serving(lambda _: may_answer.wait() and "DONE") as server:
        file = agent_file(tmp_path, server.url, name="interrupted")
        process = demo.humangap.spawn("run", solved_task(tmp_path), "--agent", file)
        wait_for(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        command = process.communicate()[1].partition("To go on: humangap ")[2].split()[:3]
        may_answer.set()
        assert [it["score"] for it in demo.humangap.json(*command)["attempts"]] == [None, 1]


@pytest.mark.desktop
@pytest.mark.slow
def test_a_person_starts_and_is_scored_while_a_run_fills_every_other_place(demo, page, tmp_path):
    demo.humangap.json("tasks", "import", solved_task(tmp_path))
    may_answer = threading.Event()
    with fake_chat.serving(lambda _: may_answer.wait() and "DONE") as server:
        page.get_by_role("link", name="Agents").click()
        page.get_by_role("link", name="Models").click()
        page.get_by_role("link", name="Any chat or vision model").click()
        for name, value in settings(server.url, name="busy").items():
            page.locator(f"[name={name}]").fill(value)
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Run", exact=True).click()
        page.get_by_label("Search tasks").fill("write hello")
        page.get_by_label("Write hello.").check()
        page.get_by_label("Repeats").fill("5")
        page.get_by_role("button", name="Start the run").click()
        wait_for(lambda: len(server.requests) == 3)  # of this host's four desktops
        run_page = page.url
        page.goto("/tasks/os/note/")
        page.get_by_role("button", name="Try it yourself").click()
        await_desktop(page)
        end(page, "Done").to_contain_text("Score 1")
        assert len(server.requests) == 3
        page.goto(run_page)
        page.get_by_text("Cancel…").click()
        page.get_by_role("button", name="Stop now").click()
        may_answer.set()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#agents")).to_contain_text("5 of 5")
