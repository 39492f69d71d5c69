"""Model fields for text from outside: from a desktop, a model, a browser or a file name.

Such text may hold the character NUL, which PostgreSQL refuses, or half of a surrogate pair, which
cannot be encoded as UTF-8. The storable fields clean it on its way to the database, so in `save`,
`update`, bulk writes and lookups alike. A value that has not been read back is still as given.
"""

import json
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


def storable(text: str) -> str:
    """For text that does not pass through one of these fields."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {_cleaned(key): _cleaned(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_cleaned, value)]
    return storable(value) if isinstance(value, str) else value


class JSONText(models.JSONField):
    """JSON in a text column, which keeps every character and the order of keys."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> str:
        return json.dumps(value)


class _Storable:
    max_length: int | None
    plain_field: str  # the column is that field's, so migrations name it and alter no table

    def deconstruct(self) -> Any:
        name, _, arguments, options = super().deconstruct()  # type: ignore[misc]
        if isinstance(self, models.TextField):
            options.pop("max_length", None)
        return name, self.plain_field, arguments, options

    def get_prep_value(self, value: Any) -> Any:
        return _cleaned(super().get_prep_value(value))  # type: ignore[misc]

    def get_db_prep_save(self, value: Any, connection: BaseDatabaseWrapper) -> Any:
        """Only a write is cut to `max_length`: a longer value in a lookup must match nothing."""
        prepared = super().get_db_prep_save(_cleaned(value), connection)  # type: ignore[misc]
        return prepared[: self.max_length] if isinstance(prepared, str) else prepared


class StorableCharField(_Storable, models.CharField):
    plain_field = "django.db.models.CharField"


class StorableTextField(_Storable, models.TextField):
    plain_field = "django.db.models.TextField"


class StorableJSONText(_Storable, JSONText):
    plain_field = "sessions.fields.JSONText"
