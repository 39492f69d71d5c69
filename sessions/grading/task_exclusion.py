"""Takes a task's attempts out of reports and trajectories, and puts them back."""

from django.utils import timezone

from humangap.common.errors import Refusal
from sessions.fields import storable
from sessions.models import SetAside

MAX_REASON = 500


def set_aside(task_id: str, reason: str, by: str) -> SetAside:
    reason = " ".join(storable(reason).split())
    if not 0 < len(reason) <= MAX_REASON:
        raise Refusal(f"The report shows the reason. Give one of 1 to {MAX_REASON} characters.")
    said = {"reason": reason, "by": by, "at": timezone.now()}
    return SetAside.objects.update_or_create(task_id=task_id, defaults=said)[0]


def restore(task_id: str) -> bool:
    """False if it was not set aside."""
    return bool(SetAside.objects.filter(task_id=task_id).delete()[0])
