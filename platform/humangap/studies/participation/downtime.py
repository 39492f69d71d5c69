"""Makes up to participants for the time in which the web server was down."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from humangap.studies.models import SEATED, Participant, Round, Stage
from sessions.fleet import uptime

# The consent and the device check do not report that their reader is still there.
STILL_READING_AFTER = timedelta(minutes=5)


@transaction.atomic
def send_heartbeat() -> None:
    """Record that the web server is up, and make up once for an outage that has just ended."""
    if not (began := uptime.record_heartbeat()):
        return
    inside = Participant.objects.exclude(stage=Stage.OUT)
    for round in Round.objects.filter(id__in=inside.values("entry__round")).order_by("id"):
        for participant in inside.filter(entry__round=round.locked()):
            _make_up_for(participant, began)


def _make_up_for(participant: Participant, began: datetime) -> None:
    """Stop the outage from counting towards the participant's wait, or as their absence."""
    now = timezone.now()
    lost = now - began
    was_there = participant.stage in (Stage.WAITING, *SEATED) or (
        participant.stage != Stage.AWAY and began - participant.seen < STILL_READING_AFTER
    )
    if was_there and participant.arrived < began + uptime.AWAY_AFTER:
        participant.downtime_seconds += lost.total_seconds()
        participant.is_cut_off = bool(participant.consented)
    participant.since = min(now, participant.since + lost)
    participant.seen = min(now, participant.seen + lost)
    participant.save(update_fields=["downtime_seconds", "is_cut_off", "since", "seen"])
