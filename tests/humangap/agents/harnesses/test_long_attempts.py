"""Each harness lasts, at servers that enforce their provider's limits."""

import io
import itertools
from collections import deque

import numpy as np
import pytest
from PIL import Image

from humangap.agents import observations
from humangap.agents.calibration import Drawing
from humangap.agents.harnesses import claude
from humangap.agents.moves import Result
from tests.humangap.agents.fake_makers import ALL, WAIT, measure, open_harness

NOTES = "I typed the next row. " * 100  # 550 tokens, so that 500 steps overflow by text alone
TYPING = {
    "anthropic": [{"action": "type", "text": NOTES}],
    "openai": [{"type": "type", "text": NOTES}],
    "gemini": [{"name": "type", "text": NOTES}],
    "prompted": f"```python\npyautogui.write('{NOTES}')\n```",
}


def play(asked, steps, desktop):
    """Only the last request is kept, since all of them would fill the memory."""
    results = []
    for _ in range(steps):
        answer = asked.ask(results)
        assert not (answer.ending or any(it.error or it.ending for it in answer.moves)), answer
        results = [Result(png=it.look and desktop.screenshot()) for it in answer.moves]
        yield answer, asked.requests[:]
        asked.requests.clear()


@pytest.mark.slow
@pytest.mark.parametrize("harness", ALL)
def test_500_steps_stay_within_the_providers_limits(harness, monkeypatch):
    # Noise makes it as large as a screenshot with a photograph in it.
    pixels, png = np.zeros((800, 1280, 3), np.uint8), io.BytesIO()
    pixels[:400, :500] = np.random.default_rng(0).integers(256, size=(400, 500, 3))
    Image.fromarray(pixels).save(png, "PNG")
    assert len(png.getvalue()) > 600_000
    monkeypatch.setattr(observations, "look", lambda *_: png.getvalue())
    desktop = Drawing((1280, 800), "Print")
    desktop.screenshot = png.getvalue
    server = {} if harness == "prompted" else {"counts_tokens": True}
    with open_harness(
        harness, itertools.repeat(TYPING[harness]), server=server, desktop=desktop
    ) as asked:
        stored = 0
        for answer, requests in play(asked, 500, desktop):
            (request,) = requests  # none was refused
            stored += len(answer.prompt)
    assert stored <= 500 * 8
    assert harness == "openai" or "Print" in str(request)  # the task is never forgotten


def test_claude_loses_pictures_in_batches_and_keeps_its_words():
    desktop, looks = Drawing((80, 60), "Print"), [{"action": "screenshot"}] * 10
    with open_harness("anthropic", itertools.repeat(looks), desktop=desktop) as asked:
        sent = [request["messages"] for _, (request,) in play(asked, 13, desktop)]
    assert max(len(measure(it)[0]) for it in sent) <= claude.MAX_PICTURES
    # In all other requests the cache holds, since they begin with the one before.
    assert sum(later[: len(it)] != it for it, later in itertools.pairwise(sent)) == 2
    assert str(sent[-1]).count("Let me see.") == 12


@pytest.mark.parametrize(
    ("harness", "server"),
    [
        ("prompted", {"most_pictures": 1}),
        ("prompted", {"context": 1200}),
        ("openai", {"most_pictures": 2}),
    ],
)
def test_a_server_with_lower_limits_gets_less_history(harness, server):
    desktop = Drawing((800, 600), "Print")
    with open_harness(
        harness, itertools.repeat(WAIT[harness]), server=server, desktop=desktop
    ) as asked:
        ((answer, requests),) = deque(play(asked, 5, desktop), 1)
    assert len(requests) > 1
    assert sum(bool(it.png) for it in answer.prompt) == len(measure(requests[-1])[0]) == 1
    assert "Print" in str(requests[-1])
    assert harness == "prompted" or answer.prompt[-1].text.count("wait()") == 4


@pytest.mark.parametrize("harness", ["anthropic", "gemini"])
@pytest.mark.parametrize("refusal", [(400, "prompt is too long"), (413, "Too large")])
def test_a_history_that_is_refused_is_shortened(harness, refusal):
    desktop = Drawing((80, 60), "Print")
    with open_harness(
        harness, [*[WAIT[harness]] * 4, refusal, WAIT[harness]], desktop=desktop
    ) as asked:
        ((_, (refused, taken)),) = deque(play(asked, 5, desktop), 1)
    assert len(measure(taken)[0]) < len(measure(refused)[0])
    assert "Print" in str(taken)
