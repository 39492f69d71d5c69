"""Helps long-running loops through an outage of the database."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)


def release_database() -> None:
    """Return this thread's connection to the pool before a wait, which it might not outlast."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def skipped_without_database() -> Iterator[None]:
    """Skip the rest of one pass of a loop while the database restarts, or its disk is full."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        _warn_once(" ".join(str(error).split()), minute=time.monotonic() // 60)
        connection.close()


@lru_cache
def _warn_once(cause: str, minute: float) -> None:
    logger.warning("The database failed, and will be tried again: %s", cause)
