"""An actor's input arrives. `python -m benchmarks.arrival` tries more apps, and more often."""

import asyncio
import time
import uuid
from itertools import pairwise
from types import SimpleNamespace

import pytest

from humangap.config import home
from humangap.protocol.keysyms import key_name, keysym
from scoring.scripts import script_parser
from tests.support import SLOW_ON_A_VM, play, wait_for
from tests.vm_gateway.receiving import Editor, run_program
from tests.vm_gateway.server.test_gateway import connect, open_terminal, send_and_await
from vm_gateway import client
from vm_gateway.backends.interface import Spec
from vm_gateway.images import image_store
from vm_gateway.input import delivery
from vm_gateway.input.forwarder import InputForwarder
from vm_gateway.rfb import codec


def sent(code):
    """The events of one step, each with its time."""
    (step,), found = script_parser.parse(code, "test").steps, []
    log = SimpleNamespace(append=lambda event: found.append((time.monotonic(), event)))
    forwarder = InputForwarder(log, lambda: True, lambda _: None, (0, 0))
    asyncio.run(delivery.Delivery(forwarder).perform(step.actions, (800, 600)))
    return found


@pytest.mark.parametrize(
    ("code", "presses", "least"),
    [
        ("pyautogui.click(5, 5); pyautogui.click(90, 5); pyautogui.write('a')", 3, 0.1),
        ("pyautogui.tripleClick(5, 5)", 3, 0.02),
        ("pyautogui.scroll(-4)", 4, 0.01),
        ("pyautogui.click(5, 5); pyautogui.dragTo(50, 50)", 2, 0.4),
        ("pyautogui.click(5, 5, clicks=3, interval=0.15)", 3, 0.15),
        ("pyautogui.write('abc', interval=0.15); pyautogui.press('enter')", 4, 0.15),
        ("pyautogui.write(['a', 'left'], interval=0.15)", 2, 0.15),
        ("pyautogui.press('down', presses=3, interval=0.15)", 3, 0.15),
        ("pyautogui.hotkey('ctrl', 'a', interval=0.15)", 2, 0.15),
    ],
)
def test_presses_keep_their_distance(code, presses, least):
    times = [at for at, event in sent(code) if getattr(event, "down", False)]
    assert len(times) == presses
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.95 * least


def test_typing_waits_for_programs_after_a_tab_or_a_new_line():
    (step,), found = script_parser.parse("pyautogui.write('ab\\tc\\nd')", "test").steps, []

    async def ask_helper(request):
        found.append("handled" if request["programs"] else "passed")

    def log(event):
        found.extend([key_name(event.keysym)] * event.down)

    forwarder = InputForwarder(SimpleNamespace(append=log), lambda: True, lambda _: None, (0, 0))
    asyncio.run(delivery.Delivery(forwarder, 1, ask_helper).perform(step.actions, (800, 600)))
    assert found == ["a", "b", "tab", "handled", "c", "enter", "handled", "d"]


def test_a_drag_lasts_its_duration_and_ends_at_its_point():
    (began, _), *way, (ended, release) = sent("pyautogui.dragTo(300, 0, duration=0.5)")
    assert ended - began >= 0.5
    assert [event.x for _, event in way[-2:]] == [299, 300]
    assert (release.x, release.down) == (300, False)


@pytest.mark.parametrize(
    ("code", "pressed"),
    [
        ("pyautogui.write('aB')", "a shift B"),
        ("pyautogui.hotkey('ctrl', 'S')", "ctrl s"),
        ("pyautogui.press('capslock'); pyautogui.write('aB1é')", "capslock A shift b 1 É"),
        ("pyautogui.press('capslock', 2); pyautogui.write('a')", "capslock capslock a"),
    ],
)
def test_keys_are_those_of_a_keyboard_and_all_come_up(code, pressed):
    keys = [event for _, event in sent(code)]
    down, up = ([key_name(it.keysym) for it in keys if it.down == each] for each in (True, False))
    assert down == pressed.split()
    assert sorted(up) == sorted(down)


@pytest.mark.desktop
def test_a_slow_action_is_not_taken_for_a_gateway_that_hangs(desktop, monkeypatch):
    desktop.begin(60, by_browser=False)
    monkeypatch.setattr(client, "GRACE_SECONDS", 1)
    (step,) = script_parser.parse("pyautogui.write('ab', interval=2)", "test").steps
    assert desktop.act(step.text, step.actions)


@pytest.mark.desktop
def test_gestures_arrive_in_chromium(gateway):
    desktop = client.RemoteDesktop(home.gateway_paths().api, str(uuid.uuid4()))
    desktop.open("sandbox", image_store.current().digest, Spec(1280, 800))
    desktop.begin(600, by_browser=False)
    editor = Editor(desktop, "chromium")
    assert list(editor.misses("clicks in a row", 4)) == []
    assert list(editor.misses("double click", 4)) == []
    editor.runs_programs = True
    assert list(editor.misses("drag", 2)) == []


def keep_typing(desktop):
    """Set-up's keys come from xdotool, which is another keyboard to the X server."""
    open_terminal(desktop)
    desktop.run(["xdotool", "type", "cat > typed\r"])
    wait_for(lambda: desktop.run(["test", "-e", "typed"]).code == 0, 30 * desktop.slowness)


def typed(desktop, lines):
    wait_for(lambda: desktop.read("typed").count(b"\n") == lines, 30 * desktop.slowness)
    return desktop.read("typed").decode().splitlines()


@pytest.mark.desktop
@pytest.mark.parametrize("backend", SLOW_ON_A_VM)
def test_an_agents_first_key_and_caps_lock_count(desktop):
    keep_typing(desktop)
    desktop.begin(600, by_browser=False)
    play(desktop, "pyautogui.write('École\\n')")
    desktop.run(["xdotool", "key", "shift"])  # as an agent's own program may
    play(desktop, "pyautogui.write('日本\\n')")
    play(desktop, "pyautogui.press('capslock'); pyautogui.write('abC 1! éÜ жЯ\\n')")
    play(desktop, "pyautogui.press('capslock'); pyautogui.write('жЯ abC\\n')")
    assert typed(desktop, 4) == ["École", "日本", "ABc 1! ÉÜ ЖЯ", "жЯ abC"]


@pytest.mark.desktop
def test_a_programs_write_heeds_caps_lock_and_its_interval(desktop):
    keep_typing(desktop)
    program = """
pyautogui.press("capslock")
for keys in ("aB\\n", ["c", "1", "enter"]):
    began = time.monotonic()
    pyautogui.write(keys, interval=0.3)
    assert time.monotonic() - began > 0.9
"""
    run_program(desktop, program)
    assert typed(desktop, 2) == ["Ab", "C1"]


@pytest.mark.desktop
@pytest.mark.parametrize("backend", SLOW_ON_A_VM)
def test_a_persons_first_key_counts(desktop):
    keep_typing(desktop)
    desktop.begin(600, by_browser=True)
    keys = [
        codec.KeyInput(keysym(key), down).encode() for key in "école\n" for down in (True, False)
    ]
    send_and_await(connect(desktop, "actor"), *keys)
    assert typed(desktop, 1) == ["école"]
