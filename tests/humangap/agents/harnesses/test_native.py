"""The makers' own SDKs, against local servers that check their requests."""

import contextlib

import pytest

from humangap.agents import definition, loop
from humangap.agents.calibration import Drawing
from humangap.agents.harnesses import provider
from humangap.agents.harnesses.base import Unusable
from humangap.agents.moves import Result
from humangap.common.errors import Refusal
from tests.humangap.agents import fake_makers
from tests.humangap.agents.fake_makers import open_harness
from tests.humangap.agents.support import agent_file, ending_of, settings

B7, FORMULA = (270, 333), "=SUM(B2:B6)"  # on a screen of 1280x800
TOOLS = {
    "toolset": {"harness": "anthropic"},
    "tool-2025": {"harness": "anthropic", "tool": "computer_20251124"},
    "computer": {"harness": "openai", "max_picture_side": 1024},
    "preview": {"harness": "openai", "tool": "computer_use_preview"},
    "desktop": {"harness": "gemini"},
}
MISTAKES = {
    "anthropic": [{"action": "key", "text": "NoSuchKey"}, {"action": "type", "text": "harm\n"}],
    "openai": [{"type": "keypress", "keys": ["NoSuchKey"]}, {"type": "type", "text": "harm\n"}],
    "gemini": [{"name": "press_key", "key": "NoSuchKey"}, {"name": "type", "text": "harm\n"}],
}


def solution(harness, seen):
    x, y = (round(place * seen.width / 1280) for place in B7)
    return {
        "anthropic": [
            {"action": "left_click", "coordinate": [x, y]},
            {"action": "zoom", "region": [0, 0, 640, 400]},
            {"action": "type", "text": FORMULA},
            {"action": "key", "text": "Return"},
            {"action": "key", "text": "ctrl+s"},
        ],
        "openai": [
            {"type": "click", "button": "left", "x": x, "y": y},
            {"type": "type", "text": FORMULA},
            {"type": "keypress", "keys": ["ENTER"]},
            {"type": "keypress", "keys": ["CTRL", "S"]},
        ],
        "gemini": [
            {"name": "click", "x": B7[0] * 1000 // 1280, "y": B7[1] * 1000 // 800, "intent": "B7"},
            {"name": "type", "text": FORMULA, "press_enter": True},
            {"name": "hotkey", "keys": ["Control", "s"]},
        ],
    }[harness]


@pytest.mark.desktop
def test_each_makers_tool_solves_a_task_after_a_mistake(demo, tmp_path):
    def solver(harness):
        def think(turn, seen, errors):
            if turn == 1 and "nosuchkey" not in errors[0]:
                return 400, "The mistake was not reported."
            return [MISTAKES[harness], solution(harness, seen), "It is saved."][turn]

        return fake_makers.SERVERS[harness](think)

    prices = {"input_price": 10, "cache_read_price": 1, "output_price": 10}
    with contextlib.ExitStack() as stack:
        arguments = []
        for name, own in TOOLS.items():
            url = stack.enter_context(solver(own["harness"])).url
            arguments += ["--agent", agent_file(tmp_path, url, name=name, **own, **prices)]
        attempts = demo.humangap.json("run", "total-expenses", *arguments)["attempts"]
    found = {it["actor"]: (it["ending"], it["score"], it["steps"]) for it in attempts}
    assert found == dict.fromkeys(TOOLS, ("done", 1, 3))
    assert [it["usage"]["cost"] for it in attempts] == [pytest.approx(0.006)] * len(TOOLS)


REFUSAL = {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "FAIL"}]}]}
CHECKED = {
    "openai": [{"type": "wait"}, {"id": "sc_1", "code": "malicious_instructions"}],
    "gemini": [{"name": "wait", "safety_decision": {"decision": "require_confirmation"}}],
}


@pytest.mark.parametrize(
    ("harness", "thought", "ending"),
    [
        *((it, "There is no printer.\n**FAIL**", "impossible") for it in fake_makers.SERVERS),
        *((it, "I did not FAIL at it.", "done") for it in fake_makers.SERVERS),
        ("anthropic", {"stop_reason": "refusal"}, "gave-up"),
        ("anthropic", "```\nFAIL\n```", "impossible"),
        ("anthropic", "FAIL: there is no such menu.", "impossible"),
        ("openai", REFUSAL, "gave-up"),
        ("gemini", {"finishReason": "SAFETY"}, "gave-up"),
        *((harness, thought, "gave-up") for harness, thought in CHECKED.items()),
    ],
)
def test_only_the_models_own_word_is_impossible(harness, thought, ending):
    with open_harness(harness, [thought]) as asked:
        assert ending_of(asked.ask([])) == ending


@pytest.mark.parametrize("harness", CHECKED)
def test_safety_checks_are_confirmed_if_the_file_says_so(harness):
    with open_harness(harness, [CHECKED[harness], "Done."], confirm_safety_checks=True) as asked:
        assert ending_of(asked.ask([])) == ""
        assert ending_of(asked.ask([Result()])) == "done"


@pytest.mark.parametrize(
    ("extra", "thinks", "sent", "words"),
    [
        ({}, True, {"type": "adaptive", "display": "summarized"}, "Let me see.\nDone."),
        ({}, False, None, "Done."),
        ({"thinking": {"type": "disabled"}}, False, {"type": "disabled"}, "Done."),
        (
            {"thinking": {"type": "enabled", "budget_tokens": 2000}},
            True,
            {"type": "enabled", "budget_tokens": 2000, "display": "summarized"},
            "Let me see.\nDone.",
        ),
    ],
)
def test_claude_is_asked_for_its_thinking_if_it_takes_that(extra, thinks, sent, words):
    with open_harness("anthropic", ["Done."], server={"thinks": thinks}, extra=extra) as asked:
        assert (asked.ask([]).reply, asked.requests[-1].get("thinking")) == (words, sent)


@pytest.mark.parametrize("thinks", [True, False])
def test_openai_is_asked_for_a_summary_if_the_account_may_have_one(thinks):
    extra = {"reasoning": {"effort": "high"}}
    with open_harness("openai", ["Done."], server={"thinks": thinks}, extra=extra) as asked:
        assert asked.ask([]).reply == "Let me see.\n" * thinks + "Done."
    assert asked.requests[-1]["reasoning"]["effort"] == "high"


def test_gemini_is_asked_for_its_thoughts():
    extra = {"generationConfig": {"thinkingConfig": {"thinkingLevel": "high"}}}
    with open_harness("gemini", ["Done."], extra=extra) as asked:
        assert asked.ask([]).reply == "Let me see.\nDone."
    assert asked.requests[0]["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "high"


@pytest.mark.parametrize("harness", fake_makers.SERVERS)
def test_outages_are_waited_out_and_a_wrong_key_is_not(harness, monkeypatch):
    monkeypatch.setattr(provider, "PAUSES_SECONDS", (0.01, 0.01))
    with open_harness(harness, [(429, "Slow down"), (529, "Overloaded"), "Done."]) as asked:
        assert ending_of(asked.ask([])) == "done"
    with open_harness(harness, [(503, "Away")] * 3) as asked, pytest.raises(Refusal) as outage:
        asked.ask([])
    assert (outage.type, len(asked.requests)) == (Refusal, 3)
    monkeypatch.setenv("TEST_KEY", "a-wrong-secret")
    with (
        open_harness(harness, []) as asked,
        pytest.raises(Unusable, match="key in TEST_KEY") as wrong,
    ):
        asked.ask([])
    assert ("a-wrong-secret" in str(wrong.value), len(asked.requests)) == (False, 1)


@pytest.mark.parametrize("harness", [*fake_makers.SERVERS, "prompted"])
def test_a_server_that_is_not_there_is_an_outage(harness, monkeypatch):
    monkeypatch.setattr(provider, "PAUSES_SECONDS", (0.01,))
    with fake_makers.gemini(None) as closed:
        agent = definition.from_data(settings(closed.url, harness=harness))
    with pytest.raises(Refusal, match="kept failing"):
        loop.harness_for(agent, Drawing((800, 600), "Print")).ask([])


def test_gemini_keeps_only_its_latest_screenshots():
    with open_harness("gemini", [[{"name": "wait"}]] * 5, history=1) as asked:
        for _ in range(5):
            asked.ask([Result()])
    assert str(asked.requests[-1]).count("image/png") == 2
