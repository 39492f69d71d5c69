"""Relays RFB between a browser and a desktop. Only what the browser sends is filtered."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable

from vm_gateway import wire
from vm_gateway.rfb import codec

logger = logging.getLogger(__name__)

# A person sends under 200 a second, but a stalled network delivers many seconds' worth at once.
MAX_MESSAGES = 10_000
MAX_MESSAGES_SECONDS = 10
MAX_CLIPBOARD_BYTES_IN_ALL = 2**22
# A viewer's requests for the full screen are throttled, since the X server takes no input while it
# encodes. noVNC makes only one such request.
FULL_UPDATE_SECONDS = 1

OnInput = Callable[[codec.Input], None]


async def relay(browser: wire.Stream, desktop: wire.Stream, on_input: OnInput | None) -> None:
    """Return when either side closes. The caller closes both. A viewer has no `on_input`."""
    requests = _filter_requests(browser[0], desktop[1], on_input)
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            await wire.first_of(requests, wire.copy(desktop[0], browser[1]))
    except codec.ProtocolError as error:
        logger.warning("Closed a browser's connection: %s.", error)


async def _filter_requests(
    browser: asyncio.StreamReader, desktop: asyncio.StreamWriter, on_input: OnInput | None
) -> None:
    await codec.relay_greeting(browser, desktop)
    since, count, pasted, full_at = time.monotonic(), 0, 0, -math.inf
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
            if not on_input and codec.is_full_update_request(message):
                await asyncio.sleep(full_at + FULL_UPDATE_SECONDS - time.monotonic())
                full_at = time.monotonic()
            desktop.write(message)
        elif on_input:
            on_input(message)
        await desktop.drain()
