import json

import pytest

from scoring.formats.actor_files import Unreadable
from scoring.metrics.wiki import Wiki, check_wiki

START = "====== Staff ======\n\n| Ada Novak | 214 |\n| Bo Ueda | 301 |\n"
PAGES = f"[[start]]\ntext = 'An old revision'\n[[start]]\ntext = '''{START}'''"
UPLOADS = {"office:a.pdf": ["Desktop/a.pdf", "Documents/a.pdf"], "b.pdf": ["Documents/b.pdf"]}


def page(text=START, title="Staff", links=()):
    return {"text": text, "title": title, "links": links}


def check(pages, **growing):
    dump = json.dumps({"pages": pages, "uploads": UPLOADS})
    return check_wiki(dump, Wiki(pages=PAGES, growing=growing))


@pytest.mark.parametrize(
    "text",
    [START, START.replace(" ", ""), START.replace("214 |", "**214** | |\r\n"), START.lower()],
)
def test_a_page_may_be_laid_out_in_any_way(text):
    assert check({"start": page(text), "playground:playground": page("Test")}).score == 1


@pytest.mark.parametrize(
    ("pages", "found"),
    [
        ({"start": page(START.replace("214", "241"))}, "start: | Ada Novak | 241 |"),
        ({"start": page(START.replace("| Bo Ueda | 301 |", ""))}, "start: (the end)"),
        ({"start": page(START + "More")}, "start: More"),
        ({"start": page(), "other": page()}, "other: a new page"),
        ({}, "start: no such page"),
    ],
)
def test_a_slip_is_named(pages, found):
    verdict = check(pages)
    assert (verdict.score, verdict.found) == (0, [found])


@pytest.mark.parametrize(
    ("rules", "right", "wrong"),
    [
        ({}, page(f"News\n{START}More"), page(START.replace("Ueda", ""))),
        ({"title": "staff"}, page(), page(title="")),
        ({"has": ["Cy 12"]}, page(START + "|Cy|12|"), page(START + "| Cy | 120 |")),
        ({"lacks": ["Cy"]}, page(START + "Cyril"), page(START + "Cy")),
        ({"bullets": ["A", "B"]}, page(START + "  * B\n\t*A\n  * "), page(START + "* A\n* B")),
        ({"links": ["a:b"]}, page(links=["a:b"]), page(links=["b"])),
        ({"links": ["a:b"]}, page(START + "http://localhost:8800/doku.php?id=a%3Ab"), page()),
        ({"files": ["Documents/a.pdf"]}, page(links=["office:a.pdf"]), page(links=["a.pdf"])),
        ({"files": ["Documents/b.pdf"]}, page(links=["b.pdf"]), page(links=[*UPLOADS])),
    ],
)
def test_a_growing_page_meets_its_rules(rules, right, wrong):
    assert check({"start": right}, start=rules).score == 1
    assert check({"start": wrong}, start=rules).score == 0


def test_a_growing_page_can_be_a_new_one():
    assert check({"start": page(), "new": page("Hello")}, new={}).score == 1
    assert check({"start": page()}, new={}).found == ["new: no such page"]


def test_a_verdict_stays_short():
    verdict = check({f"{n}" * 500: page() for n in range(50)})
    assert len(str(verdict)) < 2500


@pytest.mark.parametrize("dump", ["", "[]", '{"pages": 1}', "[" * 10**5, " " * 2**21], ids=len)
def test_a_broken_dump_is_unreadable(dump):
    with pytest.raises(Unreadable):
        check_wiki(dump, Wiki(pages=PAGES))
