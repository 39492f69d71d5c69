"""The prompted baseline, through OpenAI's SDK, against a local server and on real desktops."""

import base64
import re

import pytest
from playwright.sync_api import expect

from humangap.agents import loop
from humangap.agents.calibration import Drawing
from humangap.agents.definition import from_data
from humangap.agents.harnesses import provider
from tests.humangap import fake_chat
from tests.humangap.agents import support
from tests.humangap.agents.support import agent_file
from tests.support import definition, write_task

SOLVE = "pyautogui.write('=SUM(B2:B6)\\n')\npyautogui.hotkey('ctrl', 's')"


def last_seen(body):
    content = body["messages"][-1]["content"]
    if isinstance(content, str):
        return content, None
    return content[1]["text"], base64.b64decode(content[0]["image_url"]["url"].split(",")[1])


def cell_b7(mode, text):
    if mode == "marks":
        return "tag_" + re.search(r"^(\d+)\ttable-cell\tB7\t", text, re.M)[1]
    if mode == "screenshot":
        return "211, 416"  # in thousandths of 1280x800
    x, y, width, height = map(
        int, re.search(r"\tB7\t.*\((\d+), (\d+)\)\t\((\d+), (\d+)\)", text).groups()
    )
    return f"{x + width // 2}, {y + height // 2}"


@pytest.mark.desktop
@pytest.mark.parametrize(
    ("mode", "settings"),
    [
        ("screenshot", {"coordinates": "thousandths"}),
        pytest.param("tree", {"sees_pictures": False}, marks=pytest.mark.slow),
        pytest.param("both", {}, marks=pytest.mark.slow),
        ("marks", {"max_picture_side": 640}),
    ],
)
def test_a_model_solves_a_task_in_each_mode_and_its_turns_are_kept(
    demo, page, tmp_path, mode, settings
):
    def answer(body):
        if len(body["messages"]) > 2:
            return "<b>Saved.</b> ```DONE```"
        return f"```python\npyautogui.click({cell_b7(mode, last_seen(body)[0])})\n{SOLVE}\n```"

    with fake_chat.serving(answer) as server:
        file = agent_file(
            tmp_path, server.url, mode=mode, input_price=2, output_price=10, **settings
        )
        (attempt,) = demo.humangap.json("run", "total-expenses", "--agent", file)["attempts"]
    assert (attempt["ending"], attempt["score"], attempt["steps"]) == ("done", 1, 2)
    assert attempt["usage"]["cost"] == pytest.approx(0.0042)
    text, picture = last_seen(server.requests[0])
    assert ("table-cell" in text, picture is not None) == (mode != "screenshot", mode != "tree")
    page.goto(f"/attempts/{attempt['id']}/")
    expect(page.locator(".steps li").last).to_contain_text("<b>Saved.</b>")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".detail")).to_contain_text(text.splitlines()[-3 if mode == "tree" else -1])
    shown = [it.get_attribute("src") for it in page.locator(".detail img").all()]
    assert [page.request.get(it).body() for it in shown] == [picture] * (mode != "tree")


@pytest.mark.desktop
@pytest.mark.parametrize(
    ("replies", "ending", "steps"),
    [
        (["No code.", "No code.", "```DONE```"], "limit", 2),
        ([{"content": None, "refusal": "I will not."}], "gave-up", 0),
        # Waiting for these takes 7 s, of a limit of 6.
        ([(429, "Slow down"), (503, "Away"), (500, "Oops"), "```FAIL```"], "impossible", 1),
    ],
)
def test_only_the_models_own_word_is_impossible(demo, tmp_path, replies, ending, steps):
    extras = {"screen": [800, 600], "time_limit": 6}
    task = write_task(tmp_path, definition(evaluator={"func": "infeasible"}, humangap=extras))
    coming = iter(replies)
    with fake_chat.serving(lambda _: next(coming)) as server:
        file = agent_file(tmp_path, server.url, max_steps=2)
        (attempt,) = demo.humangap.json("run", task, "--agent", file)["attempts"]
    assert (attempt["ending"], attempt["score"], attempt["steps"]) == (
        ending,
        ending == "impossible",
        steps,
    )
    assert ("no code block" in last_seen(server.requests[-1])[0]) == (steps == 2)


@pytest.mark.desktop
def test_a_wrong_key_stops_the_run_and_is_not_repeated(demo, tmp_path):
    task = write_task(tmp_path, definition())
    with fake_chat.serving(None) as server:
        file = agent_file(tmp_path, server.url, key_variable="WRONG_KEY")
        said = demo.humangap.refusal("run", task, "--agent", file, "--repeats", 20)
    assert ("Check the key" in said, "a wrong secret" in said) == (True, False)
    assert len(server.requests) <= 4


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"sees_pictures": False}, 'Use mode = "tree"'),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "with no key in it"),
        ({"key_variable": "sk-secret"}, "and not the key"),
        ({"key_variable": "HUMANGAP_SECRET_KEY"}, "cannot be used"),
        ({"extra": {"auth": {"api_key": "sk-secret"}}}, "would be stored"),
        ({"harness": "antropic"}, "Did you mean 'anthropic'"),
        ({"harness": "gemini", "mode": "tree"}, "should be 'screenshot'"),
        ({"max_step": 3}, "Did you mean 'max_steps'"),
    ],
)
def test_a_faulty_agent_is_refused_before_anything_starts(humangap, tmp_path, settings, remedy):
    file = agent_file(tmp_path, "http://127.0.0.1:1/v1", **settings)
    said = humangap.refusal("run", "os", "--agent", file)
    assert (remedy in said, "secret" in said) == (True, False)
    assert not (humangap.home / "logs").exists()


def answers(url, turns, **changes):
    agent = from_data(support.settings(url, **changes))
    asked = loop.harness_for(agent, Drawing((800, 600), "Print"))
    return [asked.ask([]) for _ in range(turns)]


@pytest.mark.parametrize(
    ("replies", "ending"),
    [
        ([(400, "It was flagged.", "invalid_prompt")], "gave-up"),
        (["half of \ud83d", {"content": [{"type": "text", "text": "DONE"}]}], "done"),
    ],
)
def test_a_providers_word_can_be_the_models_own_result(replies, ending):
    coming = iter(replies)
    with fake_chat.serving(lambda _: next(coming)) as server:
        last = answers(server.url, len(replies))[-1]
    assert (last.ending or last.moves[0].ending) == ending


def test_an_error_with_a_good_status_is_waited_out(monkeypatch):
    monkeypatch.setattr(provider, "PAUSES_SECONDS", (0.01,))
    coming = iter([(200, "Rate limited", 429), "DONE"])
    with fake_chat.serving(lambda _: next(coming)) as server:
        (answer,) = answers(server.url, 1, extra={"api_key": "$TEST_KEY", "prompt_cache_key": "a"})
    assert (answer.reply, server.requests[1]["api_key"]) == ("DONE", fake_chat.KEY)


def test_reasoning_is_kept_for_the_replay_and_is_not_carried_out():
    with fake_chat.serving(lambda _: {"reasoning": "```FAIL```?", "content": "DONE"}) as server:
        (answer,) = answers(server.url, 1)
    assert (answer.reply, support.ending_of(answer)) == ("<think>```FAIL```?</think>\nDONE", "done")
