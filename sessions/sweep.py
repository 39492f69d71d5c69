"""Finds what no message announced: deadlines, dead desktops, dead workers and lost nudges."""

import contextlib
import logging
import time
from typing import NoReturn

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from sessions import archive, claims, lifecycle, notify, work
from sessions.models import WITH_DESKTOP, Attempt, Ending, Kind, State
from vm_gateway import client
from vm_gateway.errors import DesktopFault

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.5
MAX_LAPSED_LEASES = 3


def sweep_forever() -> NoReturn:
    while True:
        try:
            sweep()
        except Exception:
            logger.exception("The sweep failed. It will be tried again.")
            close_old_connections()
        time.sleep(INTERVAL_SECONDS)


def sweep() -> None:
    # Read before the gateway is asked: an attempt that was running by then must have a desktop.
    running = list(Attempt.objects.filter(state=State.RUNNING))
    try:
        desktops, absence = client.status(settings.GATEWAY.control), "The gateway was restarted."
    except DesktopFault as fault:
        desktops, absence = {}, str(fault)
    for attempt in running:
        with lifecycle.void_on_fault(attempt, "Reading the event log"):
            _look_after(attempt, desktops.get(str(attempt.id), absence))
    _recover_from_dead_workers()
    _close_orphans(set(desktops))
    if work.next_pending():
        notify.nudge(notify.WORK)


def _look_after(attempt: Attempt, fault: str | None) -> None:
    if fault:
        lifecycle.void(attempt, fault)
        return
    archive.take_in(attempt)
    is_overdue = attempt.deadline and attempt.deadline <= timezone.now()
    if attempt.kind != Kind.HUMAN and not attempt.lease_until:
        if is_overdue:
            lifecycle.void(attempt, "No worker was free to play the agent.")
        else:
            notify.nudge(notify.DRIVE, str(attempt.id))
    elif is_overdue:
        lifecycle.end(attempt, Ending.LIMIT)


def _recover_from_dead_workers() -> None:
    for attempt in Attempt.objects.unfinished().filter(lease_until__lt=timezone.now()):
        # Only judging is safe to repeat: the other states leave a desktop half changed.
        is_retried = attempt.state == State.JUDGING and attempt.lapsed_leases < MAX_LAPSED_LEASES
        if is_retried:
            claims.move(attempt, State.JUDGING, lapsed_leases=attempt.lapsed_leases + 1)
        elif attempt.ending == Ending.VOID:
            claims.move(attempt, State.FINISHED, finished=timezone.now())
        else:
            lifecycle.void(attempt, f"A worker died while the attempt was {attempt.state}.")


def _close_orphans(desktops: set[str]) -> None:
    wanted = Attempt.objects.filter(id__in=desktops, state__in=WITH_DESKTOP)
    for orphan in desktops - {str(each) for each in wanted.values_list("id", flat=True)}:
        with contextlib.suppress(DesktopFault):
            client.RemoteDesktop(settings.GATEWAY.control, orphan).close()
