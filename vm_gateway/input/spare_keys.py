"""Typing characters that a US keyboard lacks.

The X server maps each such character to one of about 130 spare key codes, which can run out.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from humangap.protocol.keysyms import SHIFT, is_on_the_keyboard
from vm_gateway import wire
from vm_gateway.errors import DesktopFault
from vm_gateway.rfb.codec import KeyInput

MAX_USED_KEYS = 80
IDLE_SECONDS, RESET_SECONDS, POLL_SECONDS = 0.1, 10, 0.5
TAP_OF_SHIFT = KeyInput(SHIFT, down=True).encode() + KeyInput(SHIFT, down=False).encode()

AwaitIdle = Callable[[float, float], Awaitable[bool]]


class SpareKeys:
    def __init__(self, ask_helper: wire.AskHelper, await_idle: AwaitIdle, slowness: float) -> None:
        self._ask_helper, self._await_idle = ask_helper, await_idle
        self._seconds = RESET_SECONDS * slowness
        self._used: set[int] = set()

    def before_press(self, symbol: int, held: set[int]) -> bytes:
        """The RFB messages to send before this key goes down.

        The server adds a new character to the layout of the keyboard that was used last. At the
        start, and after xdotool, that is not the VNC keyboard, whose key press then restores its
        own layout without the character. A tap of Shift switches keyboards first, harmlessly.
        """
        if is_on_the_keyboard(symbol):
            return b""
        self._used.add(symbol)
        return b"" if held else TAP_OF_SHIFT

    async def free(self) -> None:
        """Reset the layout before the keys run out, since the server then drops new characters."""
        if len(self._used) >= MAX_USED_KEYS:
            await self._await_idle(IDLE_SECONDS, self._seconds)  # apps may not have read the keys
            self._used.clear()
            reset = {"argv": ["setxkbmap", "us"], "seconds": self._seconds, "limit": 2**16}
            await self._ask_helper({"op": "run", **reset})

    async def keep_free(self) -> None:
        """Free keys in the background, since a person's input cannot be made to wait for it."""
        with contextlib.suppress(DesktopFault):
            while True:
                await self.free()
                await asyncio.sleep(POLL_SECONDS)
