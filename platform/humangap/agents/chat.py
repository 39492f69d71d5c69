"""One answer from a server that speaks OpenAI's chat API."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import openai

from humangap.agents.definition import OPENAI_URL, ModelAgent
from humangap.agents.launching import UNUSABLE
from sessions.models import Ending
from vm_gateway.errors import Refusal

REQUEST_SECONDS = 300
PAUSES_SECONDS = (1, 2, 4, 8, 16, 32, 60)
OUT_OF_CONTEXT = ("context_length", "context length", "context size", "context window")
REFUSED = ("content_policy", "content_filter")


@dataclass(frozen=True)
class Answer:
    text: str
    seconds: float
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    ending: str = ""  # if the model refused or ran out of context, which is its own result


class Chat:
    def __init__(self, agent: ModelAgent, excuse: Callable[[float], None]) -> None:
        """`excuse` is told the seconds that the provider's faults have cost."""
        self._agent, self._excuse = agent, excuse
        self._is_openai = agent.base_url.rstrip("/") == OPENAI_URL
        # OpenAI's key goes to no other server unless the file says so.
        variable = agent.key_variable or ("OPENAI_API_KEY" if self._is_openai else "")
        self._key = os.environ.get(variable, "").strip()
        if variable and not self._key:
            raise Refusal(
                f"{UNUSABLE} {variable} is not set where the workers run. Set it and "
                "start them again."
            )
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=agent.base_url,
            timeout=REQUEST_SECONDS,
            max_retries=0,
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: list[Any]) -> Answer:
        for pause in (*PAUSES_SECONDS, None):
            began = time.monotonic()
            try:
                return self._ask_once(messages)
            except (
                openai.APIConnectionError,
                openai.RateLimitError,
                openai.InternalServerError,
            ) as error:
                if pause is None:
                    raise Refusal(f"The model's server kept failing: {self._said(error)}") from None
                pause = max(pause, _asked_pause(error))  # noqa: PLW2901
                self._excuse(time.monotonic() - began + pause)
                time.sleep(pause)
            except openai.APIStatusError as error:
                said, seconds = self._said(error), time.monotonic() - began
                for words, ending in ((OUT_OF_CONTEXT, Ending.LIMIT), (REFUSED, Ending.GAVE_UP)):
                    if any(word in said.lower() for word in words):
                        return Answer(said, seconds, ending=ending)
                remedy = "Check the key, and the agent's model, base_url and sees_pictures."
                raise Refusal(f"{UNUSABLE} {said} {remedy}") from None
        raise AssertionError

    def _ask_once(self, messages: list[Any]) -> Answer:
        agent, began = self._agent, time.monotonic()
        # OpenAI's newer models refuse the older name, and other servers ignore the newer.
        options: dict[str, Any] = {
            "max_completion_tokens" if self._is_openai else "max_tokens": agent.max_tokens
        }
        options |= {} if agent.temperature is None else {"temperature": agent.temperature}
        reply = self._client.chat.completions.create(
            model=agent.model, messages=messages, **options
        )
        if not getattr(reply, "choices", None):
            raise Refusal("The model's server gave no answer. Does base_url end in /v1?")
        choice, usage = reply.choices[0], reply.usage
        has_refused = choice.message.refusal or choice.finish_reason == "content_filter"
        return Answer(
            text=choice.message.content or choice.message.refusal or "",
            seconds=time.monotonic() - began,
            model=reply.model or "",
            input_tokens=(usage and usage.prompt_tokens) or 0,
            output_tokens=(usage and usage.completion_tokens) or 0,
            ending=Ending.GAVE_UP if has_refused else "",
        )

    def _said(self, error: Exception) -> str:
        """Some servers repeat the key."""
        return (str(error).replace(self._key, "[key]") if self._key else str(error))[:500]


def _asked_pause(error: Exception) -> int:
    asked = (
        error.response.headers.get("Retry-After", "")
        if isinstance(error, openai.APIStatusError)
        else ""
    )
    return min(int(asked), PAUSES_SECONDS[-1]) if asked.isdecimal() and len(asked) < 10 else 0
