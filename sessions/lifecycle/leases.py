"""Conditional changes to an attempt's row, by which exactly one worker gets each piece of work."""

import contextvars
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from humangap.common import logs
from sessions import notify
from sessions.database import skipped_without_database
from sessions.models import Attempt

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 3
LOGGED = ("host", "ending", "cause")


def move(attempt: Attempt, state: str, *, claim: bool = False, **fields: Any) -> bool:
    """Set and announce the state, unless the row changed since it was read. `claim` leases it."""
    fields |= {
        "state": state,
        "generation": attempt.generation + 1,
        "lease_until": timezone.now() + LEASE if claim else None,
    }
    if not Attempt.objects.filter(id=attempt.id, generation=attempt.generation).update(**fields):
        return False
    for name, value in fields.items():
        setattr(attempt, name, value)
    transaction.on_commit(partial(_log, attempt.id, state, fields))
    notify.changed(attempt, state)
    return True


def _log(attempt_id: object, state: str, fields: dict[str, Any]) -> None:
    details = (f", {name} {str(fields[name])[:2000]!r}" for name in LOGGED if fields.get(name))
    with logs.about(attempt_id):
        logger.info("It is %s%s", state, "".join(details))


@contextmanager
def renewing(attempt: Attempt) -> Iterator[None]:
    """Keep the lease on a claimed attempt for as long as this process lives and works on it."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEW_SECONDS):
            ours = Attempt.objects.filter(id=attempt.id, generation=attempt.generation)
            with skipped_without_database():
                ours.exclude(lease_until=None).update(lease_until=timezone.now() + LEASE)
            connection.close()

    with logs.about(attempt.id):
        threading.Thread(target=contextvars.copy_context().run, args=[renew], daemon=True).start()
        try:
            yield
        finally:
            done.set()
