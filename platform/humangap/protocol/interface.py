"""What any agent is shown and allowed, whether its loop runs here or calls the API."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from humangap.protocol.validation import Name, Strict, setting

USUAL_AGENT_STEPS, MAX_AGENT_STEPS = 100, 1000
MAX_TIME_LIMIT = 4 * 3600
USUAL_WAIT_SECONDS, MAX_WAIT_SECONDS = 1200, 3600
Mode = Literal["screenshot", "tree", "both", "marks"]
Coordinates = Literal["pixels", "thousandths", "pixels28", "fractions"]
# The clock `acting` stands still while the model is waited for. On `wall`, that wait counts.
Clock = Literal["acting", "wall"]
Dialect = Literal["pyautogui", "computer_13", "qwen", "ui-tars"]
Size = tuple[int, int]
PATCH_PIXELS = 28  # vision models read a picture in squares of this side


def fitted(screen: Size, side: int) -> Size:
    """The screen's shape, scaled so that its longer side is `side`."""
    return round(screen[0] * side / max(screen)), round(screen[1] * side / max(screen))


def picture_side(default: int | None) -> Any:
    hint = "Larger pictures are shrunk, and clicks are scaled back."
    return setting(default, "Longest side of a picture", hint, ge=64, le=4096)


class Interface(Strict, frozen=True):
    version: Literal[1] = 1
    name: Name = setting(..., "Name", "In reports. Letters, digits and . _ -")
    mode: Mode = setting(
        "screenshot", "Input mode", "A screenshot, the accessibility tree, both, or Set-of-Marks."
    )
    coordinates: Coordinates = setting(
        "pixels",
        "Coordinates",
        "Qwen2-VL, Qwen3-VL, Qwen3.5 and UI-TARS 1: thousandths. Qwen2.5-VL and UI-TARS 1.5: "
        "pixels28. From 0 to 1, like OpenCUA: fractions.",
    )
    max_picture_side: int | None = picture_side(None)
    max_steps: int | None = setting(
        None,
        "Most steps",
        f"Empty: {USUAL_AGENT_STEPS}, or more if a task asks for it.",
        ge=1,
        le=MAX_AGENT_STEPS,
    )
    time_limit: int | None = setting(
        None, "Time limit, seconds", "Empty: each task's own.", ge=1, le=MAX_TIME_LIMIT
    )
    clock: Clock = setting(
        "acting", "Clock", "On wall, waiting for the model counts against the time limit."
    )
    max_wait_seconds: int = Field(
        USUAL_WAIT_SECONDS,
        ge=1,
        le=MAX_WAIT_SECONDS,
        description="Of the wait for one step, at most so much is off the clock `acting`.",
    )
    allow_code: bool = Field(False, description="Programs may run inside the desktop.")

    @model_validator(mode="after")
    def _scale_fits(self) -> Self:
        if self.coordinates == "pixels" and not self.max_picture_side:
            return self
        if self.mode in ("tree", "both") or self.allow_code:
            user = "a program takes" if self.allow_code else "the tree gives"
            raise ValueError(
                f"{user} the screen's own pixels, so it goes with neither max_picture_side nor "
                "other coordinates. Remove them."
            )
        return self

    def step_limit(self, tasks_limit: int) -> int:
        return self.max_steps or tasks_limit

    def picture_size(self, screen: Size) -> Size:
        """A size that the model's server will not resize, since that would shift coordinates."""
        side = min(max(screen), self.max_picture_side or max(screen))
        size = fitted(screen, side)
        if self.coordinates != "pixels28":
            return size
        whole = math.floor if side < max(screen) else round
        width, height = (max(1, whole(it / PATCH_PIXELS)) * PATCH_PIXELS for it in size)
        return width, height

    def grid(self, screen: Size) -> Size:
        """The screen's width and height in the units of the agent's whole-number coordinates."""
        return (1000, 1000) if self.coordinates == "thousandths" else self.picture_size(screen)

    def coordinate_range(self, screen: Size) -> Size:
        return (1, 1) if self.coordinates == "fractions" else self.grid(screen)
