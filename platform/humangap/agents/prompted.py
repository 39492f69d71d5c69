"""The loop of the prompted baseline: observe, ask, act, and store each turn."""

import base64
import hashlib
import time
from contextlib import closing
from functools import partial
from typing import Any

from django.db import connection

from humangap.agents import pacing, prompts, replies
from humangap.agents.chat import Answer, Chat
from humangap.agents.definition import ModelAgent
from humangap.agents.observing import observe
from sessions import blobs, lifecycle
from sessions.fields import storable
from sessions.models import Attempt, Ending, Turn
from vm_gateway.actions import ACTIONS

MAX_STEP_TEXT = 2000

# As it is stored: `picture` is a checksum.
Message = dict[str, str]


def play(attempt: Attempt, agent: ModelAgent) -> str:
    instruction, screen = attempt.instance.file.instruction, attempt.version.task.extras.screen
    earlier: list[Message] = []
    pictures: dict[str, bytes] = {}
    error = ""
    with closing(Chat(agent, partial(lifecycle.excuse, attempt))) as chat:
        for number in range(1, agent.max_steps + 1):
            connection.close()  # it might not outlast the wait
            seen = observe(attempt.desktop, agent, screen)
            asking = {"role": "user", "text": prompts.turn(seen.table, error)}
            if seen.png:
                asking["picture"] = hashlib.sha256(seen.png).hexdigest()
                blobs.put(seen.png, attempt.folder_of(asking["picture"]))
                pictures[asking["picture"]] = seen.png
            system = prompts.system(agent, attempt.briefing, instruction, seen.size)
            prompt = [{"role": "system", "text": system}, *earlier, asking]
            pictures = {name: pictures[name] for it in prompt if (name := it.get("picture"))}
            answer = chat.ask([_for_server(message, pictures) for message in prompt])
            turn = _stored(attempt, agent, number, prompt, answer)
            if ending := answer.ending or _carry_out(turn, agent, seen.view):
                return ending
            earlier += [asking, {"role": "assistant", "text": answer.text or "(nothing)"}]
            earlier, error = earlier[max(0, len(earlier) - 2 * agent.history) :], turn.error
    return Ending.LIMIT


def _carry_out(turn: Turn, agent: ModelAgent, view: replies.View) -> str:
    """Returns the ending, if this turn brings one. A reply that cannot be used costs its step."""
    try:
        move = replies.parse(turn.reply, agent.dialect, view)
    except replies.Unparsable as error:
        move, turn.error = replies.Move([f"Not understood: {error}"]), storable(str(error))
    turn.actions = ACTIONS.dump_python(move.actions, mode="json")
    desktop = turn.attempt.desktop
    is_in_time = desktop.act("\n".join(move.code)[:MAX_STEP_TEXT], move.actions)
    began = time.monotonic()
    if move.actions:
        pacing.settle(desktop)
    turn.settle_seconds = time.monotonic() - began
    turn.save()
    return move.ending if is_in_time else Ending.LIMIT


def _stored(
    attempt: Attempt, agent: ModelAgent, number: int, prompt: list[Message], answer: Answer
) -> Turn:
    cost = answer.input_tokens * agent.input_price + answer.output_tokens * agent.output_price
    return attempt.turns.create(
        number=number,
        prompt=prompt,
        reply=storable(answer.text),
        model=storable(answer.model)[:200],
        input_tokens=answer.input_tokens,
        output_tokens=answer.output_tokens,
        cost=float(cost) / 10**6,
        model_seconds=answer.seconds,
    )


def _for_server(message: Message, pictures: dict[str, bytes]) -> dict[str, Any]:
    if "picture" not in message:
        return {"role": message["role"], "content": message["text"]}
    url = f"data:image/png;base64,{base64.b64encode(pictures[message['picture']]).decode()}"
    parts = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": message["text"]},
    ]
    return {"role": message["role"], "content": parts}
