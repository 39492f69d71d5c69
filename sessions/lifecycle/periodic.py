"""Finds what no message announced: deadlines, dead desktops, workers and hosts, and lost nudges."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import NoReturn

from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone

from sessions import notify
from sessions.eventlog import ingest
from sessions.fleet import hosts, thumbnails
from sessions.lifecycle import erasure, leases, presence, transitions, worker
from sessions.models import SILENT_AFTER, WITH_DESKTOP, Attempt, Ending, Host, State, Void
from vm_gateway import client
from vm_gateway.errors import DesktopFault
from vm_gateway.timing.clock import Reading

logger = logging.getLogger(__name__)

MAX_LAPSED_LEASES = 3
STUCK_LOOP_SECONDS = 30 * 60  # longer than a request to a model may take
# After a failure of the database, the living need this long to show that they are.
BENEFIT_OF_DOUBT_SECONDS = 8


def start_on_host() -> None:
    repeat(hosts.announce, 1.5)
    repeat(hosts.probe_storage, 5)
    repeat(sweep, 0.5)
    repeat(once_steady(recover_from_dead_workers), 1)
    repeat(once_steady(presence.end_absent_and_idle), 1)
    repeat(ingest.store_leftovers, 3)
    repeat(thumbnails.Publisher().publish, 0.7)
    start_anywhere()


def start_anywhere() -> None:
    repeat(once_steady(give_up_on_lost_hosts), 1)
    repeat(erasure.delete_erased, 2)


def repeat(job: Callable[[], object], seconds: float) -> None:
    def forever() -> NoReturn:
        while True:
            try:
                job()
            except Exception:
                logger.exception("A sweep failed. It will be tried again.")
                connection.close()
            if connection.vendor == "postgresql":
                connection.close()  # back to the pool, which checks it before the next use
            time.sleep(seconds)

    threading.Thread(target=forever, daemon=True).start()


def sweep() -> None:
    # Read before the gateway is asked: an attempt that was running by then must have a desktop.
    running = list(Attempt.objects.here().filter(state__in=[State.READY, State.RUNNING]))
    try:
        status, problem = client.status(settings.GATEWAY.control), ""
    except DesktopFault as fault:
        status, problem = client.Status(), str(fault)
    absence = problem or "The gateway was restarted."
    for attempt in running:
        with transitions.void_on_fault(attempt, "Reading the event log"), _unless_database_fails():
            if cause := status.desktops.get(str(attempt.id), absence):
                transitions.void(attempt, cause)
            elif attempt.state == State.RUNNING:
                _look_after(attempt, status.clocks[str(attempt.id)])
    _close_orphans(set(status.desktops))
    if worker.next_pending():
        notify.nudge(notify.WORK, settings.HOST_NAME)


def recover_from_dead_workers() -> None:
    for attempt in Attempt.objects.here().unfinished().filter(lease_until__lt=timezone.now()):
        # Only judging is safe to repeat: the other states leave a desktop half changed.
        is_retried = attempt.state == State.JUDGING and attempt.lapsed_leases < MAX_LAPSED_LEASES
        if is_retried:
            leases.move(attempt, State.JUDGING, lapsed_leases=attempt.lapsed_leases + 1)
        elif attempt.ending == Ending.VOID:
            leases.move(attempt, State.FINISHED, finished=timezone.now())
        else:
            transitions.void(attempt, f"A worker died while the attempt was {attempt.state}.")


def give_up_on_lost_hosts() -> None:
    """Void their attempts, and score those whose evidence is stored. Any machine may do this."""
    alive = Host.objects.filter(seen__gt=timezone.now() - SILENT_AFTER).values("name")
    for attempt in Attempt.objects.filter(state__in=WITH_DESKTOP).exclude(host__in=alive):
        cause = f"Its host, {attempt.host}, went silent."
        if attempt.state != State.JUDGING and not transitions.void(attempt, cause):
            continue
        is_free = not attempt.lease_until or attempt.lease_until < timezone.now()
        if is_free and leases.move(attempt, State.JUDGING, claim=True):
            with leases.renewing(attempt):
                worker.score(attempt)


def once_steady(job: Callable[[], None]) -> Callable[[], None]:
    """For a job that takes silence for death: it waits until the database has answered a while."""
    since = last = -math.inf

    def run() -> None:
        nonlocal since, last
        Host.objects.exists()
        # By the wall clock, which also shows that this machine was asleep.
        if time.time() - last > BENEFIT_OF_DOUBT_SECONDS:
            since = time.time()
        last = time.time()
        if last - since > BENEFIT_OF_DOUBT_SECONDS:
            job()

    return run


@contextlib.contextmanager
def _unless_database_fails() -> Iterator[None]:
    """As on a disk that is full for a moment. The attempt goes on meanwhile."""
    try:
        yield
    except OperationalError as error:
        logger.warning("The database could not be updated: %s", error)
        connection.close()


def _look_after(attempt: Attempt, clock: Reading) -> None:
    ingest.take_in(attempt)
    # Its clock stands still meanwhile, so it might never end otherwise.
    if "starved" in clock.holds:
        service = attempt.desktop.service()
        if cause := service.starvation(attempt.time_limit):
            worker.note_service(attempt, service)
            transitions.void(attempt, cause, Void.STARVED)
            return
    (_look_after_person if attempt.person_has_control else _look_after_agent)(attempt, clock)


def _look_after_person(attempt: Attempt, clock: Reading) -> None:
    if (is_cut_off := presence.is_cut_off(attempt)) != ("cut-off" in clock.holds):
        attempt.desktop.hold_clock(is_cut_off)
    transitions.show_clock(attempt, clock.left, is_running=not clock.holds)
    if clock.left <= 0:
        presence.end_unless_lost(attempt, Ending.LIMIT)


def _look_after_agent(attempt: Attempt, clock: Reading) -> None:
    """Its loop ends it."""
    if attempt.lease_until:
        transitions.show_clock(attempt, clock.left)
        if clock.idle > STUCK_LOOP_SECONDS:
            transitions.void(attempt, "The agent's loop did not end.")
    elif clock.idle > max(attempt.time_limit, leases.LEASE.seconds):
        transitions.void(attempt, "No worker was free to play the agent.")
    else:
        notify.nudge(notify.DRIVE, attempt.host, str(attempt.id))


def _close_orphans(desktops: set[str]) -> None:
    wanted = Attempt.objects.filter(id__in=desktops, state__in=WITH_DESKTOP)
    for orphan in desktops - {str(each) for each in wanted.values_list("id", flat=True)}:
        with contextlib.suppress(DesktopFault):
            client.RemoteDesktop(settings.GATEWAY.control, orphan).close()
