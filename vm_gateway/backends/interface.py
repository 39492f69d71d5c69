"""What the gateway needs of a back end."""

import asyncio
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from vm_gateway import wire
from vm_gateway.errors import DesktopFault
from vm_gateway.images.image_store import Image

Network = Literal["none", "internet"]

DESKTOP_MEMORY_BYTES = 2**31
DESKTOP_CORES = 2
SESSION_SECONDS = 60
GUEST = Path(__file__).parent.parent / "guest"


class Spec(NamedTuple):
    """All that a task decides about its desktop before set-up."""

    width: int
    height: int
    network: Network = "none"


class Desktop(Protocol):
    """One running copy of an image. It ends with the process that started it."""

    helper: wire.Stream
    # For the attempt's conditions: the back end with its acceleration.
    kind: str
    # By how much every wait for it is longer than on real hardware.
    slowness: float
    # A user's own machine: OSWorld's guest server is its helper, and its keyboard is hardware.
    is_foreign: bool

    async def connect_screen(self) -> wire.Stream:
        """Open a new connection to its RFB server, which asks for no password."""

    async def allow_sudo(self, allowed: bool) -> None:
        """Where the back end gives root, switch the account's sudo. It starts switched off."""

    async def wait(self) -> str:
        """Return once it has died, with the cause. The actor cannot bring that about."""

    async def stop(self) -> None:
        """End all of its processes. A second call does nothing."""


class Backend(Protocol):
    gives_root: bool
    # What one desktop at work takes of the host, from which its capacity follows.
    usual_memory_bytes: int
    max_disk_bytes: int

    def problem(self) -> str | None:
        """Why it cannot work on this host, with the remedy."""

    async def start(self, image: Image, spec: Spec, folder: Path) -> Desktop:
        """Start a desktop whose screen and helper answer, or raise DesktopFault.

        `folder` is empty and private, and the caller deletes it after `stop`.
        """


async def start_session(desktop: Desktop) -> None:
    """Draw the panel and the desktop, unless they are drawn."""
    if desktop.is_foreign:
        return
    seconds = SESSION_SECONDS * desktop.slowness
    request = {"op": "run", "argv": ["desktop-session"], "seconds": seconds, "limit": 2**20}
    desktop.helper[1].write(wire.pack(request))
    reply, output = await asyncio.wait_for(wire.receive(desktop.helper[0]), 2 * seconds)
    if reply.get("code") != 0:
        cause = reply.get("refused") or output[-500:].decode(errors="replace")
        raise DesktopFault(f"The desktop's session did not start: {cause}")
