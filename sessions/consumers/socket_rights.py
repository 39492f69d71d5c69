"""Works out what a websocket's user may do, and closes the socket when that changes."""

import asyncio
import contextlib
from functools import partial
from typing import NamedTuple

from channels.auth import AuthMiddlewareStack
from channels.db import database_sync_to_async
from django.contrib.auth import get_user
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from sessions.consumers.vnc_proxy import Application, Message, Receive, Send
from sessions.models import Attempt

EVERY_SECONDS = 2
CHANGED = 4403  # the closing code, on which static/sockets.js reloads the page


class Rights(NamedTuple):
    user: int | None
    is_superuser: bool
    is_actor: bool = False
    may_see: bool = False
    may_watch: bool = False


def while_rights_last(inner: Application) -> Application:
    """Wrap a consumer, which then finds `rights`, `user` and `session` in its scope."""
    stack: Application = AuthMiddlewareStack(partial(_guarded, inner))
    return stack


async def _guarded(inner: Application, scope: Message, receive: Receive, send: Send) -> None:
    rights = await read(scope)
    has_changed = False

    async def send_unless_changed(message: Message) -> None:
        if not has_changed:
            await send(message)

    async def close_on_change() -> None:
        nonlocal has_changed
        while not has_changed:
            await asyncio.sleep(EVERY_SECONDS)
            # A restart of the database must not take anyone's screen.
            with contextlib.suppress(OperationalError, InterfaceError):
                has_changed = await read(scope) != rights
        with contextlib.suppress(OSError):  # the browser has gone
            await send({"type": "websocket.close", "code": CHANGED})

    # A participant reaches only their own desktop, which a withdrawal closes.
    checking = asyncio.create_task(close_on_change()) if rights.user else None
    try:
        await inner(scope | {"rights": rights}, receive, send_unless_changed)
    finally:
        if checking:
            checking.cancel()


@database_sync_to_async
def read(scope: Message) -> Rights:
    request = HttpRequest()
    request.session = scope["session"].__class__(scope["session"].session_key)  # read anew
    user = get_user(request)
    ours = Attempt.objects.filter(id=scope["url_route"]["kwargs"].get("attempt_id"))
    if not (attempt := ours.only("kind", "owner", "actor", "may_watch").first()):
        return Rights(user.pk, user.is_superuser)
    may_see = ours.visible_to(user).exists()
    is_actor = attempt.is_actor(user, request.session)
    return Rights(user.pk, user.is_superuser, is_actor, may_see, may_see and attempt.may_watch)
