"""How long an agent waits after a click, beside OSWorld's fixed pause."""

import statistics

from benchmarks import figures, rig
from humangap.protocol.actions import Action, Click, Hotkey
from tests.support import wait_for
from tests.vm_gateway.timing.test_settling import clip, keeps_moving, windows
from vm_gateway.client import RemoteDesktop

FIXED_PAUSE_SECONDS = 2
REPEATS = 9
IN_THE_EDITOR = Click(x=1100, y=650)
ON_THE_VIDEO = Click(x=400, y=300)
ON_THE_ICON = Click(x=68, y=300)
BLINKING = "xfconf-query -c xsettings -p /Net/CursorBlink -s true"


def open_editor(desktop: RemoteDesktop) -> None:
    desktop.launch(["mousepad"])
    wait_for(lambda: "Mousepad" in windows(desktop))
    desktop.run(["wmctrl", "-r", "Mousepad", "-e", "0,800,440,440,300"])
    desktop.settle_after_step()


def wait_after(desktop: RemoteDesktop, *actions: Action) -> float:
    assert desktop.act("step", list(actions))
    return figures.seconds(desktop.settle_after_step)


def report(name: str, times: list[float]) -> None:
    figures.show(
        f"Wait after {name} / a fixed pause", statistics.median(times), FIXED_PAUSE_SECONDS, "s"
    )


def clicks(desktop: RemoteDesktop) -> list[float]:
    return [wait_after(desktop, IN_THE_EDITOR) for _ in range(REPEATS)]


def assert_playing(desktop: RemoteDesktop) -> None:
    assert "clip.mp4" in windows(desktop)
    assert keeps_moving(desktop)


def openings(desktop: RemoteDesktop) -> list[float]:
    times = []
    for _ in range(REPEATS):
        wait_after(desktop, ON_THE_VIDEO, Hotkey(keys=["ctrl", "q"]))
        wait_after(desktop, ON_THE_ICON)
        times.append(wait_after(desktop, Hotkey(keys=["enter"])))
        assert_playing(desktop)
    return times


def main() -> None:
    with rig.gateway_alone():
        desktop = rig.lone_desktop(rig.USUAL)
        desktop.write("Desktop/clip.mp4", clip(640, 360))
        open_editor(desktop)
        desktop.begin(3600, by_browser=False)
        report("a click", clicks(desktop))
        assert desktop.run(BLINKING.split()).code == 0
        report("a click, caret blinking", clicks(desktop))
        wait_after(desktop, ON_THE_ICON.model_copy(update={"clicks": 2}))
        assert_playing(desktop)
        report("a click beside a video", clicks(desktop))
        report("opening a video", openings(desktop))


if __name__ == "__main__":
    main()
