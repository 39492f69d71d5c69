"""The websocket by which a person's page reports that it is there, and how slow its line is."""

import asyncio
import contextlib
import time
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db.models import F
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from sessions.lifecycle.presence import CUT_OFF_AFTER
from sessions.models import Presence, State

EVERY_SECONDS = 2
MAX_SAMPLES = 200
MAX_REPORT_BYTES = 500
CLOSED_BY_BROWSER = (1000, 1001)


class Report(BaseModel, allow_inf_nan=False):
    tab: str = Field(max_length=40)
    is_connected: bool
    width: int = Field(ge=0, le=10**5)
    height: int = Field(ge=0, le=10**5)
    scale: float = Field(ge=0, le=100)
    pixel_ratio: float = Field(ge=0, le=100)
    unfocused_seconds: float = Field(ge=0)  # since the last report


class HeartbeatConsumer(AsyncWebsocketConsumer):
    """The server asks, since a browser slows the timers of a hidden tab, but not its answers."""

    channel_layer_alias = None  # so it goes on without Redis
    asked_at: float | None = None
    asking: asyncio.Task[None] | None = None
    tab = ""

    async def connect(self) -> None:
        self.attempt_id = self.scope["url_route"]["kwargs"]["attempt_id"]
        if self.scope["rights"].is_actor:
            await self.accept()
            self.asking = asyncio.create_task(self._ask(0))
        else:
            await self.close()

    async def receive(self, text_data: str | None = None, **_: Any) -> None:
        asked_at, self.asked_at = self.asked_at, None
        report = None
        with contextlib.suppress(ValidationError):
            report = Report.model_validate_json((text_data or "")[:MAX_REPORT_BYTES])
        if asked_at is None or report is None:
            await self.close()
            return
        self.tab = report.tab
        await self._store(report, round(1000 * (time.monotonic() - asked_at)))
        self.asking = asyncio.create_task(self._ask(EVERY_SECONDS if report.is_connected else 0.5))

    async def disconnect(self, code: int) -> None:
        if self.asking:
            self.asking.cancel()
        if self.tab:
            change = {"has_left": True} if code in CLOSED_BY_BROWSER else {"drops": F("drops") + 1}
            await Presence.objects.filter(attempt=self.attempt_id, tab=self.tab).aupdate(**change)

    async def _ask(self, after_seconds: float) -> None:
        await asyncio.sleep(after_seconds)
        self.asked_at = time.monotonic()
        with contextlib.suppress(OSError):  # the browser has gone
            await self.send("?")

    @database_sync_to_async
    def _store(self, report: Report, round_trip_ms: int) -> None:
        ours = Presence.objects.filter(attempt=self.attempt_id, tab=report.tab)
        known = report.is_connected and ours.filter(attempt__state=State.RUNNING).first()
        if not known:
            return
        now = timezone.now()
        elapsed = now - (known.seen or now)
        ours.update(
            seen=now,
            returned=now if elapsed > CUT_OFF_AFTER else known.returned,
            has_left=False,
            round_trips_ms=[*known.round_trips_ms, round_trip_ms][-MAX_SAMPLES:],
            viewport=f"{report.width}x{report.height}",
            scale=report.scale,
            pixel_ratio=report.pixel_ratio,
            unfocused_seconds=known.unfocused_seconds
            + min(report.unfocused_seconds, elapsed.total_seconds()),
        )
