"""Prints what the desktop's accessibility tree shows, as JSON. It runs inside the desktop.

pyatspi waits for each answer before it asks again, and walks every closed menu. This asks about a
whole level of the tree at once, and goes only into what is showing.
"""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from vm_gateway.guest.bus import Bus, Method

Node = dict[str, Any]

ROOT, NULL = "/org/a11y/atspi/accessible/root", "/org/a11y/atspi/null"
SHOWING = 1 << 25
MAX_DEPTH, MAX_CHILDREN, MAX_NODES, MAX_TEXT = 50, 1024, 20_000, 10_000
MIN_CELL_PIXELS, MAX_PIXELS = 8, 4096


def method(name: str, signature: str = "", *arguments: object) -> Method:
    interface, member = name.split(".")
    return f"org.a11y.atspi.{interface}", member, signature, arguments


EXTENTS = method("Component.GetExtents", "u", 0)


def attribute(name: str) -> Method:
    return "org.freedesktop.DBus.Properties", "Get", "ss", method(name)[:2]


def ask_each(app: Bus, paths: Sequence[str], question: Method) -> list[Any]:
    return app.ask([(path, question) for path in paths])


def paths_from(app: Bus, path: str, questions: Sequence[Method]) -> list[str]:
    return [found[1] if found else NULL for found in app.ask([(path, it) for it in questions])]


def describe(app: Bus, paths: Sequence[str]) -> dict[str, Node]:
    """The nodes among `paths` that are showing."""
    halves = (each or (0, 0) for each in ask_each(app, paths, method("Accessible.GetState")))
    states = {path: low | high << 32 for path, (low, high) in zip(paths, halves, strict=True)}
    nodes: dict[str, Node] = {
        path: {"states": it} for path, it in states.items() if it & SHOWING or path == ROOT
    }
    for key, question in (
        ("role", method("Accessible.GetRoleName")),
        ("name", attribute("Accessible.Name")),
        ("text", method("Text.GetText", "ii", 0, -1)),
        ("box", EXTENTS),
    ):
        for node, answer in zip(nodes.values(), ask_each(app, list(nodes), question), strict=True):
            if answer:
                node[key] = answer[:MAX_TEXT]
    return nodes


def cells_in_view(app: Bus, table: str, box: list[int]) -> list[str]:
    """Find cells by position, since a sheet claims two billion children and indices overflow."""

    def at(points: list[tuple[int, int]]) -> list[str]:
        questions = [method("Component.GetAccessibleAtPoint", "iiu", *it, 0) for it in points]
        return paths_from(app, table, questions)

    def along(axis: int) -> Iterator[int]:
        point = [box[0] + 1, box[1] + 1]
        while point[axis] < box[axis] + min(box[axis + 2], MAX_PIXELS):
            yield point[axis]
            (cell,) = ask_each(app, at([(point[0], point[1])]), EXTENTS)
            end = cell[axis] + cell[axis + 2] + 1 if cell else 0
            point[axis] = max(end, point[axis] + MIN_CELL_PIXELS)

    columns = list(along(0))
    return at([(x, y) for y in along(1) for x in columns][:MAX_NODES])


def children(app: Bus, level: dict[str, Node]) -> Iterator[tuple[str, Node]]:
    """Each child's path, with its parent."""
    counts = ask_each(app, list(level), attribute("Accessible.ChildCount"))
    usual = [
        path for path, count in zip(level, counts, strict=True) if 0 < (count or 0) <= MAX_CHILDREN
    ]
    for path, found in zip(
        usual, ask_each(app, usual, method("Accessible.GetChildren")), strict=True
    ):
        yield from ((child, level[path]) for _, child in found or ())
    for (path, node), count in zip(level.items(), counts, strict=True):
        if count and not 0 < count <= MAX_CHILDREN and "box" in node:
            yield from ((child, node) for child in cells_in_view(app, path, node["box"]))


def walk(app: Bus) -> Node:
    level, seen = describe(app, [ROOT]), {ROOT, NULL}
    root = level[ROOT]
    for _ in range(MAX_DEPTH):
        parents = {path: parent for path, parent in children(app, level) if path not in seen}
        paths = list(parents)[: max(0, MAX_NODES - len(seen))]
        seen.update(paths)
        level = describe(app, paths)
        for path, node in level.items():
            parents[path].setdefault("children", []).append(node)
    return root


def applications(seconds: float) -> Iterator[Node]:
    session = Bus(os.environ["DBUS_SESSION_BUS_ADDRESS"], seconds).hello()
    (address,) = session.to("org.a11y.Bus").ask(
        [("/org/a11y/bus", ("org.a11y.Bus", "GetAddress", "", ()))]
    )
    bus = Bus(address, seconds).hello()
    (listed,) = ask_each(
        bus.to("org.a11y.atspi.Registry"), [ROOT], method("Accessible.GetChildren")
    )
    for name, _ in listed or ():
        with contextlib.suppress(OSError):  # it hangs or has ended, and the others still count
            (own,) = ask_each(bus.to(name), [ROOT], method("Application.GetApplicationBusAddress"))
            yield walk(Bus(own, seconds) if own else bus)


if __name__ == "__main__":
    sys.stdout.write(json.dumps(list(applications(float(sys.argv[1])))))
