"""Repeats a request to another server that has failed in a way that may pass."""

import time
from collections.abc import Callable, Sequence

import tenacity


def retrying(
    pauses: Sequence[float],
    is_transient: Callable[[BaseException], bool],
    *,
    max_pause: float = 0,
    sleep: Callable[[float], None] = time.sleep,
) -> tenacity.Retrying:
    """Call the result with a function, which is tried again after each of the pauses.

    The last error is raised. If an error has an HTTP `response` whose Retry-After asks for a
    longer pause, that is granted up to `max_pause`.
    """

    def wait(state: tenacity.RetryCallState) -> float:
        planned = [*pauses, 0][state.attempt_number - 1]
        response = getattr(state.outcome and state.outcome.exception(), "response", None)
        asked = response.headers.get("Retry-After", "") if response is not None else ""
        return max(planned, min(float(asked), max_pause)) if asked.isdecimal() else planned

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_transient),
        stop=tenacity.stop_after_attempt(1 + len(pauses)),
        wait=wait,
        sleep=sleep,
        reraise=True,
    )
