"""Moves an attempt's events and recording from the gateway's files to the database and storage."""

import contextlib
import logging
import tempfile
from pathlib import Path

from av import FFmpegError
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from humangap.common import logs
from sessions import notify
from sessions.eventlog import timeline
from sessions.models import Attempt, Event, State
from vm_gateway.capture import events, recording
from vm_gateway.errors import DesktopFault

logger = logging.getLogger(__name__)


def take_in(attempt: Attempt, log: Path | None = None) -> None:
    """Copy new events to the database. Doing so twice, or from two workers, does no harm."""
    try:
        with (log or settings.GATEWAY.event_log(str(attempt.id))).open("rb") as file:
            file.seek(attempt.log_position)
            new = list(events.read(file))
    except FileNotFoundError:  # the attempt has not begun, or its log has been stored
        return
    rows = [
        Event(attempt=attempt, n=event.n, kind=event.kind, line=event.model_dump_json())
        for event, _ in new
        if not isinstance(event, events.Move)
    ]
    if rows:
        Event.objects.bulk_create(rows, ignore_conflicts=True)
        notify.changed(attempt)
    if new:
        attempt.last_event_seconds, attempt.log_position = new[-1][0].t, new[-1][1]
        attempt.save(update_fields=["last_event_seconds", "log_position"])


def store(attempt: Attempt) -> None:
    """Move an ended attempt's log and recording from this host to the file storage."""
    take_in(attempt)
    try:
        if (log := settings.GATEWAY.event_log(str(attempt.id))).exists():
            keep_log(attempt, log)
        keep_recording(attempt, settings.GATEWAY.recording(str(attempt.id)))
    except OSError as error:  # the score does not depend on them, and they stay on this host
        logger.warning("Its files are not stored yet: %s", error)
    else:
        discard(str(attempt.id))


def store_leftovers() -> None:
    """Store the files of attempts that finished while this host or the storage was away."""
    spooled = set(settings.GATEWAY.spooled())
    known = Attempt.objects.filter(id__in=spooled)
    for erased in spooled - {str(each) for each in known.values_list("id", flat=True)}:
        discard(erased)
    for attempt in known.here().filter(state=State.FINISHED, is_erased=False):
        with contextlib.suppress(DesktopFault):
            attempt.desktop.close()
        with logs.about(attempt.id):
            store(attempt)
        known.filter(id=attempt.id).update(**timeline.totals(attempt))


def discard(attempt_id: str) -> None:
    settings.GATEWAY.recording(attempt_id).unlink(missing_ok=True)
    settings.GATEWAY.event_log(attempt_id).unlink(missing_ok=True)


def keep_log(attempt: Attempt, log: Path) -> None:
    with log.open("rb") as file:
        numbers = [event.n for event, _ in events.read(file)]
    lost = max(numbers, default=-1) + 1 - len(numbers)
    note = f"Its event log is damaged: {lost} events are lost."
    if lost > 0 and note not in attempt.notes:
        attempt.notes.append(note)
        attempt.save(update_fields=["notes"])
    _keep(attempt, "event_log", log, "events.jsonl")


def keep_recording(attempt: Attempt, source: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "recording.mp4")
        try:
            has_frames = recording.to_mp4(source, video)
        except FFmpegError as error:
            attempt.notes.append(f"The recording could not be stored: {error}")
            attempt.save(update_fields=["notes"])
            return
        if has_frames:
            _keep(attempt, "recording", video, video.name)


def _keep(attempt: Attempt, field: str, source: Path, name: str) -> None:
    with source.open("rb") as file:
        setattr(attempt, field, default_storage.save(f"attempts/{attempt.id}/{name}", File(file)))
    attempt.save(update_fields=[field])
