"""An MCP server on the HTTP API, by which any MCP client can attempt a task."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import ValidationError

from humangap.agents.parsers import gestures
from humangap.client import Action, ApiError, Attempt, Client, Observation
from humangap.protocol.actions import ButtonName
from humangap.protocol.validation import describe

Content = list[Any]

INSTRUCTIONS = (
    "Call start_attempt, act on the desktop that it shows, and call end_attempt. Each action is a "
    "step, and returns the screen once it has settled."
)
_tool_lock = threading.Lock()


class Tools:
    """One attempt at a time. `start` is `Client.start` with the agent's settings."""

    def __init__(self, client: Client, start: Callable[..., Attempt]) -> None:
        self._client, self._start = client, start
        self._attempt: Attempt | None = None

    def list_tasks(self) -> str:
        """List the tasks that can be attempted, by id, category and title."""
        return "\n".join(f"{it.id}\t{it.category}\t{it.title}" for it in self._client.tasks())

    def start_attempt(self, task: str, seed: int = 0) -> Content:
        """Start a fresh desktop for the task with this id. Returns what to do, and the screen."""
        if self._attempt and self._attempt.refresh().is_running:
            raise ToolError("An attempt is running. Call end_attempt first.")
        attempt = self._attempt = self._start(task, seed=seed)
        status = attempt.status
        return [
            f"{attempt.briefing}\n\nThe task: {attempt.instruction}\n"
            f"x runs from 0 to {status.screen[0]} and y from 0 to {status.screen[1]}. "
            f"You have {status.max_steps} steps and "
            f"{status.seconds_left or 0:.0f} seconds. People can watch at {status.url}",
            *_shown(attempt.observe()),
        ]

    def observe(self) -> Content:
        """Look at the screen again. It costs no step."""
        return _shown(self._current().observe())

    def click(
        self, x: int, y: int, button: ButtonName = "left", clicks: int = 1, hold: str = ""
    ) -> Content:
        """Click at a point. clicks=2 is a double click, and 0 only moves there. hold: like ctrl."""
        return self._act(gestures.holding(hold, gestures.click((x, y), button, clicks)))

    def drag(self, from_x: int, from_y: int, to_x: int, to_y: int) -> Content:
        """Drag with the left button."""
        return self._act(gestures.drag((from_x, from_y), (to_x, to_y)))

    def scroll(self, x: int, y: int, direction: gestures.Direction, notches: int = 3) -> Content:
        """Turn the wheel at a point."""
        return self._act(gestures.scroll((x, y), direction, notches))

    def type_text(self, text: str) -> Content:
        """Type text. A line break presses Enter."""
        return self._act(gestures.write(text))

    def press_keys(self, keys: str) -> Content:
        """Press a key or a shortcut, like enter or ctrl+s."""
        return self._act(gestures.press(keys))

    def pyautogui(self, code: str) -> Content:
        """Several actions in one step, as pyautogui calls with plain values, or time.sleep(2)."""
        return self._act([], code)

    def end_attempt(self, ending: Literal["done", "impossible", "gave-up"] = "done") -> str:
        """End the attempt and get its score. Say impossible only if the task cannot be done."""
        (attempt := self._current()).end(ending)
        return _result(attempt)

    def close(self) -> None:
        if self._attempt:
            with suppress(ApiError):
                self._attempt.abandon()

    def _act(self, actions: list[Action], code: str = "") -> Content:
        outcome = (attempt := self._current()).act(*actions, code=code)
        if not outcome.observation:
            return [_result(attempt)]
        if outcome.error:
            raise ToolError("\n".join(filter(None, [outcome.error, outcome.output])))
        left = attempt.status.max_steps - attempt.status.steps
        return [f"{outcome.output or ''}Steps left: {left}", *_shown(outcome.observation)]

    def _current(self) -> Attempt:
        if not self._attempt:
            raise ToolError("There is no attempt. Call start_attempt.")
        return self._attempt


def serve(client: Client, start: Callable[..., Attempt]) -> None:
    """On standard input and output, until the client leaves."""
    server, tools = MCPServer("humangap", instructions=INSTRUCTIONS), Tools(client, start)
    looking = (tools.list_tasks, tools.start_attempt, tools.observe, tools.end_attempt)
    acting = (tools.click, tools.drag, tools.scroll, tools.type_text, tools.press_keys)
    for tool in (*looking, *acting, tools.pyautogui):
        server.add_tool(_as_tool_call()(tool), structured_output=False)
    try:
        server.run()
    finally:
        tools.close()


@contextmanager
def _as_tool_call() -> Iterator[None]:
    """Runs one tool at a time, and passes its errors on to the client's model."""
    try:
        with _tool_lock:
            yield
    except ApiError as error:
        raise ToolError(str(error)) from error
    except ValidationError as error:
        raise ToolError(describe(error.errors()[0])) from error


def _shown(observation: Observation) -> Content:
    picture = observation.png and Image(data=observation.png, format="png")
    return [part for part in (observation.table, picture) if part]


def _result(attempt: Attempt) -> str:
    return f"The attempt has ended: {attempt.status.ending}. Score: {attempt.status.score:g}"
