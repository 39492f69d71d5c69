"""Lets requests in a few at a time, in the order of their arrival.

Django gives each request a thread. In a crowd, the one that holds the database's lock would share
the interpreter with hundreds of others, and every request would wait for it until it gave up.
"""

import asyncio
import contextlib

from sessions.consumers.vnc_proxy import Application, Message, Receive, Send

AT_ONCE = 3
# A request that waits for something else, such as Prolific, must not hold up the rest.
TURN_SECONDS = 2
# Agents' requests wait for their desktops, so they queue apart from people's, and briefly.
API, API_TURN_SECONDS = "/api/", 0.03


class InTurns:
    def __init__(self, inner: Application) -> None:
        self._inner = inner
        self._pages = asyncio.Semaphore(AT_ONCE), TURN_SECONDS
        self._api = asyncio.Semaphore(1), API_TURN_SECONDS

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        turns, seconds = self._api if scope["path"].startswith(API) else self._pages
        is_answered = asyncio.Event()

        async def send_and_note(message: Message) -> None:
            is_answered.set()
            await send(message)

        async def end_turn() -> None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(is_answered.wait(), seconds)
            turns.release()

        await turns.acquire()
        ending = asyncio.create_task(end_turn())
        try:
            await self._inner(scope, receive, send_and_note)
        finally:
            is_answered.set()
            await asyncio.shield(ending)
