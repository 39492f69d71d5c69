"""What the gateway needs of a back end."""

from pathlib import Path
from typing import NamedTuple, Protocol

from vm_gateway.images import Image
from vm_gateway.wire import Stream


class ScreenSize(NamedTuple):
    width: int
    height: int


class Desktop(Protocol):
    """One running copy of an image. It ends with the process that started it."""

    helper: Stream

    async def connect_screen(self) -> Stream:
        """Open a new connection to its RFB server, which asks for no password."""

    async def wait(self) -> str:
        """Return once it has died, with the cause. The actor cannot bring that about."""

    async def stop(self) -> None:
        """End all of its processes. A second call does nothing."""


class Backend(Protocol):
    gives_root: bool

    def problem(self) -> str | None:
        """Why it cannot work on this host, with the remedy."""

    async def start(self, image: Image, screen: ScreenSize, folder: Path) -> Desktop:
        """Start a desktop whose screen and helper answer, or raise DesktopFault.

        `folder` is empty and private, and the caller deletes it after `stop`.
        """
