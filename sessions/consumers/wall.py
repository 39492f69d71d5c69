"""The tiles of the wall of running attempts."""

from typing import Any
from uuid import UUID

from django.http import QueryDict
from django.utils import timezone

from sessions import seen_answers
from sessions.consumers.page_state import PageStateConsumer
from sessions.fleet import placement, thumbnails
from sessions.models import WITH_DESKTOP, Attempt, State

MAX_TILES = 200
FILTERS = {"study": "team", "run": "run", "category": "version__category"}


class WallConsumer(PageStateConsumer):
    def connect(self) -> None:
        asked = QueryDict(self.scope["query_string"])
        try:
            self.filters = {
                field: value if name == "category" else UUID(value)
                for name, field in FILTERS.items()
                if (value := asked.get(name))
            }
        except ValueError:
            self.close()
            return
        self.sent: dict[str, str] = {}  # by attempt, the checksum of the page's thumbnail
        super().connect() if self.scope["user"].is_authenticated else self.close()

    def state(self) -> dict[str, Any]:
        chosen = Attempt.objects.visible_to(self.scope["user"]).filter(**self.filters)
        chosen = chosen.exclude(priority=placement.AHEAD)
        busy = chosen.filter(state__in=WITH_DESKTOP).on_real_desktops()
        lean = busy.select_related("version").defer("driver", "evidence", "version__definition")
        attempts = [*lean.order_by("created")[: MAX_TILES + 1]]
        pictures = thumbnails.latest(attempts[:MAX_TILES])
        tiles = [self._tile(it, pictures.get(str(it))) for it in attempts[:MAX_TILES]]
        new = (it for it in attempts if str(it) in pictures and str(it) not in self.sent)
        seen_answers.record_shown(self.scope["user"], *new)
        self.sent = {name: thumbnail["checksum"] for name, thumbnail in pictures.items()}
        queued = chosen.filter(state=State.QUEUED).count()
        return {"tiles": tiles, "has_more": len(attempts) > MAX_TILES, "queued": queued}

    def _tile(self, attempt: Attempt, thumbnail: thumbnails.Thumbnail | None) -> dict[str, Any]:
        is_running = attempt.state == State.RUNNING and attempt.began
        is_new = thumbnail and thumbnail["checksum"] != self.sent.get(str(attempt))
        waiting = "Waiting for its provider" if attempt.cause else ""
        state = waiting if is_running else attempt.get_state_display()
        return {
            "url": attempt.get_absolute_url(),
            "task": attempt.version.title,
            "actor": attempt.actor,
            "kind": attempt.get_kind_display().lower(),
            "notice": state or ("" if attempt.may_watch else "Has not agreed to be watched"),
            "seconds": (timezone.now() - is_running).total_seconds() if is_running else None,
            "steps": thumbnail["steps"] if thumbnail else None,
            "picture": thumbnail["picture"] if thumbnail and is_new else None,
        }
