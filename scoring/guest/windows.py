"""The windows on a desktop, through wmctrl."""

from dataclasses import dataclass

from vm_gateway.client import RemoteDesktop

LIST_SECONDS = 10


@dataclass(frozen=True)
class Window:
    id: str
    app_class: str
    title: str


def list_windows(desktop: RemoteDesktop) -> list[Window]:
    rows = desktop.run(["wmctrl", "-lx"], LIST_SECONDS).stdout.splitlines()
    fields = [[*row.split(maxsplit=4), ""] for row in rows]
    return [Window(each[0], each[2], each[4]) for each in fields if len(each) >= 5]


def has_window_manager(desktop: RemoteDesktop) -> bool:
    return desktop.run(["pgrep", "--exact", "xfwm4"], LIST_SECONDS).code == 0
