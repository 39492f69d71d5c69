"""Turns a click's point into a script's `find`, using the accessibility tree from just before."""

from collections.abc import Iterator

from scoring.scripts.targets import Target
from vm_gateway.observation.accessibility import Node

Point = tuple[int, int]

MAX_NAME, MAX_SAME_NAME = 100, 20
DIALOGS = {"dialog", "file chooser", "alert"}
MENUS = {"menu", "menu item", "check menu item", "radio menu item"}
# A click anywhere on these roles does the same.
UNIFORM = MENUS | {"check box", "radio button", "page tab", "link", "icon", "label", "table cell"}
UNIFORM |= {"list item", "tree item", "table column header", "column header"}
# Buttons may have an arrow at their right end, which does something else.
BUTTONS, ARROW_FROM = {"push button", "toggle button", "button"}, 0.7
# Their names say nothing about a click inside them.
CONTAINERS = DIALOGS | {"frame", "window", "root pane", "panel", "filler", "scroll pane", "section"}


def target_at(tree: Node, point: Point) -> Target | None:
    node = _topmost(tree, point)
    if not (node and node.box) or node.role in CONTAINERS or node.role.startswith("document"):
        return None
    is_typed_in = "editable" in node.state_names and node.role != "table cell"
    name = _one_line(node.name or ("" if is_typed_in else node.text))
    if not 0 < len(name) <= MAX_NAME:
        return None
    x, y = (round((point[i] - node.box[i]) / max(1, node.box[i + 2] - 1), 2) for i in (0, 1))
    is_uniform = node.role in UNIFORM or (node.role in BUTTONS and x < ARROW_FROM)
    at = (0.5, 0.5) if is_uniform else (x, y)
    targets = (Target(name=name, role=node.role, nth=nth, at=at) for nth in range(MAX_SAME_NAME))
    return next((it for it in targets if it.in_tree(tree) == node.box), None)


def dialog(tree: Node) -> Target | None:
    """The dialog that has the keyboard focus."""
    for window in _windows(tree):
        is_named = 0 < len(name := _one_line(window.name)) <= MAX_NAME
        if is_named and window.role in DIALOGS and "active" in window.state_names:
            return Target(name=name, role=window.role)
    return None


def _topmost(tree: Node, point: Point) -> Node | None:
    """The tree has no stacking order. Open menus lie on top, then pop-ups, then active windows."""
    items = [
        child
        for parent in tree.descendants()
        for child in parent.children
        if child.role in MENUS and parent.role != "menu bar" and _contains(child, point)
    ]
    if items:
        return items[-1]
    window = min(
        (it for it in _windows(tree) if _contains(it, point)),
        key=lambda it: (it.role != "window", "active" not in it.state_names, _area(it)),
        default=None,
    )
    inside = [it for it in window.descendants() if _contains(it, point)] if window else []
    return min(inside, key=lambda it: (_area(it), it.role in CONTAINERS, not it.name), default=None)


def _windows(tree: Node) -> Iterator[Node]:
    return (window for application in tree.children for window in application.children)


def _contains(node: Node, point: Point) -> bool:
    left, top, width, height = node.box or (0, 0, 0, 0)
    return left <= point[0] < left + width and top <= point[1] < top + height


def _area(node: Node) -> int:
    return node.box[2] * node.box[3] if node.box else 0


def _one_line(text: str) -> str:
    return " ".join(text.replace("\ufffc", " ").split())
