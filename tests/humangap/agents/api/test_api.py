"""The HTTP API, and what is built on it."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from gymnasium.utils.env_checker import check_env
from playwright.sync_api import expect

from humangap.agents.api import keys
from humangap.client import ApiError, Client, VoidAttempt
from humangap.gym import DesktopEnv
from sessions.lifecycle import transitions
from sessions.models import Attempt
from tests.humangap.agents.parsers.test_targets import MAGENTA, target_task
from tests.humangap.agents.support import centre_of, picture, solved_task

EXAMPLES = Path(__file__).parents[4] / "examples"
START = {"task": "total-expenses", "agent": {"name": "mine"}, "request_id": "first"}


@pytest.fixture
def secret(demo):
    return demo.humangap.json("keys", "create", "for tests")["key"]


@pytest.mark.desktop
@pytest.mark.slow
def test_the_examples_solve_their_task(demo, secret):
    environment = demo.humangap.environment | {"HUMANGAP_URL": demo.url, "HUMANGAP_KEY": secret}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"

    def run(name):
        command = [sys.executable, EXAMPLES / f"with_{name}.py"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    with ThreadPoolExecutor() as pool:
        for done in pool.map(run, ["client", "gymnasium", "mcp"]):
            assert "Score: 1" in done.stdout, done.stderr


@pytest.mark.desktop
def test_a_repeated_request_does_not_repeat_its_click(demo, secret, tmp_path):
    demo.humangap.json("tasks", "import", target_task(tmp_path, (800, 600), text=""))
    headers = {"Authorization": f"Bearer {secret}"}
    with httpx.Client(base_url=f"{demo.url}/api/v1", headers=headers, timeout=90) as http:
        started = http.post("/attempts", json=START | {"task": "note"}).json()
        path = f"/attempts/{started['id']}"
        x, y = centre_of(MAGENTA, picture(http.get(f"{path}/observation").json()["screenshot"]))
        step = {"number": 1, "actions": [{"kind": "click", "x": x, "y": y}]}
        with ThreadPoolExecutor() as pool:
            answers = [*pool.map(lambda _: http.post(f"{path}/steps", json=step), range(4))]
        assert len({answer.json()["observation"]["screenshot"] for answer in answers}) == 1
        for number in (1, 3):
            assert http.post(f"{path}/steps", json={"number": number}).status_code == 409
        wrong = http.post(f"{path}/steps", json={"number": 2, "code": "import os"}).json()
        ended = [http.post(f"{path}/end", json={"ending": it}).json() for it in ("done", "gave-up")]
        assert http.post(f"{path}/steps", json=step).status_code == 200
        assert http.post(f"{path}/steps", json={"number": 3}).status_code == 410
    assert "not run" in wrong["error"]
    assert [(it["ending"], it["score"], it["steps"]) for it in ended] == [("done", 1, 2)] * 2
    assert "hit" not in json.dumps(ended)


@pytest.mark.desktop
@pytest.mark.slow
def test_the_environment_passes_gymnasiums_checks(demo, secret, tmp_path):
    demo.humangap.json("tasks", "import", solved_task(tmp_path, id="solved"))
    with DesktopEnv("solved", url=demo.url, key=secret, max_steps=3) as env:
        check_env(env, skip_render_check=True)
        steps = [env.step("no python")[1:] for _ in range(3)]
    assert [step[:3] for step in steps] == [(0, False, False)] * 2 + [(1, False, True)]
    assert "syntax" in steps[0][3]["error"]


@pytest.mark.desktop
def test_a_key_from_the_page_works_until_it_is_revoked(demo, page, tmp_path):
    demo.humangap.json("tasks", "import", solved_task(tmp_path, id="solved"))
    page.goto("/keys/")
    page.get_by_label("What it is for").fill("<laptop>")
    page.get_by_role("button", name="Make a key").click()
    client = Client(demo.url, page.locator("#secret").inner_text().rpartition("=")[2])
    attempt = client.start("solved", "mine")
    page.goto(attempt.status.url)
    attempt.act(code="pyautogui.click(3, 300)")
    expect(page.locator("#steps")).to_contain_text("Click 3, 300")
    page.get_by_text("Stop…").click()
    page.get_by_role("button", name="Stop it").click()
    expect(page.locator("#result")).to_contain_text("Void")
    with pytest.raises(VoidAttempt, match="stopped by owner"):
        attempt.act(code="WAIT")
    page.goto("/keys/")
    row = page.get_by_role("row", name="<laptop>")
    row.get_by_text("Revoke…").click()
    row.get_by_role("button").click()
    expect(row).to_contain_text("Revoked")
    with pytest.raises(ApiError, match="revoked"):
        client.tasks()
    page.get_by_role("link", name="HTTP API").click()
    expect(page.get_by_text("/api/v1/attempts/{attempt_id}/steps")).to_be_visible()


@pytest.fixture
def caller(client, host):
    def caller(**rights):
        key, secret = keys.create("a key", None, may_run_code=rights.get("code", False))

        def call(method, path, body=""):
            data = body if isinstance(body, str) else json.dumps(body)
            headers = {"Authorization": f"Bearer {secret}"}
            return client.generic(method, f"/api/v1/{path}?wait=0", data, headers=headers)

        call.key, call.secret = key, secret
        return call

    return caller


@pytest.mark.storage
def test_a_key_reaches_only_its_own_attempts_and_no_page(caller, client):
    mine, other = caller(), caller()
    started = mine("POST", "attempts", START).json()
    assert (started["state"], started["instruction"]) == ("waiting", None)
    assert mine("POST", "attempts", START).json()["id"] == started["id"]
    assert mine("POST", "attempts", START | {"seed": 1}).status_code == 409
    assert other("POST", "attempts", START).json()["id"] != started["id"]
    path = f"attempts/{started['id']}"
    routes = [("GET", ""), ("GET", "/observation"), ("POST", "/steps"), ("POST", "/end")]
    for method, rest in routes:
        body = {"number": 1} if rest == "/steps" else {}
        assert other(method, path + rest, body).status_code == 404
        assert client.generic(method, f"/api/v1/{path}{rest}").status_code == 401
    for address in (f"/{path}/", "/tasks/libreoffice_calc/total-expenses/"):
        headers = {"Authorization": f"Bearer {mine.secret}"}
        assert client.get(address, headers=headers).url.startswith("/sign-in/")
    assert mine.secret not in str(vars(mine.key))
    keys.revoke(mine.key)
    assert mine("GET", path).status_code == 401
    assert Attempt.objects.get(id=started["id"]).ending == "void"


@pytest.mark.storage
def test_a_fault_does_not_quote_the_evaluator(caller):
    call = caller()
    started = call("POST", "attempts", START).json()
    transitions.void(Attempt.objects.get(), "`grep the-answer` is faulty")
    status = call("GET", f"attempts/{started['id']}")
    assert (status.json()["ending"], status.json()["score"]) == ("void", None)
    assert "the-answer" not in status.text


@pytest.mark.storage
@pytest.mark.parametrize(
    ("body", "status", "remedy"),
    [
        (START | {"task": "total-expense"}, 404, "Did you mean 'total-expenses'"),
        (START | {"task": "scoring/suite/os/file-invoice"}, 404, "no task"),
        (START | {"task": "a\0"}, 404, "no task"),
        (START | {"agent": {"name": "a b"}}, 422, "agent.name"),
        (START | {"agent": {"name": "a", "allow_code": True}}, 403, "may not run code"),
        (START | {"sead": 1}, 422, "Did you mean 'seed'"),
        ("[" * 100_000, 400, "parse"),
    ],
    ids=range(7),
)
def test_a_faulty_start_is_refused_with_its_remedy(caller, body, status, remedy):
    response = caller()("POST", "attempts", body)
    assert (response.status_code, remedy in response.json()["detail"]) == (status, True)
    assert not Attempt.objects.exists()
