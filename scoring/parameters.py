"""A task's parameters: drawn from a seed, and put in place of {{name}}."""

import hashlib
import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from scoring.validation import Invalid, Key, Strict, suggest

Values = dict[str, Any]
Options = Annotated[list[Any], Field(min_length=1)]

PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


class Parameter(Strict, frozen=True):
    choice: Options | None = None
    shuffle: Options | None = None
    integer: tuple[int, int] | None = None
    sum: list[str] | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of choice, shuffle, integer and sum.")
        if self.integer and self.integer[0] > self.integer[1]:
            raise ValueError("write an integer's range as [lowest, highest].")
        return self


def draw(parameters: dict[str, Parameter], seed: int) -> Values:
    """Values by placeholder. They come from hashes, so no version of Python changes them."""
    values: Values = {}
    for name, parameter in parameters.items():
        if parameter.choice:
            _flatten(name, parameter.choice[_number(seed, name) % len(parameter.choice)], values)
        elif parameter.shuffle:
            ranked = {_number(seed, f"{name}.{i}"): x for i, x in enumerate(parameter.shuffle)}
            _flatten(name, [ranked[rank] for rank in sorted(ranked)], values)
        elif parameter.integer:
            lowest, highest = parameter.integer
            values[name] = lowest + _number(seed, name) % (highest - lowest + 1)
    drawn = dict(values)
    for name, parameter in parameters.items():
        if parameter.sum is not None:
            terms = [drawn.get(term) for term in parameter.sum]
            if not all(isinstance(term, int | float) for term in terms):
                key = ["humangap", "parameters", name, "sum"]
                raise Invalid(key, "name only drawn parameters that are numbers.")
            values[name] = sum(drawn[term] for term in parameter.sum)
    return values


def fill(data: Any, values: Values, key: Key = ()) -> Any:
    """Fill every string in JSON data. One that is only a placeholder keeps the value's type."""
    if not values:
        return data
    match data:
        case dict():
            return {fill_text(k, values, key): fill(v, values, [*key, k]) for k, v in data.items()}
        case list():
            return [fill(each, values, [*key, index]) for index, each in enumerate(data)]
        case str() if whole := PLACEHOLDER.fullmatch(data):
            return _look_up(whole[1], values, key)
        case str():
            return fill_text(data, values, key)
    return data


def fill_text(text: str, values: Values, key: Key = (), escape: Callable[[str], str] = str) -> str:
    if not values:
        return text
    return PLACEHOLDER.sub(lambda found: escape(str(_look_up(found[1], values, key))), text)


def _look_up(name: str, values: Values, key: Key) -> Any:
    if name not in values:
        raise Invalid(key, f"there is no parameter {name!r}. {suggest(name, [*values])}")
    return values[name]


def _number(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest())


def _flatten(name: str, value: Any, into: Values) -> None:
    into[name] = value
    if isinstance(value, dict | list):
        for part, each in value.items() if isinstance(value, dict) else enumerate(value):
            _flatten(f"{name}.{part}", each, into)
