"""The steps of `config` and `postconfig`."""

import time
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.guest.commands import Command
from scoring.guest.windows import Window, list_windows
from scoring.taskfile.conversions import CONVERSIONS
from scoring.taskfile.templates import Renderer, Values
from vm_gateway.client import RemoteDesktop

MAX_SLEEP_SECONDS = 300
WINDOW_SECONDS = 60
ACTIVATE_SECONDS = 5
SETTLE_SECONDS = 10
POLL_SECONDS = 0.05
# A program that rests this long without a window is taken to be a server.
WINDOWLESS_SECONDS = 1
SAME_JOB = {"nautilus": "thunar"}  # OSWorld's programs, and those that our image has for them
NOTHING_TO_KILL = {("pkill", 1), ("killall", 1)}


class StepFailed(Exception):
    pass


@dataclass
class Stage:
    """What steps work with, and what they leave for getters and for the attempt's notes."""

    desktop: RemoteDesktop
    screen: tuple[int, int]
    files: dict[str, bytes]
    values: Values
    saved: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Step(Strict, frozen=True):
    def run(self, stage: Stage) -> None:
        raise NotImplementedError


class Execute(Command, Step, frozen=True):
    stdout: str | None = None
    stderr: str | None = None
    until: dict[str, Any] | None = None  # OSWorld accepts it and does nothing with it
    check: bool = True

    def run(self, stage: Stage) -> None:
        outcome = stage.desktop.run(self.argv_for(stage.screen))
        for name, text in ((self.stdout, outcome.stdout), (self.stderr, outcome.stderr)):
            if name:
                stage.saved[name] = text
        if outcome.code is None:
            raise StepFailed(f"`{self.line}` took too long or printed too much")
        if self.check and _is_failure(self, outcome.code):
            self.raise_if_broken(outcome.stderr)
            said = outcome.stderr.strip()[-300:]
            raise StepFailed(f"`{self.line}` ended with status {outcome.code}. {said}".strip())


class Launch(Command, Step, frozen=True):
    @property
    def is_needless(self) -> bool:
        """OSWorld forwards Chrome's DevTools out of the desktop. Ours are reached from inside."""
        return self.line == "socat tcp-listen:9222,fork tcp:localhost:1337"

    def run(self, stage: Stage) -> None:
        if self.is_needless:
            return
        desktop = stage.desktop
        before = set(list_windows(desktop))
        program, *arguments = self.argv_for(stage.screen)
        pid = desktop.launch([SAME_JOB.get(program, program), *arguments])
        deadline = time.monotonic() + WINDOW_SECONDS * desktop.slowness
        calm_since = time.monotonic()
        while (code := desktop.exit_code(pid)) is None and time.monotonic() < deadline:
            if set(list_windows(desktop)) - before:
                break
            if not desktop.settle(3 * POLL_SECONDS, idle=POLL_SECONDS):
                calm_since = time.monotonic()
            elif time.monotonic() - calm_since > WINDOWLESS_SECONDS * desktop.slowness:
                break
        if code is not None and _is_failure(self, code):
            raise StepFailed(f"`{self.line}` ended with status {code}")
        desktop.settle(SETTLE_SECONDS)


class Open(Step, frozen=True):
    path: str = Field(min_length=1)

    def run(self, stage: Stage) -> None:
        before = set(list_windows(stage.desktop))
        outcome = stage.desktop.run(["gio", "open", "--", self.path])
        if outcome.code != 0:
            raise StepFailed(f"{self.path} could not be opened. {outcome.stderr.strip()[-300:]}")
        deadline = time.monotonic() + WINDOW_SECONDS * stage.desktop.slowness
        while not set(list_windows(stage.desktop)) - before:
            if time.monotonic() > deadline:
                raise StepFailed(f"no window appeared for {self.path}")
            time.sleep(POLL_SECONDS * stage.desktop.slowness)
        stage.desktop.settle(SETTLE_SECONDS)


class WindowStep(Step, frozen=True):
    """As in OSWorld, a window that is not there stops nothing. It is noted."""

    window_name: str
    strict: bool = False
    by_class: bool = False

    def send(self, stage: Stage, wmctrl_option: str, patience: float) -> None:
        deadline = time.monotonic() + patience * stage.desktop.slowness
        while not (found := [each for each in list_windows(stage.desktop) if self._matches(each)]):
            if time.monotonic() >= deadline:
                stage.notes.append(f"There was no window named {self.window_name!r}.")
                return
            time.sleep(POLL_SECONDS * stage.desktop.slowness)
        stage.desktop.run(["wmctrl", "-i", wmctrl_option, found[0].id])
        stage.desktop.settle(SETTLE_SECONDS)

    def _matches(self, window: Window) -> bool:
        name = window.app_class if self.by_class else window.title
        wanted = self.window_name.replace("Google Chrome", "Chromium")
        return name == wanted if self.strict else wanted.lower() in name.lower()


class ActivateWindow(WindowStep, frozen=True):
    def run(self, stage: Stage) -> None:
        self.send(stage, "-a", ACTIVATE_SECONDS)


class CloseWindow(WindowStep, frozen=True):
    def run(self, stage: Stage) -> None:
        self.send(stage, "-c", 0)


class Sleep(Step, frozen=True):
    seconds: float = Field(ge=0, le=MAX_SLEEP_SECONDS)

    def run(self, stage: Stage) -> None:
        time.sleep(self.seconds)


class RemoteFile(Strict, frozen=True):
    url: str
    path: str = Field(min_length=1)


class Download(Step, frozen=True):
    """The files were fetched before the attempt began, and are part of the task."""

    files: list[RemoteFile]

    def run(self, stage: Stage) -> None:
        for file in self.files:
            stage.desktop.write(file.path, stage.files[file.url])


class LocalFile(Strict, frozen=True):
    local_path: str
    path: str = Field(min_length=1)
    template: bool = False

    def source(self, files: dict[str, bytes], values: Values) -> bytes:
        if self.template:
            return Renderer(files, values).file(self.local_path).encode()
        return files[self.local_path]

    def content(self, files: dict[str, bytes], values: Values) -> bytes:
        suffixes = PurePosixPath(self.local_path).suffix, PurePosixPath(self.path).suffix
        return CONVERSIONS.get(suffixes, bytes)(self.source(files, values))


class UploadFile(Step, frozen=True):
    files: list[LocalFile]

    def run(self, stage: Stage) -> None:
        for file in self.files:
            stage.desktop.write(file.path, file.content(stage.files, stage.values))


class WriteFile(Step, frozen=True):
    files: dict[str, str]

    def run(self, stage: Stage) -> None:
        for path, text in self.files.items():
            stage.desktop.write(path, text.encode())


def _is_failure(command: Command, code: int) -> bool:
    return code != 0 and (command.line.split()[0], code) not in NOTHING_TO_KILL


STEPS: dict[str, type[Step]] = {
    "execute": Execute,
    "command": Execute,
    "launch": Launch,
    "open": Open,
    "activate_window": ActivateWindow,
    "close_window": CloseWindow,
    "sleep": Sleep,
    "download": Download,
    "upload_file": UploadFile,
    "write_file": WriteFile,
}
