"""A viewer that is slow or greedy costs the actor nothing, and the host a bounded amount."""

import asyncio
import contextlib
import io
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest
from PIL import Image

from tests.support import wait_for
from tests.vm_gateway.server.test_gateway import connect, pointer
from vm_gateway.guest.channels import stream_pair
from vm_gateway.input import input_filter
from vm_gateway.rfb import codec

WHOLE = codec.request_update(800, 600, incremental=False)
CHANGES = codec.request_update(800, 600, incremental=True)
GREETING = codec.VERSION + codec.NO_SECURITY + codec.SHARED
TIGHT, ZRLE, LEVEL_2, LEVEL_9 = 7, 16, -254, -247
UPGRADE = b"GET / HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
UPGRADE += b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
PROXY = """
import sys
from websockify.websocketproxy import WebSocketProxy
from vm_gateway.websockify.server import BackpressureHandler
WebSocketProxy(BackpressureHandler, unix_listen=sys.argv[1], unix_listen_mode=0o600,
               unix_target=sys.argv[2]).start_server()
"""


def memory(gateway):
    process = psutil.Process(gateway.pid)
    (server,) = (each for each in process.children(recursive=True) if each.name() == "Xtigervnc")
    return process.memory_info().rss + server.memory_info().rss


def swallow(viewer):
    with contextlib.suppress(OSError):
        while viewer.recv(2**20):
            pass


@pytest.mark.desktop
def test_the_actor_goes_on_beside_viewers_that_flood_or_never_read(gateway, desktop):
    desktop.begin(600, by_browser=True)
    actor, before = connect(desktop, "actor"), memory(gateway)
    deaf, *greedy = viewers = [connect(desktop, "viewer") for _ in range(4)]
    for viewer, encoding in zip(greedy, (codec.RAW, TIGHT, ZRLE), strict=True):
        viewer.sendall(codec.set_encodings([encoding, LEVEL_9]))
        threading.Thread(target=swallow, args=[viewer], daemon=True).start()
    for x in range(100, 130):
        for viewer in viewers:
            viewer.sendall((WHOLE + CHANGES) * 100)  # gigabytes in all
        actor.sendall(codec.PointerInput(x, 200, 0).encode())
        wait_for(lambda x=x: pointer(desktop) == [f"x:{x}", "y:200"])
        assert Image.open(io.BytesIO(desktop.screenshot())).size == (800, 600)
    assert memory(gateway) - before < 100 * 2**20
    assert deaf.recv(1)


def passed_on(messages, on_input):
    async def run():
        (browser, browser_socket), (screen, desktop) = await stream_pair(), await stream_pair()
        relaying = asyncio.create_task(input_filter.relay(browser_socket, screen, on_input))
        browser[1].write(GREETING + messages)
        await desktop[0].readexactly(len(GREETING))
        for _ in range(100):  # turns of the loop, in which all that does not wait gets through
            await asyncio.sleep(0)
        relaying.cancel()
        for stream in (browser, browser_socket, screen):
            stream[1].close()
        with contextlib.closing(desktop[1]):
            return await desktop[0].read()

    return asyncio.run(run())


def test_only_a_viewer_waits_for_a_second_whole_picture(monkeypatch):
    monkeypatch.setattr(input_filter, "FULL_UPDATE_SECONDS", 3600)
    asked = WHOLE + CHANGES + CHANGES + WHOLE
    assert passed_on(asked, on_input=None) == WHOLE + CHANGES + CHANGES
    assert passed_on(asked, on_input=print) == asked


def test_costly_compression_is_not_asked_of_the_desktop():
    asked = codec.set_encodings([TIGHT, LEVEL_9, LEVEL_2])
    assert passed_on(asked, on_input=None) == codec.set_encodings([TIGHT, LEVEL_2])


@pytest.fixture
def proxied(tmp_path):
    """Both ends of a connection through websockify."""
    inner, outer = str(tmp_path / "in"), str(tmp_path / "out")
    with contextlib.ExitStack() as stack:
        listener, browser = (stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(2))
        listener.bind(inner)
        listener.listen()
        proxy = stack.enter_context(subprocess.Popen([sys.executable, "-c", PROXY, outer, inner]))
        stack.callback(proxy.terminate)
        wait_for(lambda: browser.connect_ex(outer) == 0)
        browser.sendall(UPGRADE)
        assert b" 101 " in browser.recv(1024)
        yield browser, stack.enter_context(listener.accept()[0])


@pytest.mark.parametrize("is_from_browser", [True, False])
def test_websockify_takes_no_more_than_the_other_side_reads(proxied, is_from_browser):
    sender, receiver = proxied if is_from_browser else proxied[::-1]
    message = b"\x82\xfe\x80\x00" + bytes(4) + b"x" * 2**15  # a frame with an empty mask
    sender.settimeout(0.5)
    count = 0
    with contextlib.suppress(TimeoutError):
        while count < 500:
            sender.sendall(message)
            count += 1
            time.sleep(0.002)  # in a burst, even websockify's own loop may block in a write
    assert count < 100
    missing = count * 2**15
    receiver.settimeout(30)
    while missing > 0:
        arrived = receiver.recv(2**16)
        assert arrived
        missing -= arrived.count(b"x")
