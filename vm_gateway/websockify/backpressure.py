"""websockify's own loop queues without limit for a side that does not read. This one waits."""

import select
import socket
import time

from websockify.websocketproxy import ProxyRequestHandler


class WaitingHandler(ProxyRequestHandler):
    def do_proxy(self, target: socket.socket) -> None:
        """Reads from a side only once the other has taken all that came before."""
        target.setblocking(False)
        to_browser, to_target, pinged_at = b"", b"", time.monotonic()
        while True:
            readers = [*([] if to_browser else [target]), *([] if to_target else [self.request])]
            writers = [*([self.request] if to_browser else []), *([target] if to_target else [])]
            readable, writable, _ = select.select(readers, writers, [], 1)
            if self.request in writable:
                self.send_frames([to_browser])  # this socket blocks until it has taken them
                to_browser = b""
            if target in writable:
                to_target = to_target[target.send(to_target) :]
            if self.request in readable:
                frames, closed = self.recv_frames()
                to_target = b"".join(frames)
                if closed:
                    target.settimeout(1)
                    target.sendall(to_target)
                    raise self.CClose(closed["code"], closed["reason"])
            if target in readable and not (to_browser := target.recv(self.buffer_size)):
                raise self.CClose(1000, "Target closed")
            if self.server.heartbeat and time.monotonic() > pinged_at + self.server.heartbeat:
                pinged_at = time.monotonic()
                self.send_ping()
