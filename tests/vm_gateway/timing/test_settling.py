"""The wait after an agent's step, on a real desktop: what it overlooks and what it waits for."""

import io
import time

import av
import numpy as np
import pytest

from humangap.protocol.actions import Click, TypeText
from tests.support import SLOW_ON_A_VM, wait_for
from vm_gateway.client import STEP_IDLE_SECONDS
from vm_gateway.timing.activity import SLICE_SECONDS, SLICES

pytestmark = [pytest.mark.desktop, pytest.mark.parametrize("backend", SLOW_ON_A_VM)]

LIMIT_SECONDS = 15
PLAYER = "vlc --no-audio --no-video-title-show --input-repeat=999 clip.mp4"
IN_THE_TERMINAL = Click(x=700, y=520)
# Longer than it takes to call an activity steady.
COMPUTE = "timeout 2.5 sh -c 'while :; do :; done'"
SPINNER = "while sleep 0.1; do printf '\\r%s' $RANDOM; done"
CARET = """
import itertools, time
for shown in itertools.cycle("hl"):
    print(f"\\033[?25{shown}", end="", flush=True)
    time.sleep(0.3)
"""


def clip(width=320, height=240):
    output = io.BytesIO()
    noise = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    picture = noise.repeat(8, axis=0).repeat(8, axis=1)
    with av.open(output, "w", "mp4") as file:
        stream = file.add_stream("libx264", 25, options={"preset": "ultrafast"})
        stream.width, stream.height = width, height
        for number in range(1500):
            frame = av.VideoFrame.from_ndarray(np.roll(picture, 2 * number, axis=1), "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return output.getvalue()


def windows(desktop):
    return desktop.run(["wmctrl", "-l"]).stdout


def step(desktop, *actions):
    assert desktop.act("step", list(actions))
    return desktop.settle(LIMIT_SECONDS, STEP_IDLE_SECONDS)


def command(desktop, line):
    return step(desktop, IN_THE_TERMINAL, TypeText(text=f"{line}\n"))


def keeps_moving(desktop):
    """Returns once the picture has changed for long enough to be called steady."""
    began = time.monotonic()
    while time.monotonic() - began < (SLICES + 1) * SLICE_SECONDS * desktop.slowness:
        before = desktop.screenshot()
        wait_for(lambda before=before: desktop.screenshot() != before, 10 * desktop.slowness)
    return True


@pytest.fixture
def terminal(desktop):
    desktop.launch(["x-terminal-emulator"])
    wait_for(lambda: "Terminal" in windows(desktop))
    desktop.run(["wmctrl", "-r", "Terminal", "-e", "0,400,440,400,130"])  # clear of the video
    desktop.settle(10)
    desktop.begin(3600, by_browser=False)
    return desktop


def test_a_blinking_caret_is_overlooked(terminal):
    terminal.write("caret.py", CARET.encode())
    assert command(terminal, "python3 caret.py")
    assert keeps_moving(terminal)
    assert step(terminal, IN_THE_TERMINAL)


@pytest.mark.slow
def test_a_video_is_overlooked_but_not_the_work_beside_it(terminal):
    terminal.write("clip.mp4", clip())
    assert command(terminal, f"{PLAYER} 2>/dev/null & {COMPUTE}; echo late > first")
    assert terminal.read("first") == b"late\n"
    assert "clip.mp4" in windows(terminal)
    assert keeps_moving(terminal)
    assert step(terminal, IN_THE_TERMINAL)

    assert command(terminal, f"{COMPUTE}; echo late > computed")
    assert terminal.read("computed") == b"late\n"

    assert command(terminal, "for i in {1..8}; do echo $i; sleep 0.1; done; echo late > printed")
    assert terminal.read("printed") == b"late\n"

    assert keeps_moving(terminal)
    assert command(terminal, "soffice --calc &")
    assert "LibreOffice Calc" in windows(terminal)


def test_a_spinner_is_waited_for_only_by_the_step_that_starts_it(terminal):
    assert terminal.act("step", [IN_THE_TERMINAL, TypeText(text=f"{SPINNER}\n")])
    assert not terminal.settle(2 * SLICES * SLICE_SECONDS, STEP_IDLE_SECONDS)
    assert step(terminal, IN_THE_TERMINAL)


def test_only_collection_waits_for_work_that_began_before_the_step(terminal):
    work = "until [ -e stop ]; do :; done; " + COMPUTE + "; echo late > computed"
    terminal.launch(["sh", "-c", work])
    assert terminal.act("step", [IN_THE_TERMINAL])
    assert not terminal.settle(2 * SLICES * SLICE_SECONDS, STEP_IDLE_SECONDS)
    assert step(terminal, IN_THE_TERMINAL)
    terminal.stop_input()
    terminal.write("stop", b"")
    assert terminal.settle(LIMIT_SECONDS)
    assert terminal.read("computed") == b"late\n"
