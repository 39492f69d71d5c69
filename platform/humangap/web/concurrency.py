"""Limits how many requests run at once. The others wait in the order of their arrival.

Django gives each request a thread. In a crowd, the thread that holds the database's lock would
share the interpreter with hundreds of others, and every request would time out waiting for it.
"""

import asyncio
import contextlib

from sessions.consumers.vnc_proxy import Application, Message, Receive, Send

PAGE_SLOTS = 3
# A request gives up its slot after this long, since it may be waiting for Prolific, say.
SLOT_SECONDS = 2
# Agents' requests wait for their desktops, so they queue apart from people's, and briefly.
API, API_SLOT_SECONDS = "/api/", 0.03


class ConcurrencyLimit:
    def __init__(self, inner: Application) -> None:
        self._inner = inner
        self._pages = asyncio.Semaphore(PAGE_SLOTS), SLOT_SECONDS
        self._api = asyncio.Semaphore(1), API_SLOT_SECONDS

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        slots, seconds = self._api if scope["path"].startswith(API) else self._pages
        is_answered = asyncio.Event()

        async def send_and_signal(message: Message) -> None:
            is_answered.set()
            await send(message)

        async def release_slot() -> None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(is_answered.wait(), seconds)
            slots.release()

        await slots.acquire()
        ending = asyncio.create_task(release_slot())
        try:
            await self._inner(scope, receive, send_and_signal)
        finally:
            is_answered.set()
            await asyncio.shield(ending)
