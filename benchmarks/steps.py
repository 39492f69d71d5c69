"""An agent's click, screenshot and accessibility tree, beside OSWorld's ways to get them."""

import statistics
from collections.abc import Callable

from benchmarks import figures, office, rig
from humangap.protocol.actions import Click, Hotkey
from scoring.guest.setup_steps import SETTLE_SECONDS
from vm_gateway.client import RemoteDesktop
from vm_gateway.observation import accessibility

CLICKS, TREES = 15, 5
# The same facts of each node, and of the cells in view.
PLAIN_WALK = """
import pyatspi
def visit(node):
    node.getRoleName(), node.name, node.getState().getStates()
    interfaces = node.get_interfaces()
    if "Component" in interfaces: node.queryComponent().getExtents(0)
    if "Text" in interfaces: node.queryText().getText(0, -1)
    if node.childCount > 10**6:
        table = node.queryTable()
        children = (table.getAccessibleAt(row, column) for row in range(47) for column in range(22))
    else:
        children = node
    for child in children:
        if child is not None: visit(child)
for app in pyatspi.Registry.getDesktop(0): visit(app)
"""
GUEST_SCREENSHOT = "from PIL import ImageGrab; ImageGrab.grab().save('/tmp/screen.png')"


def by_pyatspi(desktop: RemoteDesktop, _: int) -> None:
    assert desktop.run(["python", "-c", PLAIN_WALK]).code == 0


def our_tree(desktop: RemoteDesktop, _: int) -> None:
    tree = accessibility.read(desktop)
    assert 'name="P40"' in accessibility.to_xml(tree)
    accessibility.to_table(tree)


def in_the_guest(desktop: RemoteDesktop, x: int) -> None:
    for code in (f"import pyautogui; pyautogui.click({x}, 400)", GUEST_SCREENSHOT):
        assert desktop.run(["python", "-c", code]).code == 0
    desktop.read("/tmp/screen.png")  # noqa: S108


def through_the_gateway(desktop: RemoteDesktop, x: int) -> None:
    assert desktop.act("click", [Click(x=x, y=400)])
    desktop.screenshot()


def median_seconds(
    desktop: RemoteDesktop, step: Callable[[RemoteDesktop, int], None], repeats: int
) -> float:
    times = []
    for number in range(repeats):
        desktop.settle(SETTLE_SECONDS)
        times.append(figures.seconds(step, desktop, 200 + 90 * number))
    return statistics.median(times)


def after_a_scroll(desktop: RemoteDesktop) -> float:
    """Nearly every strip of the picture is new then."""
    desktop.act("scroll", [Hotkey(keys=["pagedown"])])
    desktop.settle(SETTLE_SECONDS)
    return figures.seconds(desktop.screenshot)


def main() -> None:
    with rig.gateway_alone():
        calc = rig.lone_desktop(rig.LARGE)
        office.open_apps(calc)
        calc.begin(600, by_browser=False)
        for name, repeats, *ways in [
            (
                "Click and screenshot / pyautogui and a PNG",
                CLICKS,
                through_the_gateway,
                in_the_guest,
            ),
            ("Calc's accessibility tree / a plain pyatspi walk", TREES, our_tree, by_pyatspi),
        ]:
            ours, baseline = (median_seconds(calc, way, repeats) for way in ways)
            figures.show(name, ours, baseline, "s", "ratio 0.1", ours <= baseline / 10)
        whole = statistics.median(after_a_scroll(calc) for _ in range(7))
        figures.note("A screenshot after the whole table has moved", whole, "s")


if __name__ == "__main__":
    main()
