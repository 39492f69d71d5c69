"""Passes noVNC's websocket on to the right host's websockify, so a browser needs only one port."""

import contextlib
import logging
import ssl
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qs, urlencode

from channels.db import database_sync_to_async
from django.conf import settings
from websockets import ConnectionClosed, InvalidHandshake
from websockets.asyncio.client import ClientConnection, connect, unix_connect

from humangap.common import logs
from sessions.models import Attempt, Host
from vm_gateway import tokens, wire

logger = logging.getLogger(__name__)

OPTIONS: dict[str, Any] = {"compression": None, "max_size": None, "close_timeout": 1}
OPTIONS["ping_interval"] = None  # websockify sends its own

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[..., Awaitable[None]]


async def screen(scope: Message, receive: Receive, send: Send) -> None:
    await receive()  # the request to connect
    with logs.about(scope["url_route"]["kwargs"]["attempt_id"]):
        relay = await _connect(scope)
    if not relay:
        await send({"type": "websocket.close"})
        return
    async with relay:
        await send({"type": "websocket.accept"})
        await wire.first_of(_to_desktop(receive, relay), _to_browser(relay, send))


async def _connect(scope: Message) -> ClientConnection | None:
    token = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
    grant = tokens.verify(settings.SECRET_KEY, token)
    if not grant or grant.attempt != str(scope["url_route"]["kwargs"]["attempt_id"]):
        return None
    if not (scope["rights"].is_actor or (scope["rights"].may_watch and grant.role != "actor")):
        return None
    if not (host := await database_sync_to_async(_host_of)(grant.attempt)):
        return None
    path = f"/?{urlencode({'token': token})}"
    try:
        if not host.address:
            socket = str(settings.GATEWAY.websockify)
            return await unix_connect(socket, f"ws://localhost{path}", **OPTIONS)
        # The host made its certificate itself and announced it, so that one alone is trusted.
        pinned = ssl.create_default_context(cadata=host.certificate)
        pinned.check_hostname = False
        return await connect(f"wss://{host.address}{path}", ssl=pinned, proxy=None, **OPTIONS)
    except (OSError, InvalidHandshake) as error:
        logger.warning("A browser was not connected to the host %s: %s", host, error)
        return None


def _host_of(attempt_id: str) -> Host | None:
    names = Attempt.objects.filter(id=attempt_id).values("host")
    return Host.objects.filter(name__in=names).defer("images").first()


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
