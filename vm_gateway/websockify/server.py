"""websockify, with a token plug-in that leads a browser to the gateway's socket for its role."""

import logging
import select
import socket
import time
from dataclasses import dataclass

from websockify.websocketproxy import ProxyRequestHandler, WebSocketProxy

from vm_gateway import tokens
from vm_gateway.paths import GatewayPaths

HEARTBEAT_SECONDS = 20  # proxies drop a connection that a still screen leaves silent


@dataclass(frozen=True)
class SignedTokens:
    paths: GatewayPaths
    secret: str

    def lookup(self, token: str) -> tuple[str, str] | None:
        grant = tokens.verify(self.secret, token)
        if grant and (browser_socket := self.paths.browser_socket(*grant)).exists():
            return "unix_socket", str(browser_socket)
        return None


class BackpressureHandler(ProxyRequestHandler):
    """websockify's own loop queues without limit for a side that does not read."""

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


def serve(paths: GatewayPaths, secret: str, listener: int | None = None) -> None:
    """Listen on a unix socket or, for a web server on another machine, on `listener` with TLS."""
    logging.getLogger("websocket").setLevel(logging.ERROR)  # below that, its lines hold tokens
    paths.websockify.unlink(missing_ok=True)
    where = (
        {"unix_listen": str(paths.websockify), "unix_listen_mode": 0o600}
        if listener is None
        else {"listen_fd": listener, "cert": str(paths.certificate), "ssl_only": True}
    )
    plugin = SignedTokens(paths, secret)
    proxy = WebSocketProxy(
        BackpressureHandler, token_plugin=plugin, heartbeat=HEARTBEAT_SECONDS, **where
    )
    proxy.start_server()
