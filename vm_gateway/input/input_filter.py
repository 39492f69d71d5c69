"""A browser's connection to a desktop. The picture passes untouched; input is filtered."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable

from vm_gateway.rfb import codec
from vm_gateway.wire import Stream

logger = logging.getLogger(__name__)

# A hand makes under 200 a second, and a stalled network delivers many seconds' worth at once.
MAX_MESSAGES = 10_000
MAX_MESSAGES_SECONDS = 10
MAX_CLIPBOARD_BYTES_IN_ALL = 2**22
# The X server takes no input while it encodes. noVNC asks for the whole picture only once.
WHOLE_PICTURE_SECONDS = 1


async def relay(
    browser: Stream, desktop: Stream, on_input: Callable[[codec.Input], None] | None
) -> None:
    """Return when either side closes. The caller closes both. A viewer has no `on_input`."""
    both = [
        asyncio.create_task(_pass_picture(desktop[0], browser[1])),
        asyncio.create_task(_filter_requests(browser[0], desktop[1], on_input)),
    ]
    try:
        ended, _ = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        for direction in ended:
            with contextlib.suppress(EOFError, ConnectionError):
                direction.result()
    except codec.ProtocolError as error:
        logger.warning("Closed a browser's connection: %s.", error)
    finally:
        for direction in both:
            direction.cancel()


async def _pass_picture(desktop: asyncio.StreamReader, browser: asyncio.StreamWriter) -> None:
    while data := await desktop.read(2**18):
        browser.write(data)
        await browser.drain()


async def _filter_requests(
    browser: asyncio.StreamReader,
    desktop: asyncio.StreamWriter,
    on_input: Callable[[codec.Input], None] | None,
) -> None:
    await codec.relay_greeting(browser, desktop)
    since, count, pasted, whole_at = time.monotonic(), 0, 0, -math.inf
    while True:
        message = await codec.read_message(browser)
        if time.monotonic() - since > MAX_MESSAGES_SECONDS:
            since, count = time.monotonic(), 0
        count += 1
        pasted += len(message.text) if isinstance(message, codec.ClipboardInput) else 0
        if count > MAX_MESSAGES:
            raise codec.ProtocolError(f"over {MAX_MESSAGES} messages in {MAX_MESSAGES_SECONDS} s")
        if pasted > MAX_CLIPBOARD_BYTES_IN_ALL:
            raise codec.ProtocolError(f"over {MAX_CLIPBOARD_BYTES_IN_ALL} bytes of clipboard")
        if isinstance(message, bytes):
            if not on_input and codec.asks_for_unchanged(message):
                await asyncio.sleep(whole_at + WHOLE_PICTURE_SECONDS - time.monotonic())
                whole_at = time.monotonic()
            desktop.write(message)
        elif on_input:
            on_input(message)
        await desktop.drain()
