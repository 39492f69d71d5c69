"""Keeps long waits from holding a database connection, or from failing with one."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection


def release_database() -> None:
    """Before a wait, which a pooled connection might not outlast."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def skipped_without_database() -> Iterator[None]:
    """For one turn of a loop that waits, and that should outlast a restart of PostgreSQL."""
    try:
        yield
    except (OperationalError, InterfaceError):
        if connection.vendor != "postgresql":
            raise
        connection.close()
