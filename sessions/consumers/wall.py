"""The tiles of the wall of running attempts."""

import math
import time
from typing import Any
from uuid import UUID

from channels.generic.websocket import JsonWebsocketConsumer
from django.http import QueryDict
from django.utils import timezone

from sessions import seen_answers
from sessions.fleet import placement, thumbnails
from sessions.models import WITH_DESKTOP, Attempt, State

MAX_TILES = 200
MIN_SECONDS_APART = 0.25
FILTERS = {"study": "team", "run": "run", "category": "version__category"}


class WallConsumer(JsonWebsocketConsumer):
    """The page asks for each update once it has drawn the last, so a slow one builds no queue."""

    def connect(self) -> None:
        asked = QueryDict(self.scope["query_string"])
        try:
            self.filters = {
                field: value.replace("\0", "") if name == "category" else UUID(value)
                for name, field in FILTERS.items()
                if (value := asked.get(name))
            }
        except ValueError:
            self.close()
            return
        self.sent: dict[str, str] = {}
        self.asked_at = -math.inf
        self.accept() if self.scope["user"].is_authenticated else self.close()

    def receive(self, *_args: Any, **_kwargs: Any) -> None:
        if time.monotonic() - self.asked_at < MIN_SECONDS_APART:
            self.close()
            return
        self.asked_at = time.monotonic()
        chosen = Attempt.objects.visible_to(self.scope["user"]).filter(**self.filters)
        chosen = chosen.exclude(priority=placement.AHEAD)
        busy = chosen.filter(state__in=WITH_DESKTOP).on_real_desktops()
        lean = busy.select_related("version").defer("driver", "evidence", "version__definition")
        attempts = [*lean.order_by("created")[: MAX_TILES + 1]]
        pictures = thumbnails.latest(attempts[:MAX_TILES])
        tiles = [
            self._tile(attempt, pictures.get(str(attempt))) for attempt in attempts[:MAX_TILES]
        ]
        new = (it for it in attempts if str(it) in pictures and str(it) not in self.sent)
        seen_answers.record_shown(self.scope["user"], *new)
        self.sent = {name: thumbnail["checksum"] for name, thumbnail in pictures.items()}
        queued = chosen.filter(state=State.QUEUED).count()
        self.send_json({"tiles": tiles, "has_more": len(attempts) > MAX_TILES, "queued": queued})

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
