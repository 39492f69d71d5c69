"""What the recorder keeps of a screen, and when."""

import asyncio
import contextlib
import io
import struct
import time
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from humangap.config import home
from humangap.protocol.actions import Click
from tests.support import NOTE, wait_for
from tests.vm_gateway.server.test_gateway import connect
from vm_gateway.backends import stand_in
from vm_gateway.capture import events, recording
from vm_gateway.guest.channels import stream_pair
from vm_gateway.rfb import codec
from vm_gateway.rfb.screen import Screen

CLOCK = ["python3", "-c", Path(__file__).with_name("clock.py").read_text(), NOTE]
BARS, SIDE = 48, 16
WIDTH, HEIGHT = 200, 150


def read_clock(row):
    """The milliseconds and the clicks, from the brightness along the bars."""
    code = sum(1 << bit for bit in range(BARS) if row[bit * SIDE + SIDE // 2] > 127)
    return code >> 8, code & 255


class Studio:
    """A recorder, with a server that draws what it is told."""

    async def open(self, path):
        self.screen, began = Screen(), time.monotonic()
        ours, self._server = await stream_pair()
        self._server[1].write(stand_in.GREETING)
        await self.screen.connect(ours)
        self._following = asyncio.create_task(self.screen.follow())
        await self.resize(WIDTH, HEIGHT)
        self.clock = lambda: time.monotonic() - began
        self.recorder = recording.Recorder(path, self.screen, self.clock)

    async def resize(self, width, height):
        await self._send(struct.pack(">4Hi", 0, 0, width, height, codec.DESKTOP_SIZE))
        await self.draw(0, 0, np.zeros((height, width)))

    async def draw(self, x, y, grey):
        content = np.repeat(grey.astype(np.uint8), 4).tobytes()
        await self._send(struct.pack(">4Hi", x, y, *grey.shape[::-1], codec.RAW) + content)

    async def close(self):
        await self.recorder.stop()
        self._following.cancel()
        self._server[1].close()

    async def _send(self, rectangle):
        self._server[1].write(struct.pack(">BxH", 0, 1) + rectangle)
        await self.screen.next_update()


def record(folder, scene):
    async def run():
        await (studio := Studio()).open(folder / "video.nut")
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(studio.close)
            await scene(studio)

    asyncio.run(run())
    return folder / "video.nut"


def frames(recorded, folder):
    if not recording.to_mp4(recorded, folder / "video.mp4"):
        return []
    with av.open(str(folder / "video.mp4")) as video:
        return [(it.time, it.to_ndarray(format="gray").astype(int)) for it in video.decode()]


def test_a_still_screen_has_only_a_first_and_a_last_frame(tmp_path):
    async def scene(studio):
        await studio.draw(0, 0, np.zeros((1, 1)))  # as a screenshot makes the server do
        await asyncio.sleep(3 * recording.FRAME_SECONDS)

    (first, _), (last, _) = frames(record(tmp_path, scene), tmp_path)
    assert (first, last >= 3 * recording.FRAME_SECONDS) == (0, True)


def test_changed_parts_add_up_to_the_screen(tmp_path):
    expected = np.zeros((HEIGHT, WIDTH))

    async def scene(studio):
        for x, y, grey in [(3, 55, 250), (170, 130, 120), (90, 0, 180)]:
            expected[y : y + 20, x : x + 30] = grey
            await studio.draw(x, y, np.full((20, 30), grey))
            studio.recorder.before_input()

    assert np.abs(frames(record(tmp_path, scene), tmp_path)[-1][1] - expected).max() < 40


def test_a_screen_of_another_size_is_scaled(tmp_path):
    async def scene(studio):
        await studio.resize(2 * WIDTH, 2 * HEIGHT)
        await studio.draw(WIDTH, HEIGHT, np.full((HEIGHT, WIDTH), 255))

    _, last = frames(record(tmp_path, scene), tmp_path)[-1]
    assert last.shape == (HEIGHT, WIDTH)
    assert last[80:, 110:].min() > 200 > last[:70].max()


def test_a_recording_cut_at_any_byte_plays_as_far_as_it_goes(tmp_path):
    async def scene(studio):
        for noise in np.random.default_rng(0).integers(256, size=(5, 20, 20)):
            await studio.draw(0, 0, noise)
            studio.recorder.before_input()

    recorded, cut = record(tmp_path, scene), tmp_path / "cut.nut"
    whole, content = frames(recorded, tmp_path), recorded.read_bytes()
    with av.open(str(recorded)) as video:
        ends = [packet.pos + packet.size for packet in video.demux() if packet.size]
    assert len(ends) == 7
    for length in [*range(0, len(content), 37), *ends]:
        cut.write_bytes(content[:length])
        kept = frames(cut, tmp_path)
        assert len(kept) == sum(end <= length for end in ends), length
        for (at, pixels), (expected_at, expected) in zip(kept, whole, strict=False):
            assert (at, np.array_equal(pixels, expected)) == (expected_at, True)


@pytest.mark.desktop
@pytest.mark.parametrize("by_browser", [True, False])
def test_what_the_next_step_undoes_is_in_that_steps_frame(desktop, tmp_path, by_browser):
    def on_screen():
        picture = Image.open(io.BytesIO(desktop.screenshot())).convert("L")
        return read_clock(np.asarray(picture)[SIDE // 2])[1]

    desktop.launch(CLOCK)
    wait_for(lambda: desktop.run(["test", "-s", NOTE]).code == 0 and on_screen() == 0)
    desktop.begin(60, by_browser=by_browser)
    person = by_browser and connect(desktop, "actor")
    for count in range(1, 13):
        if person:
            person.sendall(b"".join(codec.PointerInput(300, 200, it).encode() for it in (1, 0)))
        else:
            assert desktop.act("click", [Click(x=300, y=200)])
        assert any(on_screen() == count for _ in range(500))  # a pause would give it a frame anyway
    desktop.stop_input()
    with home.gateway_paths().event_log(desktop.attempt).open("rb") as file:
        logged = [event for event, _ in events.read(file)]
    presses = [it.t for it in logged if it.kind == "button" and it.down]
    steps = presses if by_browser else [it.t for it in logged if it.kind == "step"]
    recorded = frames(home.gateway_paths().recording(desktop.attempt), tmp_path)
    clicks = {round(at, 3): read_clock(pixels[SIDE // 2])[1] for at, pixels in recorded}
    assert [clicks[max(at for at in clicks if at <= t)] for t in steps] == list(range(12))
