"""A minute of office work at a person's pace, as the input that a browser would send."""

import io
import random
import time
from collections.abc import Callable

import openpyxl

from humangap.protocol.keysyms import keysym
from tests.support import wait_for
from vm_gateway.client import RemoteDesktop
from vm_gateway.rfb import codec

SECONDS = 58
KEY_SECONDS = 0.2  # 60 words a minute
NOTCH_SECONDS = 0.12
LEFT, WHEEL_UP, WHEEL_DOWN = 1, 8, 16
HEADINGS = ["Order", "Customer", "City", "Item", "Count", "Price", "Tax", "Total", "Paid", "Due"]
WORDS = ["Almeida", "Bergen", "Chair", "Dublin", "Eriksen", "Folder", "Ghent", "Hassan", "Ink"]


def orders() -> bytes:
    book, file, chance = openpyxl.Workbook(), io.BytesIO(), random.Random(0)  # noqa: S311
    book.active.append(HEADINGS)
    for number in range(10_001, 10_401):
        amounts = [chance.randrange(100_000) / 100 for _ in range(5)]
        book.active.append([number, *chance.choices(WORDS, k=3), chance.randrange(99), *amounts])
    book.save(file)
    return file.getvalue()


def open_apps(desktop: RemoteDesktop) -> None:
    """Calc over the whole screen, with a table of 400 rows, and a terminal behind it."""
    desktop.write("orders.xlsx", orders())
    desktop.launch(["x-terminal-emulator"])
    wait_for(lambda: "Terminal" in desktop.run(["wmctrl", "-l"]).stdout)
    desktop.launch(["soffice", "orders.xlsx"])
    wait_for(lambda: "orders.xlsx" in desktop.run(["wmctrl", "-l"]).stdout)
    desktop.run(["wmctrl", "-r", "orders.xlsx", "-b", "add,maximized_vert,maximized_horz"])
    desktop.settle(30, idle=1)


class Person:
    def __init__(self, send: Callable[[bytes], object]) -> None:
        self._send = send
        self._x, self._y = 640, 400
        self._due = time.monotonic()

    def work(self) -> None:
        for row, note in enumerate(["Call the customer about this", "=SUM(F2:F400)"]):
            self.click(900, 300 + 170 * row)
            self.type(f"{note}\n")
            for menu in (20 + 40 * row, 215):
                self.click(menu, 62)
                self.move(menu + 60, 330)
                self.pause(0.6)
                self.press("esc")
            self.move(500, 600)
            for wheel in (WHEEL_DOWN, WHEEL_DOWN, WHEEL_UP):
                self.scroll(wheel, 5)
        self.click(1000, 700)
        self.type("Checked against the March invoices\n")
        self.press("alt", "tab")
        self.pause(1)
        self.type("ls -l /usr/share\n")
        self.pause(2)
        self.press("alt", "tab")
        self.move(300, 400)
        self.scroll(WHEEL_UP, 10)

    def pause(self, seconds: float) -> None:
        """By the clock, so that a busy machine does not spread the work over more time."""
        self._due += seconds
        time.sleep(max(0, self._due - time.monotonic()))

    def move(self, x: int, y: int) -> None:
        start_x, start_y, stops = self._x, self._y, 42
        for stop in range(1, stops + 1):
            self._x = start_x + (x - start_x) * stop // stops
            self._y = start_y + (y - start_y) * stop // stops
            self._point(0, 1 / 60)

    def click(self, x: int, y: int) -> None:
        self.move(x, y)
        self._point(LEFT, 0.1)
        self._point(0, 0.6)

    def scroll(self, wheel: int, notches: int) -> None:
        for _ in range(notches):
            self._point(wheel, 0)
            self._point(0, NOTCH_SECONDS)
        self.pause(1.2)

    def type(self, text: str) -> None:
        for character in text:
            self.press(character)
        self.pause(1)

    def press(self, *keys: str) -> None:
        for down, order in ((True, keys), (False, keys[::-1])):
            for key in order:
                self._send(codec.KeyInput(keysym(key), down).encode())
                self.pause(KEY_SECONDS / 2)

    def _point(self, buttons: int, seconds: float) -> None:
        self._send(codec.PointerInput(self._x, self._y, buttons).encode())
        self.pause(seconds)
