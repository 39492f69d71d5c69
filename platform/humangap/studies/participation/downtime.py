"""While the web server is away no participant can be seen, and that must not count against them."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from humangap.studies.models import SEATED, Participant, Round, Stage
from sessions.fleet import uptime

# The consent and the device check do not report that their reader is still there.
STILL_READING_AFTER = timedelta(minutes=5)


@transaction.atomic
def send_heartbeat() -> None:
    """The web server's. One transaction, so that each outage is made up for exactly once."""
    if not (began := uptime.record_heartbeat()):
        return
    inside = Participant.objects.exclude(stage=Stage.OUT)
    for round in Round.objects.filter(id__in=inside.values("entry__round")).order_by("id"):
        for participant in inside.filter(entry__round=round.locked()):
            _make_up_for(participant, began)


def _make_up_for(participant: Participant, began: datetime) -> None:
    """Their waits and their time to come back go on from where they were."""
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
