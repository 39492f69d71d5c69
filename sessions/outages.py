from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection


@contextmanager
def skipped_without_database() -> Iterator[None]:
    """For one turn of a loop that waits, and that should outlast a restart of PostgreSQL."""
    try:
        yield
    except (OperationalError, InterfaceError):
        if connection.vendor != "postgresql":
            raise
        connection.close()
