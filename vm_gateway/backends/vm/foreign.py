"""A throw-away copy of a machine that a user added. It boots anew for each attempt."""

import asyncio
import os
from pathlib import Path

from vm_gateway import wire
from vm_gateway.backends.interface import Spec
from vm_gateway.backends.vm import artefacts, foreign_domain
from vm_gateway.backends.vm.guest_server import GuestServer
from vm_gateway.backends.vm.machine import OWN, Machine
from vm_gateway.errors import DesktopFault
from vm_gateway.guest.channels import stream_pair
from vm_gateway.images.image_store import DOMAIN, Image, stamp

POLL_SECONDS = 1


class ForeignMachine(Machine):
    is_foreign = True

    def __init__(self, image: Image, spec: Spec, acceleration: str, folder: Path) -> None:
        super().__init__(spec, acceleration, folder)
        self._image = image
        own = os.open(folder, os.O_PATH)  # its path may be too long for a socket
        self._cleanup.callback(os.close, own)
        self._sockets = Path(f"/proc/self/fd/{own}")

    async def boot(self) -> None:
        image, xml = self._image, (self._image.folder / DOMAIN).read_text()
        for name, known in image.files.items():
            if stamp(Path(name)) != known:
                raise DesktopFault(f"{name} has changed or gone. Run `humangap image add` again.")
        for number, (disk, kind) in enumerate(foreign_domain.disks(foreign_domain.confined(xml))):
            overlay = ["-f", "qcow2", "-F", kind, "-b", str(disk), f"{self._folder}/disk-{number}"]
            await artefacts.run("qemu-img", "create", *overlay)
        described = foreign_domain.describe(xml, self._spec, self.kind.partition("/")[2], OWN)
        (self._folder / "domain.xml").write_text(described)
        readable = {Path(name): Path(name) for name in image.files}
        await self.start_embedded(readable, port=foreign_domain.SERVER_PORT)

    async def connect_screen(self) -> wire.Stream:
        return await asyncio.open_unix_connection(self._sockets / "screen", limit=2**20)

    async def allow_sudo(self, allowed: bool) -> None:
        """Its accounts are as its owner made them."""

    async def _wake(self, port: asyncio.Queue[wire.Stream]) -> None:
        server = GuestServer(str(self._sockets / "server"), self._image.system, self.slowness)
        while not await server.is_up():
            await asyncio.sleep(POLL_SECONDS)
        self.helper, theirs = await stream_pair()
        self._cleanup.callback(self.helper[1].close)
        self._cleanup.callback(asyncio.create_task(server.serve(theirs)).cancel)
