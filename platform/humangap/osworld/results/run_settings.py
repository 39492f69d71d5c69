"""The settings of a run, from the command line that OSWorld's runners save."""

from typing import Annotated

from pydantic import StringConstraints

from humangap.osworld.results.folders import ARGUMENTS, Folder
from scoring.io import names, textfiles

MAX_TEXT = 60
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT, pattern=r"^[^\x00-\x1f]*$")]
Settings = dict[Text, bool | int | float | Text]

# Those that change how an agent does. The file also holds passwords, keys and paths.
KEPT = (
    *("max_steps", "sleep_after_execution", "screen_width", "screen_height"),
    *("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "effort", "thinking"),
    *("max_trajectory_length", "history_n", "max_image_history_length", "history_type"),
    *("coordinate_type", "prompt_style", "cot_level", "language", "ground_model"),
)


def read(above: Folder, result: Folder) -> Settings:
    """Empty if a later run of another model wrote over the file. Raises ValueError."""
    if not isinstance(given := textfiles.shallow_json(above.text(ARGUMENTS)), dict):
        raise ValueError("it is no object")
    is_shared = above.path != result.path.parent.parent
    if is_shared and str(given.get("model", "")) not in str(result.path.relative_to(above.path)):
        return {}
    return {
        name: _plain(it) for name in KEPT if isinstance(it := given.get(name), str | int | float)
    }


def _plain(value: str | float) -> str | float:
    if isinstance(value, str):
        return names.tidy(value[:MAX_TEXT].encode(errors="replace").decode())[:MAX_TEXT]
    if not -1e12 < value < 1e12:
        raise ValueError("it has a number that is out of range")
    return int(value) if isinstance(value, float) and value.is_integer() else value
