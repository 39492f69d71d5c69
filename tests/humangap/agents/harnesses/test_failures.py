"""A provider's faults and our own limits are never a model's result.

The errors have the statuses, codes and telling words that the providers' docs and users report.
"""

import contextlib
import itertools
import json
import threading

import pytest

from humangap.agents import agent_config, definition, loop
from humangap.agents.calibration import Drawing
from humangap.agents.harnesses import connection, provider
from humangap.agents.harnesses.base import Unusable
from humangap.agents.moves import Result
from humangap.common.errors import Refusal
from tests.humangap.agents.fake_makers import ALL, WAIT, open_harness
from tests.humangap.agents.support import ending_of
from tests.humangap.fake_chat import Raw

pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(provider, "PAUSES_SECONDS", (0.001,) * 3)


def error(status, message, /, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def quota(name):
    violation = {"@type": "QuotaFailure", "violations": [{"quotaId": f"GenerateRequests{name}"}]}
    said = "You exceeded your current quota, please check your plan and billing details."
    return error(429, said, code=429, status="RESOURCE_EXHAUSTED", details=[violation])


PAGE = "<html><body>Just a moment...</body></html>"
SPEND_LIMIT = {
    "type": "rate_limit_error",
    "details": {"error_code": "enforced_spend_limit_reached"},
}
VLLM = "The decoder prompt (length 5951) is longer than the maximum model length of 4096."
# What comes of an error that persists: from the first request on, and from the second.
ERRORS = {
    "outage-naming-a-filter": (error(503, "No backend", code="content_filter"), "void", "void"),
    "outage-naming-context": (error(500, "Context size has been exceeded."), "void", "void"),
    "rate-limit": (error(429, "Slow down: the context window is large"), "void", "void"),
    "quota-for-a-day": (quota("PerDayPerProjectPerModel-FreeTier"), "pause", "pause"),
    "spend-limit": (error(429, "Stop", **SPEND_LIMIT), "pause", "pause"),
    "no-credit": (error(429, "See your plan.", code="insufficient_quota"), "pause", "pause"),
    "own-spend-limit": (
        error(400, "You reached your specified API usage limits."),
        "pause",
        "pause",
    ),
    "forbidden": (error(403, "No access to this context window"), "pause", "pause"),
    "misalignment": (error(403, "No", code="misalignment_policy_violation"), "gave-up", "gave-up"),
    "bio": (error(400, "Flagged", code="bio_policy"), "gave-up", "gave-up"),
    "cyber": (error(400, "Flagged", code="cyber_policy"), "gave-up", "gave-up"),
    "filter": (error(400, "Output blocked by content filtering policy"), "gave-up", "gave-up"),
    "context-code": (error(400, "Too many", code="context_length_exceeded"), "pause", "limit"),
    "context-vllm": (Raw(400, {"object": "error", "message": VLLM, "code": 400}), "pause", "limit"),
    "context-llama": (
        error(400, "Increase it", type="exceed_context_size_error"),
        "pause",
        "limit",
    ),
    "context-claude": (error(400, "prompt is too long: 9 tokens > 8 maximum"), "pause", "limit"),
    "bytes": (error(413, "Too large", type="request_too_large"), "pause", "pause"),
    "unknown": (error(400, "Unknown parameter: 'content_filter'"), "pause", "void"),
}
PAGES = {
    "page": (Raw(200, PAGE), "pause", "void"),
    "firewall": (Raw(403, PAGE), "pause", "void"),
    "no-object": (Raw(200, []), "pause", "void"),
}


def outcome(ask):
    try:
        return ending_of(ask())
    except Unusable:
        return "pause"
    except Refusal:
        return "void"


def outcomes(harness, thought):
    """At the first request, and at the second."""
    with open_harness(harness, itertools.repeat(thought)) as asked:
        first = outcome(lambda: asked.ask([]))
    with open_harness(
        harness, itertools.chain([WAIT[harness]], itertools.repeat(thought))
    ) as asked:
        asked.ask([])
        return first, outcome(lambda: asked.ask([Result()]))


def cases(table, quick):
    """The harnesses share the code that sorts errors, so most pairs are left to the full run."""
    for harness, name in itertools.product(ALL, table):
        is_quick = harness == "prompted" or name in quick
        yield pytest.param(harness, name, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize(
    ("harness", "name"), [*cases(ERRORS | PAGES, ["spend-limit", "context-claude", "firewall"])]
)
def test_an_error_is_sorted_by_its_status_and_code(harness, name):
    reply, *expected = (ERRORS | PAGES)[name]
    assert [*outcomes(harness, reply)] == expected


FAILED = {"status": "failed", "output": []}


@pytest.mark.parametrize(
    ("harness", "thought", "expected"),
    [
        ("prompted", {"finish_reason": "error", "message": {"content": "DONE"}}, ("void", "void")),
        ("prompted", {"finish_reason": "abort"}, ("void", "void")),
        ("prompted", {"error": {"code": 502, "message": "content_filter"}}, ("void", "void")),
        ("prompted", {"finish_reason": "content_filter"}, ("gave-up", "gave-up")),
        ("anthropic", {"stop_reason": "pause_turn"}, ("void", "void")),
        ("anthropic", {"stop_reason": "model_context_window_exceeded"}, ("pause", "limit")),
        ("openai", FAILED | {"error": {"code": "server_error"}}, ("void", "void")),
        ("openai", FAILED | {"error": {"code": "bio_policy"}}, ("gave-up", "gave-up")),
        ("openai", {"status": "cancelled"}, ("void", "void")),
        ("gemini", {"finishReason": "OTHER"}, ("void", "void")),
        ("gemini", Raw(200, {"promptFeedback": {"blockReason": "OTHER"}}), ("void", "void")),
    ],
)
def test_a_failure_with_a_good_status_is_sorted_too(harness, thought, expected):
    assert outcomes(harness, thought) == expected


@pytest.mark.parametrize("harness", ALL)
def test_one_page_from_a_proxy_is_waited_out(harness):
    with open_harness(harness, [Raw(200, PAGE), WAIT[harness], Raw(404, PAGE), "DONE"]) as asked:
        assert [ending_of(asked.ask([Result()])) for _ in range(2)] == ["", "done"]


def test_a_quota_for_a_minute_is_waited_out_and_pauses_the_run_if_it_lasts():
    spent = quota("PerMinutePerProjectPerModel")
    with open_harness("gemini", [spent, WAIT["gemini"], *[spent] * 4]) as asked:
        assert [outcome(lambda: asked.ask([Result()])) for _ in range(2)] == ["", "pause"]


RAISING = """
import json

class Failed(Exception):
    pass

class Agent:
    def __init__(self, status, body, turns):
        self.error, self.turns = Failed(json.dumps(body)), turns
        self.error.status_code, self.error.body = status, body

    def reset(self):
        pass

    def predict(self, instruction, obs):
        if self.turns:
            self.turns -= 1
            return "", ["WAIT"]
        raise RuntimeError("the planner failed") from self.error
"""


@pytest.mark.parametrize("name", ERRORS)
def test_a_python_objects_exception_is_sorted_alike(tmp_path, name):
    (tmp_path / "raising.py").write_text(RAISING)
    reply, first, later = ERRORS[name]
    found = []
    for turns in (0, 1):
        arguments = {"status": reply.status, "body": reply.body, "turns": turns}
        agent = definition.PythonObject(
            name="a", object="raising:Agent", folder=str(tmp_path), arguments=arguments
        )
        with contextlib.closing(loop.harness_for(agent, Drawing((80, 60), "Print"))) as asked:
            found.append([outcome(lambda: asked.ask([])) for _ in range(turns + 1)][-1])
    # Its history is its own, so one that grew too large says nothing about the next attempt.
    assert found == [first, "void" if name == "bytes" else later]


def cut_off(harness, tokens):
    return {
        "prompted": {
            "finish_reason": "length",
            "message": {"content": "I could say ```DONE```, but"},
            "usage": {"completion_tokens": tokens},
        },
        "anthropic": {
            "stop_reason": "max_tokens",
            "usage": {"input_tokens": 1000, "output_tokens": tokens},
        },
        "openai": {
            "status": "incomplete",
            "incomplete_details": {"reason": "max_output_tokens"},
            "usage": {"input_tokens": 1000, "output_tokens": tokens},
        },
        "gemini": {
            "finishReason": "MAX_TOKENS",
            "usageMetadata": {"thoughtsTokenCount": tokens - 4},
        },
    }[harness]


@pytest.mark.parametrize("harness", ALL)
def test_our_cap_costs_no_step_and_pauses_the_run_if_it_keeps_cutting(harness):
    cut = cut_off(harness, 16_000)
    with open_harness(harness, [cut, cut, WAIT[harness], cut, cut, cut], output_price=1) as asked:
        answer = asked.ask([])
        assert (answer.moves[0].error, answer.cost) == ("", pytest.approx(0.03201))
        with pytest.raises(Unusable, match="higher max_tokens"):
            asked.ask([Result()])
    assert asked.requests[0] == asked.requests[2]
    assert "16000" in json.dumps(asked.requests[0])
    assert asked.discarded.cost == pytest.approx(0.048)


@pytest.mark.parametrize(
    ("harness", "tokens", "changes"),
    [
        *((harness, 16_000, {"max_tokens": 16_000}) for harness in ALL),
        *((harness, 4096, {}) for harness in ALL),
        ("prompted", 20_000, {"extra": {"max_completion_tokens": 20_000}}),
    ],
)
def test_a_chosen_cap_or_the_models_own_is_a_limit(harness, tokens, changes):
    with open_harness(harness, itertools.repeat(cut_off(harness, tokens)), **changes) as asked:
        answers = [asked.ask([Result(provider.CUT_OFF)]) for _ in range(3)]
    assert [*map(ending_of, answers)] == ["", "", "limit"]
    assert answers[0].moves[0].error == provider.CUT_OFF
    assert "cut off" in str(asked.requests[-1])


def test_a_history_that_leaves_a_reply_no_room_is_shortened():
    """llama.cpp does not refuse such a request, but stops at the end of its context."""
    with open_harness("prompted", ["WAIT", cut_off("prompted", 163), "DONE"]) as asked:
        assert [ending_of(asked.ask([])) for _ in range(2)] == ["", "done"]
    assert [len(it["messages"]) for it in asked.requests] == [2, 4, 2]


@pytest.mark.parametrize("chosen", [None, 16_000])
def test_whether_a_cap_was_chosen_survives_storing(chosen):
    agent = definition.Prompted(name="a", model="m", max_tokens=chosen)
    stored = definition.from_data(agent_config.dump(agent)["model"])
    assert definition.from_toml(definition.to_toml(stored), "a").chosen_max_tokens == chosen


def test_a_small_context_is_not_refused_for_our_cap():
    with open_harness("prompted", ["WAIT", "DONE"], server={"context": 4096}) as asked:
        assert [ending_of(asked.ask([])) for _ in range(2)] == ["", "done"]
    assert [it.get("max_tokens") for it in asked.requests] == [16_000, None, None]
    with open_harness("prompted", [], server={"context": 4096}, max_tokens=5000) as asked:
        assert outcome(lambda: asked.ask([])) == "pause"


def test_azures_reasoning_models_get_the_cap_by_their_name():
    server = {"takes": "max_completion_tokens"}
    with open_harness("prompted", ["WAIT", "DONE"], server=server, max_tokens=900) as asked:
        assert [ending_of(asked.ask([])) for _ in range(2)] == ["", "done"]
    assert [it.get("max_completion_tokens") for it in asked.requests] == [None, 900, 900]


class Drip:
    """A reply without an end, which notes that the client hung up."""

    def __init__(self, chunk):
        self.chunk, self.has_ended = chunk, threading.Event()

    def __call__(self):
        try:
            while not threading.Event().wait(0.01):
                yield self.chunk
        finally:
            self.has_ended.set()


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(connection, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(connection, "BODY_SECONDS", 0.1)


@pytest.mark.parametrize("harness", ALL)
def test_a_reply_that_drips_is_hung_up_on_and_asked_for_again(harness, short_waits):
    drip = Drip(b"{")
    with open_harness(harness, (Raw(200, drip()) if it else "DONE" for it in (1, 0))) as asked:
        assert ending_of(asked.ask([])) == "done"
    assert drip.has_ended.wait(30)


def test_blanks_are_a_model_that_thinks(short_waits):
    reply = json.dumps({"choices": [{"message": {"content": "DONE"}}]}).encode()
    thinking = itertools.chain(itertools.islice(Drip(b"\n")(), 30), [reply])
    with open_harness("prompted", [Raw(200, thinking)]) as asked:
        assert ending_of(asked.ask([])) == "done"


def test_blanks_without_an_end_are_void_without_a_second_try(short_waits):
    drips = (Raw(200, Drip(b" ")()) for _ in itertools.count())
    with open_harness("prompted", drips, reply_seconds=1) as asked, pytest.raises(Refusal) as fault:
        asked.ask([])
    assert (fault.type, "raise reply_seconds" in str(fault.value)) == (Refusal, True)
    assert len(asked.requests) <= 1


def test_a_silent_request_ends_with_its_attempt(short_waits):
    desktop, asked_for, may_answer = (
        Drawing((80, 60), "Print"),
        threading.Event(),
        threading.Event(),
    )
    desktop.is_over = asked_for.is_set

    def silence():
        asked_for.set()
        may_answer.wait()
        yield "DONE"

    with open_harness("prompted", silence(), desktop=desktop) as asked:
        assert asked.ask([]) is None
        may_answer.set()
