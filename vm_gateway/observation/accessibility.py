"""A desktop's accessibility tree, in OSWorld's two forms: XML, and a table of what can be used."""

import contextlib
import re
from collections.abc import Iterator
from typing import Annotated
from xml.etree import ElementTree

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from humangap.common import untrusted_xml
from vm_gateway.backends.interface import GUEST
from vm_gateway.client import GuestRefusal, RemoteDesktop

ANSWER_SECONDS, TREE_SECONDS = 3, 20
NAMESPACE = "https://accessibility.ubuntu.example.org/ns/"
# OSWorld cuts its table at 10,000 tokens of GPT-4, which are about this many characters.
MAX_TABLE_LENGTH = 25_000
MAX_XML_LENGTH = 2**24
MAX_NODES = 50_000

# AT-SPI's states, in the order of their bits.
STATES = """invalid active armed busy checked collapsed defunct editable enabled expandable expanded
focusable focused has_tooltip horizontal iconified modal multi_line multiselectable opaque pressed
resizable selectable selected sensitive showing single_line stale transient vertical visible
manages_descendants indeterminate required truncated animated invalid_entry supports_autocompletion
selectable_text is_default visited checkable has_popup read_only""".split()  # noqa: SIM905
USABLE_STATES = {"enabled", "editable", "expandable", "checkable"}
USABLE_TAG = re.compile(
    r"document.*"
    r"|.*(item|button|heading|label|scrollbar|searchbox|textbox|link|tabelement|textfield|textarea|menu)"
    r"|alert|canvas|check-box|combo-box|entry|icon|image|paragraph|scroll-bar|section|slider"
    r"|static|table-cell|terminal|text"
)
NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffb\ufffd\U00010000-\U0010ffff]")
NODE_START = re.compile(r"[\[,]\s*+\{")

Coordinate = Annotated[int, Field(ge=-(2**31), lt=2**31)]


class Node(BaseModel):
    """One element of the tree. The guest is hostile, so its fields are validated."""

    role: str = ""
    name: str = ""
    text: str = ""
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None  # x, y, width, height
    states: int = 0
    children: list["Node"] = []

    @property
    def tag(self) -> str:
        tag = self.role.replace(" ", "-")
        return tag if re.fullmatch(r"[a-z][a-z-]{0,50}", tag) else "unknown"

    @property
    def state_names(self) -> list[str]:
        return [name for bit, name in enumerate(STATES) if self.states >> bit & 1]

    def descendants(self) -> Iterator["Node"]:
        waiting = self.children[::-1]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]


APPLICATIONS = TypeAdapter(list[Node])


def read(desktop: RemoteDesktop) -> Node:
    """The built image's visible elements. A hung app is left out; a broken session has none."""
    source = "".join((GUEST / name).read_text() for name in ("bus.py", "tree.py"))
    program = re.sub(r"^from vm_gateway\..*", "", source, flags=re.M)  # they run as one script
    command = ["python3", "-IS", "-c", program, str(ANSWER_SECONDS * desktop.slowness)]
    try:
        printed = desktop.run(command, TREE_SECONDS).stdout
        is_too_large = len(NODE_START.findall(printed)) > MAX_NODES
        applications = [] if is_too_large else APPLICATIONS.validate_json(printed)
    except (GuestRefusal, ValidationError):
        applications = []
    tree = Node(role="desktop frame", children=applications)
    for node in tree.descendants():
        _fix_libreoffice(node)
    return tree


def from_xml(xml: str) -> Node:
    """Parse the tree from OSWorld's guest server. Each system uses its own XML namespaces."""
    with contextlib.suppress(ValueError):
        root = untrusted_xml.parse(xml.encode())
        if sum(1 for _ in root.iter()) <= MAX_NODES:
            return _node(root)
    return Node(role="desktop frame")


def to_xml(tree: Node) -> str:
    root = _element(tree)
    root.attrib |= {"xmlns:st": f"{NAMESPACE}state", "xmlns:cp": f"{NAMESPACE}component"}
    return ElementTree.tostring(root, "unicode")


def usable(tree: Node, *, with_images: bool = False) -> list[Node]:
    """The elements that OSWorld lists for a model. `with_images` adds unnamed images."""
    return [
        node
        for node in tree.descendants()
        if USABLE_TAG.fullmatch(node.tag)
        and {"showing", "visible"} <= (states := set(node.state_names))
        and states & USABLE_STATES
        and (node.name or node.text or (with_images and node.tag == "image"))
        and node.box
        and min(node.box[:2]) >= 0 < min(node.box[2:])
    ]


def to_table(tree: Node) -> str:
    """OSWorld leaves class and description blank on Linux."""
    rows = ["tag\tname\ttext\tclass\tdescription\tposition (top-left x&y)\tsize (w&h)"]
    for node in usable(tree):
        assert node.box
        position, size = str(node.box[:2]), str(node.box[2:])
        rows.append("\t".join([node.tag, *table_cells(node), "", "", position, size]))
    return truncate("\n".join(rows))


def truncate(table: str) -> str:
    if len(table) <= MAX_TABLE_LENGTH:
        return table
    return table[:MAX_TABLE_LENGTH].rpartition("\n")[0] + "\n[...]"


def table_cells(node: Node) -> tuple[str, str]:
    """The node's name and text, without the tabs and newlines that would break the table."""
    name, text = (" ".join(NOT_IN_XML.sub("", each).split()) for each in (node.name, node.text))
    return name, '"{}"'.format(text.replace('"', '""')) if '"' in text or not text else text


def _fix_libreoffice(parent: Node) -> None:
    """LibreOffice reports a second menu bar with no height. And until the pointer has entered its
    window, it reports its own widgets too high, by the height of the real menu bar."""
    parent.children = [
        it for it in parent.children if not (it.role == "menu bar" and it.box and not it.box[3])
    ]
    for pane in parent.children:
        if pane.role == "root pane" and pane.box and parent.box and pane.box[2:] == parent.box[2:]:
            right, down = parent.box[0] - pane.box[0], parent.box[1] - pane.box[1]
            for node in (pane, *pane.descendants()):
                if node.box:
                    node.box = (node.box[0] + right, node.box[1] + down, *node.box[2:])


def _node(element: ElementTree.Element) -> Node:
    values = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    values.setdefault("showing", values.get("visible", "") * ("windows" in "".join(element.attrib)))
    box = re.findall(r"-?\d+", f"{values.get('screencoord')} {values.get('size')}")
    states = sum(1 << bit for bit, it in enumerate(STATES) if values.get(it, "").lower() == "true")
    return Node.model_validate(
        {"role": element.tag.lower(), "name": values.get("name", ""), "text": element.text or ""}
        | {"box": box if len(box) == 4 else None, "states": states}
        | {"children": [*map(_node, element)]}
    )


def _element(node: Node) -> ElementTree.Element:
    attributes = {"name": NOT_IN_XML.sub("", node.name)}
    attributes |= {f"st:{state}": "true" for state in node.state_names}
    if node.box:
        attributes |= {"cp:screencoord": str(node.box[:2]), "cp:size": str(node.box[2:])}
    element = ElementTree.Element(node.tag, attributes)
    element.text = NOT_IN_XML.sub("", node.text) or None
    element.extend(map(_element, node.children))
    return element
