"""The docs name only files that exist, so a move cannot leave them behind."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


def test_each_link_leads_to_a_file_and_its_heading():
    links = [
        (page.name, page.parent / (path or page.name), anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert len(links) > 100
    assert [
        it for it in links if not it[1].exists() or (it[2] and it[2] not in anchors(it[1]))
    ] == []


def test_the_architecture_names_files_that_exist():
    text = (ROOT / "docs" / "architecture.md").read_text()
    named = re.findall(r"`((?:humangap|sessions|scoring|vm_gateway|static|tests)/[\w/.]*)`", text)
    assert len(named) > 50
    assert [
        it for it in named if not any((top / it).exists() for top in (ROOT, ROOT / "platform"))
    ] == []
