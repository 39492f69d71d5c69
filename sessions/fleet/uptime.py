"""Whether the web server is there. People and the API's agents can do nothing without it."""

from datetime import datetime, timedelta

from django.utils import timezone

from sessions.models import WebServer

EVERY_SECONDS = 2
AWAY_AFTER = timedelta(seconds=6)


def record_heartbeat() -> datetime | None:
    """If this ends an outage, one of the servers is told when that began."""
    now = timezone.now()
    if WebServer.objects.filter(seen__gt=now - AWAY_AFTER).update(seen=now):
        return None
    last, _ = WebServer.objects.get_or_create(id=1, defaults={"seen": now, "up_since": now})
    is_first = WebServer.objects.filter(seen__lte=now - AWAY_AFTER).update(seen=now, up_since=now)
    return last.seen if is_first else None


def last_outage(since: datetime) -> datetime | None:
    """When the newest outage after that moment ended. While one lasts, that is now.

    A server that was gone before that moment is not missed: commands work without one.
    """
    now, server = timezone.now(), WebServer.objects.filter(seen__gt=since - AWAY_AFTER).first()
    if server and now - server.seen > AWAY_AFTER:
        return now
    return server.up_since if server and server.up_since > since else None


def is_away(since: datetime) -> bool:
    now = timezone.now()
    return (last_outage(since) or since) >= now
