"""Characters that a US keyboard lacks. The X server puts each on one of about 130 spare keys."""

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


class SpareKeys:
    def __init__(
        self,
        ask_helper: Callable[[wire.Message], Awaitable[object]],
        await_rest: Callable[[float, float], Awaitable[object]],
        slowness: float,
    ) -> None:
        self._ask_helper, self._await_rest = ask_helper, await_rest
        self._seconds = RESET_SECONDS * slowness
        self._used: set[int] = set()

    def before_press(self, symbol: int, held: set[int]) -> bytes:
        """What the server must get first.

        It puts a new character on the layout of the keyboard that was used last: at the start, and
        after xdotool, that is not its own. The press then brings its own layout back, without the
        character. Any key that is pressed before prevents that, and Shift does nothing else.
        """
        if is_on_the_keyboard(symbol):
            return b""
        self._used.add(symbol)
        return b"" if held else TAP_OF_SHIFT

    async def free(self) -> None:
        """Reset the layout before the keys run out, since the server then drops new characters."""
        if len(self._used) >= MAX_USED_KEYS:
            await self._await_rest(IDLE_SECONDS, self._seconds)  # apps look a key up only late
            self._used.clear()
            reset = {"argv": ["setxkbmap", "us"], "seconds": self._seconds, "limit": 2**16}
            await self._ask_helper({"op": "run", **reset})

    async def keep_free(self) -> None:
        """For a person, whose keys do not wait."""
        with contextlib.suppress(DesktopFault):
            while True:
                await self.free()
                await asyncio.sleep(POLL_SECONDS)
