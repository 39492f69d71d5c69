"""websockify, with a token plug-in that leads a browser to the gateway's socket for its role."""

import logging
from dataclasses import dataclass

from websockify.websocketproxy import WebSocketProxy

from vm_gateway import tokens
from vm_gateway.paths import GatewayPaths
from vm_gateway.websockify.backpressure import WaitingHandler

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


def serve(paths: GatewayPaths, secret: str, listener: int | None = None) -> None:
    """On a unix socket, or with TLS on `listener` for a web server on another machine."""
    logging.getLogger("websocket").setLevel(logging.ERROR)  # below that, its lines hold tokens
    paths.websockify.unlink(missing_ok=True)
    where = (
        {"unix_listen": str(paths.websockify), "unix_listen_mode": 0o600}
        if listener is None
        else {"listen_fd": listener, "cert": str(paths.certificate), "ssl_only": True}
    )
    plugin = SignedTokens(paths, secret)
    proxy = WebSocketProxy(
        WaitingHandler, token_plugin=plugin, heartbeat=HEARTBEAT_SECONDS, **where
    )
    proxy.start_server()
