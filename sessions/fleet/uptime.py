"""The web server's heartbeat, and its outages, in which people and the API's agents cannot act."""

from datetime import datetime, timedelta

from django.utils import timezone

from sessions.models import WebServer

EVERY_SECONDS = 2
AWAY_AFTER = timedelta(seconds=6)
STUDIES_STUCK_AFTER = timedelta(seconds=60)


def record_heartbeat() -> datetime | None:
    """If this ends an outage, return when that began. Of several servers, only one learns of it."""
    now = timezone.now()
    if WebServer.objects.filter(seen__gt=now - AWAY_AFTER).update(seen=now):
        return None
    last, _ = WebServer.objects.get_or_create(id=1, defaults={"seen": now, "up_since": now})
    is_first = WebServer.objects.filter(seen__lte=now - AWAY_AFTER).update(seen=now, up_since=now)
    return last.seen if is_first else None


def last_outage(since: datetime) -> datetime | None:
    """When the latest outage after `since` ended, or now if it still lasts.

    A server that had stopped before `since` does not count, since commands work without a server.
    """
    now, server = timezone.now(), WebServer.objects.filter(seen__gt=since - AWAY_AFTER).first()
    if server and now - server.seen > AWAY_AFTER:
        return now
    return server.up_since if server and server.up_since > since else None


def is_away(since: datetime) -> bool:
    now = timezone.now()  # read first: a lasting outage "ends" a moment later
    return (last_outage(since) or since) >= now


def record_studies_heartbeat() -> None:
    WebServer.objects.update(studies_seen=timezone.now())


def are_studies_advancing() -> bool:
    """False if their worker is silent, unless the server has only just started."""
    limit = timezone.now() - STUDIES_STUCK_AFTER
    return not WebServer.objects.filter(up_since__lt=limit).exclude(studies_seen__gt=limit).exists()
