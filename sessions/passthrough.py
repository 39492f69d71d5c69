"""Passes noVNC's websocket on to websockify, so that a browser needs only one port."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qs, urlencode

from django.conf import settings
from websockets import ConnectionClosed, InvalidHandshake
from websockets.asyncio.client import ClientConnection, unix_connect

from vm_gateway import tokens

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


async def screen(scope: Message, receive: Receive, send: Send) -> None:
    await receive()  # the request to connect
    relay = await _connect(scope)
    if not relay:
        await send({"type": "websocket.close"})
        return
    async with relay:
        await send({"type": "websocket.accept"})
        both = [
            asyncio.create_task(_to_desktop(receive, relay)),
            asyncio.create_task(_to_browser(relay, send)),
        ]
        try:
            await next(asyncio.as_completed(both))
        finally:
            for direction in both:
                direction.cancel()


async def _connect(scope: Message) -> ClientConnection | None:
    token = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
    grant = tokens.verify(settings.SECRET_KEY, token)
    if not grant or grant.attempt != str(scope["url_route"]["kwargs"]["attempt_id"]):
        return None
    try:
        return await unix_connect(
            str(settings.GATEWAY.relay),
            f"ws://localhost/?{urlencode({'token': token})}",
            compression=None,
            max_size=None,
            ping_interval=None,
            close_timeout=1,
        )
    except (OSError, InvalidHandshake):
        return None


async def _to_desktop(receive: Receive, relay: ClientConnection) -> None:
    with contextlib.suppress(ConnectionClosed):
        while (message := await receive())["type"] == "websocket.receive":
            await relay.send(message.get("bytes") or b"")


async def _to_browser(relay: ClientConnection, send: Send) -> None:
    with contextlib.suppress(OSError):  # the browser has gone
        with contextlib.suppress(ConnectionClosed):
            async for data in relay:
                await send({"type": "websocket.send", "bytes": data})
        await send({"type": "websocket.close"})
