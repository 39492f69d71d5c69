"""Runs a user's agent in the user's own Python, which need not have humangap.

It gets one JSON object a line on standard input, and answers each with one.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import hashlib
import importlib
import inspect
import json
import logging
import os
import traceback
from pathlib import Path
from typing import Any


class Bridge:
    def start(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        module_name, _, path = name.partition(":")
        module = importlib.import_module(module_name)
        found: Any = functools.reduce(getattr, path.split("."), module)
        is_ready = hasattr(found, "predict") and not inspect.isclass(found)
        self.agent = found if is_ready else found(**arguments)
        if not hasattr(self.agent, "predict"):
            raise TypeError("it has no method predict(instruction, obs)")
        parameters = inspect.signature(self.agent.reset).parameters.values()
        needs_logger = any(it.default is it.empty and "log" in it.name for it in parameters)
        self.agent.reset(*([logging.getLogger("desktopenv.agent")] if needs_logger else []))
        source = Path(module.__file__).read_bytes() if module.__file__ else b""
        return {"source": hashlib.sha256(source).hexdigest()}

    def predict(self, obs: dict[str, Any]) -> dict[str, Any]:
        obs["screenshot"] = obs["screenshot"] and base64.b64decode(obs["screenshot"])
        # An agent that was written for OSWorld shows its model only this argument.
        told = f"{obs['instruction']}\n\n{obs['briefing']}"
        response, actions, *_ = self.agent.predict(told, obs)
        tokens = [int(getattr(self.agent, f"{way}_tokens", 0)) for way in ("input", "output")]
        if not isinstance(response, str):
            response = json.dumps(response, default=str, ensure_ascii=False, skipkeys=True)
        excused = float(getattr(self.agent, "excused_seconds", 0))
        return {"response": response, "actions": actions, "tokens": tokens, "excused": excused}


def details(error: BaseException | None) -> dict[str, Any]:
    """An agent may wrap its provider's error in its own, so the causes are looked at too."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    found = {"kinds": " ".join(kind.__name__ for it in chain for kind in type(it).__mro__)}
    for each in chain:
        # As the SDKs of OpenAI, Anthropic and Google, and the HTTP libraries, name them.
        response = getattr(each, "response", None)
        statuses = [getattr(each, name, None) for name in ("status_code", "status", "code")]
        for status in (*statuses, getattr(response, "status_code", None)):
            if isinstance(status, int) and 400 <= status < 600:
                body = getattr(each, "body", None) or getattr(each, "details", None)
                with contextlib.suppress(AttributeError, ValueError, RuntimeError):
                    body = body or response.json()  # type: ignore[union-attr]
                return {**found, "status": status, "body": [body, str(each)]}
    return found


def main() -> None:
    # What the agent prints or reads must not get between the messages.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    bridge = Bridge()
    for line in requests:
        request = json.loads(line)
        try:
            answer = getattr(bridge, request.pop("op"))(**request)
        except Exception as error:  # noqa: BLE001  # whatever it is, it is reported
            frame = traceback.extract_tb(error.__traceback__)[-1]
            is_theirs = not frame.filename.startswith("<")
            place = f" ({frame.filename}, line {frame.lineno})" if is_theirs else ""
            answer = {"error": f"{type(error).__name__}: {error}{place}", **details(error)}
        answers.write(json.dumps(answer, default=str, skipkeys=True) + "\n")
        answers.flush()


if __name__ == "__main__":
    main()
