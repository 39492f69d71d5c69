"""A participant in Chromium behind a slow link: delays and bandwidth, for each picture quality."""

import asyncio
import contextlib
import re
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from playwright.sync_api import Browser, Page

from benchmarks import figures, office, rig
from tests.humangap.end_to_end.test_demo import await_desktop, click

ROUND_TRIP_SECONDS, BITS_A_SECOND = 0.15, 5e6
PACKET_BYTES = 1460
REPEATS = 9
QUALITY = re.compile(r"(?<=const QUALITY = )\d")
KEEP_SOCKET = """window.WebSocket = new Proxy(WebSocket, {
    construct(Socket, [url, ...rest]) {
        const socket = new Socket(url, ...rest);
        return url.includes("screen") ? (window.rfb = socket) : socket;
    }
})"""
# The seconds from the next key until the picture last changed, before a pause in which it rests.
AWAIT_PICTURE = """pause => {
    const canvas = document.querySelector("#screen canvas").getContext("2d");
    window.pictured = new Promise(done => addEventListener("keydown", () => {
        const began = performance.now(), draw = canvas.drawImage;
        let timer;
        canvas.drawImage = function (...what) {
            draw.apply(this, what);
            clearTimeout(timer);
            const seconds = (performance.now() - began) / 1000;
            timer = setTimeout(() => { delete canvas.drawImage; done(seconds); }, pause);
        };
    }, {once: true, capture: true}));
}"""


class Link:
    """It delays and paces the bytes of all connections. It loses none, and has no slow start."""

    def __init__(self, target: int) -> None:
        self._target = target
        self._free_at = {"up": 0.0, "down": 0.0}
        self.carried = {"up": 0, "down": 0}

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(ROUND_TRIP_SECONDS)  # TCP's handshake
        far = await asyncio.open_connection("127.0.0.1", self._target)
        await asyncio.gather(self._carry(reader, far[1], "up"), self._carry(far[0], writer, "down"))

    async def _carry(
        self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, way: str
    ) -> None:
        loop = asyncio.get_running_loop()
        with contextlib.suppress(ConnectionError):
            while data := await source.read(4 * PACKET_BYTES):
                self.carried[way] += len(data)
                sent = max(self._free_at[way], loop.time()) + 8 * len(data) / BITS_A_SECOND
                self._free_at[way] = sent
                loop.call_at(sent + ROUND_TRIP_SECONDS / 2, _deliver, sink, data)
        loop.call_at(max(self._free_at[way], loop.time()) + ROUND_TRIP_SECONDS, sink.close)


def _deliver(sink: asyncio.StreamWriter, data: bytes) -> None:
    if not sink.is_closing():
        sink.write(data)


def slow_way_to(server: rig.Server) -> tuple[Link, str]:
    link, loop = Link(urlsplit(server.url).port), asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(link.admit, "127.0.0.1"))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return link, f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"


@contextlib.contextmanager
def at_a_desktop(browser: Browser, server: rig.Server, origin: str, quality: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1600, "height": 900}) as context:
        script = QUALITY.sub(quality, (settings.ASSETS / "static" / "desktop.js").read_text())
        context.route(
            "**/desktop.js", lambda it: it.fulfill(body=script, content_type="text/javascript")
        )
        page = context.new_page()
        page.add_init_script(KEEP_SOCKET)
        page.goto(server.link)
        attempt = rig.person_at(rig.empty_task(rig.USUAL), owner=User.objects.get())
        office.open_apps(attempt.desktop)
        page.goto(origin + attempt.get_absolute_url())
        await_desktop(page)
        yield page
        rig.call_off(attempt)


def seconds_until_shown(page: Page, key: str) -> float:
    times = []
    for _ in range(REPEATS):
        page.evaluate(AWAIT_PICTURE, 300)
        page.keyboard.press(key)
        times.append(page.evaluate("pictured"))
        page.wait_for_timeout(1200)  # the X server sends the exact picture in a pause
    return statistics.median(times)


def measure(page: Page, link: Link) -> list[float]:
    click(page, 500, 400)
    delays = [seconds_until_shown(page, key) for key in ("PageDown", "ArrowDown")]
    page.keyboard.press("Control+Home")
    before, began = link.carried["down"], time.monotonic()
    office.Person(lambda it: page.evaluate("it => rfb.send(new Uint8Array(it))", list(it))).work()
    return [*delays, 8e-6 * (link.carried["down"] - before) / (time.monotonic() - began)]


def main(*others: str) -> None:
    ours = QUALITY.search((settings.ASSETS / "static" / "desktop.js").read_text())[0]
    with rig.server() as server:
        link, slow = slow_way_to(server)
        found = {}
        with rig.chromium() as browser:
            for origin, quality in [(server.url, ours), *((slow, it) for it in (ours, *others))]:
                with at_a_desktop(browser, server, origin, quality) as page:
                    found[origin, quality] = measure(page, link)
    near = found.pop((server.url, ours))
    for (_, quality), (page_down, key, megabits) in found.items():
        name = f"Slow link, quality {quality}"
        figures.show(f"{name}: a key is shown / on loopback", key, near[1], "s")
        figures.show(f"{name}: a new page is shown / on loopback", page_down, near[0], "s")
        figures.note(f"{name}: office work takes", megabits, "Mbit/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
