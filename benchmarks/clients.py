"""RFB over a websocket, at far less cost than a browser, so that many fit beside the server."""

import contextlib
import struct
import threading
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from websockets import ConnectionClosed
from websockets.sync.client import connect
from websockets.typing import Origin

from vm_gateway.client import RemoteDesktop
from vm_gateway.rfb import codec
from vm_gateway.rfb.screen import BGRX

COPY, TIGHT, QUALITY_9, COMPRESSION_2, LAST_RECTANGLE, CURSOR = 1, 7, -23, -254, -224, -239
AS_NOVNC = [COPY, TIGHT, QUALITY_9, COMPRESSION_2, LAST_RECTANGLE, CURSOR]
# The bytes that the server sends, and the answer to them.
GREETING = (12, codec.VERSION), (2, codec.NO_SECURITY), (4, codec.SHARED)
SIDE = 16
# An app would add its own, uneven delay to both sides of the comparison.
LAMP = f"""
from Xlib import X, display
screen = display.Display()
window = screen.screen().root.create_window(
    0, 0, {SIDE}, {SIDE}, 0, X.CopyFromParent, override_redirect=True, event_mask=X.KeyPressMask)
window.map()
window.set_input_focus(X.RevertToParent, X.CurrentTime)
screen.sync()
open("lit", "w").close()
shade = 0
while True:
    if screen.next_event().type == X.KeyPress:
        shade ^= 0xFFFFFF
        window.change_attributes(background_pixel=shade)
        window.clear_area()
        screen.flush()
"""


class Endpoint(NamedTuple):
    address: str
    cookie: str = ""


class Client:
    def __init__(self, endpoint: Endpoint, encodings: list[int]) -> None:
        self._socket = connect(
            endpoint.address,
            origin=Origin(f"http://{urlsplit(endpoint.address).netloc}"),
            additional_headers={"Cookie": endpoint.cookie},
            proxy=None,
            compression=None,
            max_size=None,
            open_timeout=60,
        )
        self._unread = b""
        self.send, self.close = self._socket.send, self._socket.close
        for length, answer in GREETING:
            self._take(length)
            self.send(answer)
        *self.size, name_length = struct.unpack(">HH16xI", self._take(24))
        self._take(name_length)
        self.send(BGRX + codec.set_encodings(encodings))

    def _take(self, length: int) -> bytes:
        while len(self._unread) < length:
            self._unread += self._socket.recv(60, decode=False)
        taken, self._unread = self._unread[:length], self._unread[length:]
        return taken


class Looker(Client):
    """It takes every change in noVNC's encoding, and draws none."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, AS_NOVNC)
        self.received = 0
        self.send(codec.request_update(*self.size, incremental=False))
        threading.Thread(target=self._look, daemon=True).start()

    def _look(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            for data in self._socket:
                self.received += len(data)
                self.send(codec.request_update(*self.size, incremental=True))


class Probe(Client):
    """It presses a key, and waits for the lamp to change."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, [codec.RAW])
        self.send(codec.request_update(SIDE, SIDE, incremental=False))
        self._lamp = self._picture()

    def milliseconds(self) -> float:
        self.send(codec.request_update(SIDE, SIDE, incremental=True))
        time.sleep(0.04)  # past the X server's frame timer, as between a typist's keys
        began = time.perf_counter()
        self.send(codec.KeyInput(ord("a"), down=True).encode())
        lamp = self._picture()
        taken = 1000 * (time.perf_counter() - began)
        self.send(codec.KeyInput(ord("a"), down=False).encode())
        assert lamp != self._lamp
        self._lamp = lamp
        return taken

    def _picture(self) -> bytes:
        assert struct.unpack(">BxH4Hi", self._take(16)) == (0, 1, 0, 0, SIDE, SIDE, codec.RAW)
        return self._take(4 * SIDE * SIDE)


def light_lamp(desktop: RemoteDesktop) -> None:
    desktop.launch(["python", "-c", LAMP])
    assert desktop.run(["sh", "-c", "until [ -e lit ]; do sleep 0.05; done"]).code == 0
    desktop.settle(10)
