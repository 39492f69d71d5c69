"""The gateway, on a real desktop: whose input gets through, and what is logged and recorded."""

import contextlib
import io
import socket
import struct

import av
import numpy as np
import pytest
from PIL import Image

from humangap.config import home
from humangap.protocol.actions import Click, TypeText, Wait
from humangap.protocol.keysyms import keysym
from tests.support import SLOW_ON_A_VM, play, wait_for
from vm_gateway.capture import events, recording
from vm_gateway.client import GuestRefusal
from vm_gateway.errors import DesktopFault
from vm_gateway.input import input_filter
from vm_gateway.rfb import codec

pytestmark = pytest.mark.desktop

SHIFT = 0xFFE1


def connect(desktop, role, shared=b"\x01"):
    """An RFB client, as a browser is behind websockify."""
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(30)
    client.connect(str(home.gateway_paths().browser_socket(desktop.attempt, role)))
    for length, answer in ((12, codec.VERSION), (2, codec.NO_SECURITY), (4, shared)):
        client.recv(length, socket.MSG_WAITALL)
        client.sendall(answer)
    assert struct.unpack(">HH", client.recv(1024)[:4]) == (800, 600)
    return client


def send_and_await(client, *messages):
    """The picture that answers the last message proves that the earlier ones were handled."""
    client.sendall(b"".join(messages) + codec.request_update(1, 1, incremental=False))
    assert client.recv(1024)


def is_closed(client):
    with contextlib.suppress(ConnectionError):
        while client.recv(2**16):
            pass
    return True


def logged(desktop, *kinds):
    with home.gateway_paths().event_log(desktop.attempt).open("rb") as file:
        found = [event for event, _ in events.read(file) if event.kind in kinds]
    return [event.model_dump(exclude={"n", "t"}) for event in found]


def pointer(desktop):
    return desktop.run(["xdotool", "getmouselocation"]).stdout.split()[:2]


def open_terminal(desktop):
    desktop.launch(["x-terminal-emulator"])
    wait_for(lambda: "Terminal" in desktop.run(["wmctrl", "-l"]).stdout)
    desktop.settle(10)


CLICK_AND_A = [
    {"kind": "move", "x": 300, "y": 200},
    {"kind": "button", "button": 1, "down": True, "x": 300, "y": 200},
    {"kind": "button", "button": 1, "down": False, "x": 300, "y": 200},
    {"kind": "key", "keysym": ord("a"), "down": True},
    {"kind": "key", "keysym": ord("a"), "down": False},
]


@pytest.mark.parametrize("by_browser", [True, False])
def test_people_and_agents_make_the_same_events(desktop, by_browser):
    desktop.begin(60, by_browser=by_browser)
    if by_browser:
        click = [codec.PointerInput(300, 200, buttons).encode() for buttons in (1, 0)]
        key = [codec.KeyInput(ord("a"), down).encode() for down in (True, False)]
        send_and_await(connect(desktop, "actor"), *click, *key)
        assert not desktop.act("side entrance", [Click(x=1, y=1)])
    else:
        play(desktop, "pyautogui.click(300, 200); pyautogui.write('a')")
        assert not home.gateway_paths().browser_socket(desktop.attempt, "actor").exists()
    assert logged(desktop, "move", "button", "key") == CLICK_AND_A
    assert logged(desktop, "start")[0]["version"] == 1
    assert pointer(desktop) == ["x:300", "y:200"]


def test_a_viewer_changes_nothing(desktop):
    desktop.begin(60, by_browser=True)
    actor, viewer = connect(desktop, "actor"), connect(desktop, "viewer", shared=b"\x00")
    resize = struct.pack(">BxHHBx", 251, 640, 480, 1) + struct.pack(">IHHHHI", 0, 0, 0, 640, 480, 0)
    inputs = [codec.PointerInput(5, 5, 1), codec.KeyInput(97, True), codec.ClipboardInput("x")]
    send_and_await(viewer, resize, *(each.encode() for each in inputs))
    assert pointer(desktop) == ["x:400", "y:300"]
    assert logged(desktop, "move", "button", "key", "clipboard") == []
    assert Image.open(io.BytesIO(desktop.screenshot())).size == (800, 600)
    send_and_await(actor)  # the viewer's wish to be alone did not cut the actor off


def test_only_the_instruction_can_be_pasted_in(desktop):
    desktop.begin(60, by_browser=True, copyable="Name it\nJan 2.")
    pasted = [codec.ClipboardInput(text).encode() for text in ("rm -rf ~", "it Jan", "Jan 2. And")]
    send_and_await(connect(desktop, "actor"), *pasted)
    assert [event["text"] for event in logged(desktop, "clipboard")] == ["it Jan"]


def test_a_new_browser_takes_over_and_held_keys_are_released(desktop):
    desktop.begin(60, by_browser=True)
    first = connect(desktop, "actor")
    send_and_await(first, codec.KeyInput(SHIFT, True).encode())
    second = connect(desktop, "actor")
    assert is_closed(first)
    desktop.stop_input()
    assert is_closed(second)
    found = logged(desktop, "control", "key", "end")
    assert [(each["kind"], each.get("held", each.get("down"))) for each in found] == [
        *[("control", True), ("key", True), ("key", False), ("control", False)],
        *[("control", True), ("control", False), ("end", None)],
    ]


@pytest.mark.parametrize(
    "abuse",
    [b"\xff\x00", codec.KeyInput(SHIFT, False).encode() * (input_filter.MAX_MESSAGES + 1)],
    ids=len,
)
def test_an_unknown_message_or_a_flood_closes_only_that_connection(desktop, abuse):
    desktop.begin(60, by_browser=True)
    client = connect(desktop, "actor")
    client.sendall(abuse)
    assert is_closed(client)
    send_and_await(connect(desktop, "actor"))


def test_no_input_passes_after_the_deadline(desktop):
    desktop.begin(0.5, by_browser=False)
    assert not desktop.act("too slow", [Wait(seconds=30), Click(x=5, y=5)])
    assert not desktop.act("too late", [Click(x=5, y=5)])
    assert pointer(desktop) == ["x:400", "y:300"]
    assert 0.49 < desktop.stop_input()[0].seconds < 30  # the wait was cut short


@pytest.mark.parametrize("backend", SLOW_ON_A_VM)
def test_typed_text_arrives_unchanged(desktop):
    text = 'a;B "q" <>|\\ äöüß€ ґєії 日本語 съешь ещё этих мягких французских булок'
    text += "".join(map(chr, range(0x4E00, 0x4E00 + 200)))  # more than the server has keys for
    open_terminal(desktop)
    desktop.begin(600, by_browser=False)
    play(desktop, "pyautogui.write('cat > typed\\n')")
    play(
        desktop,
        f"pyautogui.write({text!r})\npyautogui.hotkey('shift', 'a')\npyautogui.press('enter')",
    )
    assert desktop.read("typed").decode() == f"{text}A\n"


def test_replies_stay_in_order_when_time_runs_out_during_one(desktop):
    desktop.launch(["timeout", "3", "sh", "-c", "while :; do :; done"])
    desktop.begin(1.5, by_browser=False)
    # Keys are freed once the desktop rests, which is after the limit.
    assert not desktop.act("type", [TypeText(text="".join(map(chr, range(0x4E00, 0x4E80))))])
    assert desktop.run(["echo", "mine"]).stdout == "mine\n"


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_recording_is_on_the_logs_clock(gateway, desktop, tmp_path, is_killed):
    desktop.settle(10)
    desktop.begin(60, by_browser=False)
    play(desktop, "time.sleep(1)\npyautogui.click(50, 15)\ntime.sleep(0.5)")  # opens the menu
    if is_killed:
        gateway.kill()
        gateway.wait()
    else:
        seconds = desktop.stop_input()[0].seconds
    paths = home.gateway_paths()
    with paths.event_log(desktop.attempt).open("rb") as file:
        clicked = next(event.t for event, _ in events.read(file) if event.kind == "button")
    assert recording.to_mp4(paths.recording(desktop.attempt), tmp_path / "video.mp4")
    with av.open(str(tmp_path / "video.mp4")) as video:
        frames = [
            (each.time, each.to_ndarray(format="gray").astype(int)) for each in video.decode()
        ]
    with_menu = [time for time, pixels in frames if np.abs(pixels - frames[0][1]).mean() > 3]
    assert frames[0][0] == 0
    assert 1 <= clicked < with_menu[0] < clicked + 5
    assert is_killed or frames[-1][0] >= seconds - 0.001


def test_a_missing_program_is_a_refusal_and_a_closed_desktop_a_fault(desktop):
    with pytest.raises(GuestRefusal):
        desktop.run(["no-such-program"])
    desktop.close()
    with pytest.raises(DesktopFault):
        desktop.screenshot()
    assert list(home.gateway_paths().desktops.iterdir()) == []


@pytest.mark.parametrize("backend", SLOW_ON_A_VM)
def test_a_german_or_french_keyboard_types_what_its_keys_say(desktop):
    """noVNC sends the modifier that the person holds, and then the character that it gave."""
    chords = [["shift", "/"], ["altgr", "@"], ["altgr", "€"], ["shift", "Ä"], ["ß"], ["shift", "1"]]
    chords += [["&"], ["é"], ["altgr", "|"], *([each] for each in "<>\\ґєії日本語\n")]
    open_terminal(desktop)
    desktop.begin(600, by_browser=True)
    client = connect(desktop, "actor")
    for some in ([[each] for each in "cat > typed\n"], chords):
        for chord in some:
            client.sendall(b"".join(codec.KeyInput(keysym(key), True).encode() for key in chord))
            client.sendall(
                b"".join(codec.KeyInput(keysym(key), False).encode() for key in chord[::-1])
            )
        send_and_await(client)
        desktop.settle(10)
    assert desktop.read("typed").decode() == "/@€Äß1&é|<>\\ґєії日本語\n"
