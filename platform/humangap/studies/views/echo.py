"""The websocket by which the device check measures its round trip."""

from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer

from sessions.models import ACTORS

MAX_ECHOES = 20


class EchoConsumer(AsyncWebsocketConsumer):
    channel_layer_alias = None
    echoes = 0

    async def connect(self) -> None:
        await (self.accept() if await self.scope["session"].aget(ACTORS) else self.close())

    async def receive(self, **_: Any) -> None:
        self.echoes += 1
        await (self.send("") if self.echoes <= MAX_ECHOES else self.close())
