"""Readers of what Thunderbird keeps: messages, filters, contacts and events."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from scoring.formats.actor_files import Unreadable

Model = TypeVar("Model", bound=BaseModel)


def printed(model: type[Model], output: str) -> Model:
    """What the desktop's `mail-store` printed."""
    try:
        return model.model_validate_json(output)
    except ValidationError as error:
        raise Unreadable("Thunderbird's profile could not be read") from error
