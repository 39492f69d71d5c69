"""Keeps the figures of the Gap pages, which take seconds to work out from many attempts.

One thread works them out, so that no request waits. They live in the web server's memory.
"""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from humangap.reports.report import Method, Report
from humangap.reports.sources import fingerprint, queries
from humangap.studies.models import Study
from sessions.models import Attempt, Member

# With no more stored attempts than this, each request works its figures out, and nothing is kept.
FEW_ATTEMPTS = 2000
MAX_PAGES = 40

Figures = dict[str, Any]

_worker = ThreadPoolExecutor(1, thread_name_prefix="reports")
_is_busy = threading.Lock()


class Asked(NamedTuple):
    """With the user's rights, so that nobody is shown what they may no longer see."""

    user: User
    is_superuser: bool
    teams: frozenset[UUID]
    study: Study | None
    method: Method

    @classmethod
    def by(cls, user: User, study: Study | None, method: Method) -> "Asked":
        teams = frozenset(Member.objects.filter(user=user).values_list("team", flat=True))
        return cls(user, user.is_superuser, teams, study, method)

    def report(self) -> Report:
        return queries.report(Attempt.objects.visible_to(self.user), self.study, self.method)


class Reading(NamedTuple):
    """`fingerprint` is empty if the data changed while it was read."""

    fingerprint: str
    at: datetime


@dataclass
class _Page:
    kept: tuple[Reading, Figures] | None = None
    job: Future[tuple[Reading, Figures]] | None = None


_last_report: dict[Asked, tuple[Reading, Report]] = {}  # for its other tabs


def figures(asked: Asked, page: Hashable, make: Callable[[Report], Figures]) -> Figures:
    """Those that may be outdated have `outdated`, their time. The first are `pending`."""
    if Attempt.objects.values("id")[: FEW_ATTEMPTS + 1].count() <= FEW_ATTEMPTS:
        return make(asked.report())
    now, known = fingerprint.take(), _page(asked, page)
    if (job := known.job) and job.done():
        known.job = None
        known.kept = job.result()
    kept = known.kept
    if kept and kept[0].fingerprint == now:
        return kept[1]
    if not known.job and _is_busy.acquire(blocking=False):  # or else a later request starts it
        known.job = _worker.submit(_work_out, asked, make)
    return kept[1] | {"outdated": kept[0].at} if kept else {"pending": True}


def wait() -> None:
    """Until nothing is being worked out."""
    _worker.submit(int).result()


@lru_cache(MAX_PAGES)
def _page(asked: Asked, page: Hashable) -> _Page:
    return _Page()


def _work_out(asked: Asked, make: Callable[[Report], Figures]) -> tuple[Reading, Figures]:
    try:
        at, before = timezone.now(), fingerprint.take()
        if asked not in _last_report or _last_report[asked][0].fingerprint != before:
            _last_report.clear()
            report = asked.report()
            _last_report[asked] = Reading(before * (fingerprint.take() == before), at), report
        reading, report = _last_report[asked]
        return reading, make(report)
    finally:
        _is_busy.release()
        connection.close()
