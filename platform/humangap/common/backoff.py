"""How long to wait before another server is asked again."""

from typing import Any


def pause(planned: float, response: Any, longest: float) -> float:
    """As planned, or longer if the response asks for that. It is of any HTTP library, or None."""
    asked = response.headers.get("Retry-After", "") if response is not None else ""
    return max(planned, min(float(asked), longest)) if asked.isdecimal() else planned
