"""The server's side of static/updates.js: a websocket that keeps a page up to date."""

import math
import time
from typing import Any

from channels.generic.websocket import JsonWebsocketConsumer

MIN_SECONDS_APART = 0.25


class PageStateConsumer(JsonWebsocketConsumer):
    """Sends the page's state on connecting, on request, and when a change is announced.

    The state is read anew each time, so a page that is late or has reconnected misses nothing.
    """

    requested_at = -math.inf

    def state(self) -> dict[str, Any]:
        raise NotImplementedError

    def connect(self) -> None:
        self.accept()
        self.send_json(self.state())

    def receive(self, *_args: Any, **_kwargs: Any) -> None:
        previous, self.requested_at = self.requested_at, time.monotonic()
        if self.requested_at - previous < MIN_SECONDS_APART:
            self.close()
        else:
            self.send_json(self.state())

    def changed(self, _announcement: dict[str, Any]) -> None:
        self.send_json(self.state())
