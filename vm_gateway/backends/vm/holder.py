"""Runs one VM, in a process of its own, since a process can embed only one libvirt.

Usage: holder.py URI DOMAIN_XML [SAVED_STATE]. A line on standard input names a file to save the
VM to. It exits when the VM is gone, and ends the VM when standard input closes.
With OFFERED_PORT, the socket `server` beside DOMAIN_XML leads to that port of its loopback.
"""

import contextlib
import os
import select
import socket
import socketserver
import sys
import threading
from pathlib import Path

import libvirt

POLL_SECONDS = 0.2


def run_events() -> None:
    while True:
        libvirt.virEventRunDefaultImpl()


class Forwarder(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        address = "127.0.0.1", int(os.environ["OFFERED_PORT"])
        with contextlib.suppress(OSError), socket.create_connection(address) as guest:
            other = {guest: self.request, self.request: guest}
            while data := (ready := select.select([*other], [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)


def hold(uri: str, description: str, state: str = "") -> None:
    libvirt.registerErrorHandler(lambda *_: None, None)  # each is raised as well
    libvirt.virEventRegisterDefaultImpl()
    threading.Thread(target=run_events, daemon=True).start()
    if "OFFERED_PORT" in os.environ:
        path = Path(description).with_name("server")
        server = socketserver.ThreadingUnixStreamServer(str(path), Forwarder)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
    connection = libvirt.open(uri)
    if state:
        connection.restore(state)
        (domain,) = connection.listAllDomains()
    else:
        # A daemon ends the VM when we die. An embedded one ends with our process namespace.
        flags = 0 if "embed" in uri else libvirt.VIR_DOMAIN_START_AUTODESTROY
        domain = connection.createXML(Path(description).read_text(), flags)
    while domain.isActive():
        if select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
            if target := sys.stdin.readline().strip():
                domain.save(target)
            else:
                domain.destroy()
            return
    sys.exit("QEMU has ended.")


if __name__ == "__main__":
    try:
        hold(*sys.argv[1:])
    except libvirt.libvirtError as error:
        is_gone = error.get_error_code() == libvirt.VIR_ERR_NO_DOMAIN
        sys.exit("QEMU has ended." if is_gone else f"libvirt: {error}")
