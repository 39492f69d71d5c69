"""Objects with OSWorld's `reset` and `predict`."""

import json
import subprocess
import sys
import tomllib

import pytest
import tomli_w

from tests.humangap import fake_chat
from tests.humangap.agents.api.test_api import EXAMPLES
from tests.humangap.agents.support import solved_task

pytestmark = pytest.mark.desktop

MINE = """
import os, time

class Solver:
    def reset(self, _logger):
        self.turn = 0

    def predict(self, instruction, obs):
        print("noise")
        self.turn += 1
        assert instruction.startswith(obs["instruction"]) and "cannot be done" in instruction
        assert obs["screenshot"].startswith(b"\\x89PNG")
        assert "<table-cell" in obs["accessibility_tree"]
        if self.turn == 1:
            return "I guess.", ["import os"]
        assert "not run" in obs["error"]
        click = {"action_type": "CLICK", "x": 270, "y": 333}
        typing = {"command": "pyautogui.write('=SUM(B2:B6)\\\\n')"}
        return {"plan": 1}, [click, typing, "pyautogui.hotkey('ctrl', 's')", "DONE"], None

class Slow:
    def reset(self):
        pass

    def predict(self, instruction, obs):
        time.sleep(600)

class Leaky(Slow):
    def predict(self, instruction, obs):
        print(os.environ["TEST_KEY"], flush=True)
        raise ConnectionError("no luck with " + os.environ["TEST_KEY"])

class Brittle(Slow):
    turns = [("", ["pyautogui.moveTo(1, 1)"])]

    def predict(self, instruction, obs):
        return self.turns.pop()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_an_object_solves_a_task(demo, folder):
    (it,) = demo.humangap.json("run", "total-expenses", "--agent", "python:mine:Solver")["attempts"]
    assert (it["actor"], it["score"], it["steps"]) == ("Solver", 1, 2), it["cause"]


@pytest.mark.slow
def test_its_slowness_and_slips_are_its_result_and_an_outage_is_void(demo, folder):
    slow = folder / "slow.toml"
    slow.write_text('name = "Slow"\nharness = "python"\nobject = "mine:Slow"\nmax_wait_seconds = 1')
    agents = [f"--agent={it}" for it in (slow, "python:mine:Brittle", "python:mine:Leaky")]
    attempts = demo.humangap.json("run", solved_task(folder), *agents, "--time-limit", 8)[
        "attempts"
    ]
    assert {(it["actor"], it["ending"]) for it in attempts} == {
        ("Slow", "limit"),
        ("Brittle", "gave-up"),
        ("Leaky", "void"),
    }
    assert "ConnectionError: no luck with [key]" in attempts[-1]["cause"]
    assert "printed: [key]" in (demo.humangap.home / "logs" / "worker-agents.log").read_text()


def test_one_that_cannot_be_imported_stops_the_run(demo, folder):
    said = demo.humangap.refusal("run", solved_task(folder), "--agent", "python:mien:Solver")
    assert "No module named 'mien'" in said


@pytest.fixture(scope="module")
def agent_s_python(tmp_path_factory):
    subprocess.run([sys.executable, "-m", "venv", home := tmp_path_factory.mktemp("s")], check=True)
    for what in (["--no-deps", "gui-agents==0.3.2"], ["-r", EXAMPLES / "agent-s-requirements.txt"]):
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *what], check=True)
    return home / "bin" / "python"


# S2 downloads a vocabulary to estimate its cost, and calls OpenAI's own address for embeddings.
OFFLINE = """
import os, sys, types, tiktoken
tiktoken.encoding_for_model = lambda _: types.SimpleNamespace(encode=str.split)
os.environ["OPENAI_BASE_URL"] = {url!r}
sys.path.insert(0, {examples!r})
from agent_s import AgentS
"""


@pytest.mark.slow
@pytest.mark.parametrize("generation", [3, 2])
def test_agent_s_solves_a_task_with_its_own_loop(demo, tmp_path, agent_s_python, generation):
    typing = "agent.type('The cell B7', '=SUM(B2:B6)', enter=True)"
    plan = iter([typing, "agent.hotkey(['ctrl', 's'])"])
    graphs = iter([[{"name": "Total", "info": "Sum and save."}]])

    def answer(body):
        system, last = str(body["messages"][0]), str(body["messages"][-1])
        if "Query:The cell B7" in last:
            return "(270, 333)"
        if "Dependency Graph" in system:
            return f"<json>{json.dumps({'dag': {'nodes': next(graphs, []), 'edges': []}})}</json>"
        if "responsible for executing" in system:
            return f"(Grounded Action)\n```python\n{next(plan, 'agent.done()')}\n```"
        return "Go on."

    settings = tomllib.loads((EXAMPLES / "agent-s.toml").read_text())
    with fake_chat.serving(answer) as server:
        (tmp_path / "offline.py").write_text(OFFLINE.format(url=server.url, examples=str(EXAMPLES)))
        settings |= {"python": str(agent_s_python), "object": "offline:AgentS"}
        settings["arguments"]["generation"] = generation
        for part in ("engine", "grounding"):
            settings["arguments"][part] |= {"base_url": server.url, "api_key": "$TEST_KEY"}
        (tmp_path / "s.toml").write_text(tomli_w.dumps(settings))
        result = demo.humangap.json("run", "total-expenses", "--agent", tmp_path / "s.toml")
        settings["arguments"]["engine"]["api_key"] = "$WRONG_KEY"
        (tmp_path / "s.toml").write_text(tomli_w.dumps(settings))
        refusal = demo.humangap.refusal("run", "total-expenses", "--agent", tmp_path / "s.toml")
    assert ("Check its key" in refusal, "a wrong secret" in refusal) == (True, False)
    found = [(it["ending"], it["score"], it["steps"], it["cause"]) for it in result["attempts"]]
    assert found == [("done", 1, 3, None)]
