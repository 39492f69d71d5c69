"""A model with its input mode and limits, as a TOML file gives it. It never holds a secret."""

from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from scoring import textfiles
from scoring.schema import Name
from scoring.tasks import Task
from scoring.validation import Strict, from_toml

OPENAI_URL = "https://api.openai.com/v1"
Mode = Literal["screenshot", "tree", "both", "marks"]


class ModelAgent(Strict, frozen=True):
    version: Literal[1] = 1
    name: Name
    model: str = Field(min_length=1, max_length=200)
    base_url: str = Field(default=OPENAI_URL, max_length=500)
    key_variable: str = Field(default="", pattern=r"^([A-Z][A-Z0-9_]{0,99})?$")
    mode: Mode = "screenshot"
    sees_pictures: bool = True
    dialect: Literal["pyautogui", "computer_13"] = "pyautogui"
    coordinates: Literal["pixels", "thousandths"] = "pixels"
    max_picture_side: int | None = Field(default=None, ge=64, le=4096)
    history: int = Field(default=3, ge=0, le=100)
    max_steps: int = Field(default=15, ge=1, le=1000)
    max_tokens: int = Field(default=1500, ge=1, le=200_000)
    temperature: float | None = Field(default=None, ge=0, le=2)
    # Per million tokens.
    input_price: Decimal = Field(default=Decimal(0), ge=0, le=10_000)
    output_price: Decimal = Field(default=Decimal(0), ge=0, le=10_000)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        url = urlsplit(self.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.username or url.query:
            raise ValueError("write base_url like http://127.0.0.1:8000/v1, with no key in it.")
        if self.mode != "tree" and not self.sees_pictures:
            raise ValueError(f'the mode {self.mode} needs pictures. Use mode = "tree".')
        if self.mode == "marks" and self.dialect != "pyautogui":
            raise ValueError('marks can be named only in dialect = "pyautogui".')
        is_scaled = self.coordinates != "pixels" or self.max_picture_side
        if self.mode in ("tree", "both") and is_scaled:
            raise ValueError(
                "the tree gives the screen's own pixels, so this mode takes neither "
                "max_picture_side nor other coordinates. Remove them."
            )
        return self

    @property
    def driver(self) -> dict[str, Any]:
        return {"model": self.model_dump(mode="json")}

    def check(self, task: Task, seed: int) -> None:
        """A model can attempt any task."""


def load(path: Path) -> ModelAgent:
    return from_toml(ModelAgent, textfiles.read_text(path), path)
