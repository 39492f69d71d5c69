"""What real apps make of an agent's input. Each shows one text, and tells where its caret goes.

A gesture has arrived if the caret went just where it goes when xdotool, inside the desktop, makes
the gesture slowly.
"""

import itertools
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from humangap.agents.prelude import PRELUDE
from scoring.scripts import script_parser
from tests.support import wait_for
from vm_gateway.client import RemoteDesktop

WITNESSES = Path(__file__).with_name("witnesses")
WORDS = "".join(f"n{line:03}{' abcdefghij' * 4} end\n" for line in range(200))
PATIENCE_SECONDS = 3
LISTEN = "python3 listener.py > received & until [ -s received ]; do sleep 0.1; done"
# Under emulation it would give up on its own network service, and never load the page.
CHROMIUM = "chromium --enable-logging=stderr --ipc-connection-timeout=600"


@dataclass(frozen=True)
class App:
    """Its text has the middle of a long word at `x`, from `y` down."""

    command: str
    x: int
    y: int
    title: str = "words.txt"


APPS = {
    "vscode": App("code words.txt", 200, 300),
    "libreoffice": App(f"{LISTEN}; soffice --writer words.txt", 380, 350),
    "chromium": App(f"{CHROMIUM} page.html 2> received", 95, 300),
    "gtk": App(f"{LISTEN}; mousepad words.txt", 85, 300),
    "qt": App(f"{LISTEN}; vlc", 85, 480, "VLC"),
}


@dataclass(frozen=True)
class Gesture:
    """`slowly` is the same input as xdotool's commands. The desktop comes to rest after each."""

    code: str
    slowly: list[str]
    only_the_end_counts: bool = False  # an app may or may not tell of the caret's way there
    undo: str = ""


def gestures(app: App, turn: int) -> dict[str, Gesture]:
    """Turns 0 and 1 are on different lines, so that a try's clicks are not joined to the last's."""
    x, y = app.x, app.y + 20 * turn
    row = [(x, y), (x + 90, y + 40), (x + 180, y)]
    here = f"mousemove {x} {y}"
    double = f"{here} click --repeat 2 --delay 50 1"
    way = " sleep 0.05 ".join(f"mousemove {x + 12 + 15 * n} {y + 4 * n}" for n in range(1, 6))
    return {
        "clicks in a row": Gesture(
            "; ".join(f"pyautogui.click{place}" for place in row),
            [f"mousemove {across} {down} click 1" for across, down in row],
        ),
        "double click": Gesture(f"pyautogui.doubleClick({x}, {y})", [double], True),
        "triple click": Gesture(
            f"pyautogui.tripleClick({x}, {y})", [f"{here} click --repeat 3 --delay 50 1"], True
        ),
        "drag": Gesture(  # and drop, of a word
            f"pyautogui.doubleClick({x}, {y}); pyautogui.moveTo({x + 12}, {y}); "
            f"pyautogui.dragTo({x + 162}, {y + 40})",
            [
                *(double, f"mousemove {x + 12} {y} mousedown 1", way),
                *(f"mousemove {x + 160} {y + 40}", f"mousemove {x + 162} {y + 40}", "mouseup 1"),
            ],
            only_the_end_counts=True,
            undo="pyautogui.hotkey('ctrl', 'z')",
        ),
        "scroll": Gesture(  # down, and in the next turn back
            f"pyautogui.scroll({3 if turn else -3}, {x}, {y}); pyautogui.click({x + 90}, {y})",
            [*[f"{here} click {4 if turn else 5}"] * 3, f"mousemove {x + 90} {y} click 1"],
        ),
        "chord": Gesture(
            f"pyautogui.click({x}, {y}); pyautogui.hotkey('ctrl', 'shift', 'right')",
            [f"{here} click 1", "key ctrl+shift+Right"],
        ),
    }


GESTURES = list(gestures(APPS["gtk"], 0))


def run_program(desktop: RemoteDesktop, code: str) -> None:
    """As for an agent that may run code."""
    outcome = desktop.run(["python3", "-c", PRELUDE, code])
    assert outcome.code == 0, outcome.stderr


class Editor:
    """An app with the text, on a desktop whose attempt has begun."""

    def __init__(self, desktop: RemoteDesktop, name: str) -> None:
        self._desktop, self._name, self._app = desktop, name, APPS[name]
        self._seen = 0
        self.runs_programs = False
        for path in WITNESSES.glob("*.*"):
            folder = ".vscode/extensions/witness/" if path.suffix.startswith(".js") else ""
            desktop.write(folder + path.name, path.read_text().replace("WORDS", WORDS).encode())
        desktop.write("words.txt", WORDS.encode())
        desktop.launch(["sh", "-c", self._app.command])
        self._await_window(self._app.title)
        if name == "qt":
            self._slowly(["key ctrl+i"])
            self._await_window("Media Information")
            assert desktop.run(["python3", "listener.py", "fill"]).code == 0
        if name == "vscode":
            wait_for(lambda: desktop.run(["test", "-s", "received"]).code == 0, 600)
        self._slowly([f"mousemove {self._app.x + 250} {self._app.y} click 1", "key ctrl+Home"])

    def misses(self, name: str, tries: int) -> Iterator[str]:
        """What went wrong, for each try that did not arrive."""
        turns = [gestures(self._app, turn)[name] for turn in (0, 1)]
        expected = []
        for gesture in turns:
            way = self._slowly(gesture.slowly)
            expected.append(way[-1:] if gesture.only_the_end_counts else way)
            self._act(gesture.undo)
        assert all(expected) and expected[0] != expected[1], f"{name} shows nothing: {expected}"
        self._rest()
        for number in range(tries + tries % 2):  # the second turn scrolls back
            gesture = turns[number % 2]
            self._act(gesture.code)
            miss = self._miss(expected[number % 2], gesture)
            self._act(gesture.undo)
            if name == "scroll" and miss:  # or every later try would miss too
                self._slowly(["key ctrl+Home", *([] if number % 2 else gesture.slowly)])
                self._rest()
            if miss and number < tries:
                yield miss

    def _act(self, code: str) -> None:
        if self.runs_programs:
            run_program(self._desktop, code)
            return
        for step in script_parser.parse(code, "a gesture").steps:
            assert self._desktop.act(step.text, step.actions)

    def _slowly(self, commands: list[str]) -> list[str]:
        self._rest()
        for command in commands:
            assert self._desktop.run(["xdotool", *command.split()]).code == 0
            self._desktop.settle(30, 0.45)
        return self._new_moves()

    def _miss(self, expected: list[str], gesture: Gesture) -> str | None:
        part = slice(-1 if gesture.only_the_end_counts else 0, None)
        deadline = time.monotonic() + PATIENCE_SECONDS * self._desktop.slowness
        while (moves := self._new_moves()[part]) != expected and time.monotonic() < deadline:
            time.sleep(0.05 * self._desktop.slowness)
        if moves != expected:  # on a starved host the app may only be late
            self._desktop.settle(30, 0.45)
            moves = self._new_moves()[part]
        self._seen = len(self._moves)
        if moves == expected:
            return None
        return f"{self._name}: {gesture.code} should give {expected}, and gave {moves}"

    def _new_moves(self) -> list[str]:
        told = re.findall(r"caret at (\S*);", self._desktop.read("received").decode())
        self._moves = [unquote(place) for place, _ in itertools.groupby(told)]
        return self._moves[self._seen :]

    def _rest(self) -> None:
        self._desktop.settle(30, 0.45)
        self._new_moves()
        self._seen = len(self._moves)

    def _await_window(self, title: str) -> None:
        wait_for(lambda: title in self._desktop.run(["wmctrl", "-l"]).stdout, 900)
        self._desktop.settle(30, 0.5)
        self._desktop.run(["wmctrl", "-r", title, "-e", "0,0,33,1270,730"])
        self._desktop.settle(30, 0.5)
