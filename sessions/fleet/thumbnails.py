"""Each host puts its desktops' thumbnails in Redis, for as long as someone looks at the wall."""

import base64
import contextlib
import hashlib
from collections.abc import Iterable
from typing import TypedDict

from django.core.cache import caches
from redis import RedisError

from sessions.eventlog.replay_data import Reel
from sessions.models import Attempt, State
from vm_gateway.errors import DesktopFault

WANTED, KEPT_SECONDS = "wanted", 10


class Thumbnail(TypedDict):
    picture: str  # as an address
    checksum: str
    steps: int


class Publisher:
    def __init__(self) -> None:
        self._reels: dict[str, Reel] = {}

    def publish(self) -> None:
        with contextlib.suppress(RedisError):  # the wall does without pictures meanwhile
            running = Attempt.objects.here().filter(state=State.RUNNING, may_watch=True)
            watched = running.only("kind") if caches["thumbnails"].get(WANTED) else []
            self._reels = {str(it): self._reels.get(str(it), Reel(it)) for it in watched}
            for attempt in watched:
                with contextlib.suppress(DesktopFault):
                    caches["thumbnails"].set(str(attempt), self._of(attempt), KEPT_SECONDS)

    def _of(self, attempt: Attempt) -> Thumbnail:
        jpeg, reel = attempt.desktop.thumbnail(), self._reels[str(attempt)]
        reel.catch_up()
        picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        return {
            "picture": picture,
            "checksum": hashlib.sha256(jpeg).hexdigest(),
            "steps": len(reel),
        }


def latest(attempts: Iterable[Attempt]) -> dict[str, Thumbnail]:
    try:
        caches["thumbnails"].set(WANTED, True, KEPT_SECONDS)
        return caches["thumbnails"].get_many([str(it) for it in attempts if it.may_watch])
    except RedisError:
        return {}
