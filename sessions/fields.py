"""PostgreSQL refuses the character NUL, which text from a desktop may hold. SQLite takes it."""

import json
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


class JSONText(models.JSONField):
    """JSON in a text column, which keeps every character and the order of keys."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> str:
        return json.dumps(value)


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
