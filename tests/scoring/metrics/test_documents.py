import io
import zipfile
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from scoring.formats.actor_files import Unreadable
from scoring.formats.opendocument import pack
from scoring.metrics.documents import ExpectedDocument, check_odt
from scoring.metrics.pdfs import Pdf, check_pdf
from scoring.taskfile.templates import Renderer
from tests.support import bundled, judge

LETTER = "/home/user/Documents/letter.odt"
STYLES = """
<style:style style:name="Emphasis" style:family="text">
  <style:text-properties fo:font-style="italic"/></style:style>
<style:style style:name="Species" style:family="text" style:parent-style-name="Emphasis"/>
<style:style style:name="Loop" style:family="text" style:parent-style-name="Loop"/>
<style:style style:name="Middle" style:family="paragraph">
  <style:paragraph-properties fo:text-align="center"/></style:style>
</office:styles>"""
ITALIC, FOOTER = '<text:span text:style-name="italic">', '"Footer"><text:tab/>'
task = cache(bundled)


def flat(task_id, **values):
    instance = task(task_id).instance(0)
    source = instance.config[0].files[0].local_path
    return Renderer(task(task_id).files, instance.values | values).file(source)


def edited(task_id, old, new):
    """The verdict on the solved document, after that replacement."""
    solved = flat(task_id, solved=True).replace("</office:styles>", STYLES)
    assert old in solved
    path = task(task_id).instance(0).config[0].files[0].path
    document = pack(solved.replace(old, new).encode(), ".fodt")
    return judge(task(task_id), {path: document}).checks[0]


@pytest.mark.parametrize(
    ("task_id", "old", "new"),
    [
        ("change-venue", "Dear members,", "Dear <text:s/>members, </text:p><text:p>"),
        ("change-venue", "Dear", '<text:span text:style-name="Loop">De</text:span>ar'),
        ("italicise-species", ITALIC, '<text:span text:style-name="Species">'),
        ("italicise-species", f"({ITALIC}", f"{ITALIC}("),
        ("number-pages", FOOTER, '"Middle">'),
        ("make-footnotes", "</text:p></text:note-body>", ".</text:p></text:note-body>"),
        ("make-footnotes", "</text:note>, and", "</text:note> , and"),
        ("add-contents", "Boats</text:p>", "Boats<text:tab/>1</text:p>"),
        ("add-contents", '<text:h text:style-name="Heading_20_1"', "<text:h"),
    ],
)
def test_other_ways_to_the_same_effect_pass(task_id, old, new):
    assert edited(task_id, old, new).score == 1


@pytest.mark.parametrize(
    ("task_id", "old", "new", "named"),
    [
        ("change-venue", "<text:p>Kind regards,</text:p>", "", "text: The committee"),
        ("change-venue", '"bold">', '"Loop">', "bold: none"),
        ("italicise-species", "North Gate", f"{ITALIC}North Gate</text:span>", "North Gate"),
        ("number-pages", "<text:page-count/>", "3", "[page] of 3"),
        ("number-pages", FOOTER, '"Footer">', "(left)"),
        ("number-pages", "</style:footer>", "</style:footer><style:footer-first/>", "none"),
        ("make-footnotes", '"footnote"', '"endnote"', "footnotes: none"),
        ("add-contents", 'text:outline-level="2"', 'text:outline-level="1"', "heading: level 1"),
        ("add-contents", "<text:p>Boats</text:p>", "", "entries"),
        ("address-comments", 'style-name="numbers"', 'style-name="bullets"', "list: bullets"),
        (
            "address-comments",
            "leave:",
            "leave:<office:annotation><text:p>Hm</text:p></office:annotation>",
            "comments: hm",
        ),
        ("review-changes", "<office:text>", "<office:text><text:changed-region/>", "changes: 1"),
        ("update-programme", "<table:table-row>", "<table:table-row/><table:table-row>", "empty"),
        ("update-programme", "</table:table>", "<table:table-row/></table:table>", "[empty row]"),
    ],
)
def test_a_slip_is_named(task_id, old, new, named):
    verdict = edited(task_id, old, new)
    assert verdict.score == 0
    assert named in verdict.found


@pytest.mark.parametrize(("replaced", "score"), [(4, 1), (3, 0), (0, 0)])
def test_every_mention_of_the_room_must_change(replaced, score):
    old, new, *_ = task("change-venue").instance(0).values["rooms"]
    letter = pack(flat("change-venue").replace(old, new, replaced).encode(), ".fodt")
    assert judge(task("change-venue"), {LETTER: letter}).score == score


@pytest.mark.parametrize(
    ("piece", "times", "reason"),
    [
        (b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', 1, "well-formed"),
        (b"<a>" * 5000 + b"</a>" * 5000, 1, "nested"),
        (b"<a>" + b"<b/>" * 30_000 + b"</a>", 1, "elements"),
        (b" ", 2**25 + 1, "over 32 MB"),
        (b"<a/>", 1, "no body"),
    ],
    ids=["entities", "deep", "wide", "huge", "empty"],
)
def test_a_hostile_document_is_the_actors_zero(piece, times, reason):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("content.xml", "styles.xml"):
            archive.writestr(name, piece * times)
    (verdict,) = judge(task("change-venue"), {LETTER: packed.getvalue()}).checks
    assert verdict.score == 0
    assert reason in verdict.found


def test_a_faulty_wanted_document_is_not_the_actors_zero():
    with pytest.raises(ValueError, match="like should be"):
        check_odt(b"", ExpectedDocument(like="<a>"))


def damaged(content, data):
    position = len(content) - data.draw(st.integers(1, 300) | st.integers(1, len(content)))
    damage = data.draw(st.binary(min_size=1, max_size=4))
    return content[:position] + damage + content[position + len(damage) :]


@settings(max_examples=25, derandomize=True)
@given(st.data())
def test_a_corrupt_document_is_the_actors_zero(data):
    letter = damaged(pack(flat("change-venue").encode(), ".fodt"), data)
    assert judge(task("change-venue"), {LETTER: letter}).score == 0


def pdf(*texts):
    def entries(**named):
        return DictionaryObject({NameObject(f"/{key}"): it for key, it in named.items()})

    writer, written = PdfWriter(), io.BytesIO()
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in texts:
        page, content = writer.add_blank_page(200, 300), ContentStream(None, writer)
        page[NameObject("/Resources")] = entries(Font=entries(F=font))
        content.set_data(f"BT /F 12 Tf ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(written)
    return written.getvalue()


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ({"pages": [["fire  drills"], []], "orientation": "portrait"}, "No difference"),
        ({"include": ["First aid"], "exclude": ["Refunds"]}, "No difference"),
        ({"pages": [["Fire drills"]]}, {"pages": 2}),
        ({"pages": [["First aid"], []]}, {"page 1": "Fire drills"}),
        ({"orientation": "landscape"}, {"page 1": "portrait"}),
        ({"include": ["Refunds"]}, {"without": ["Refunds"]}),
        ({"exclude": ["aid"]}, {"with": ["aid"]}),
    ],
)
def test_a_pdf_is_judged_by_its_pages(rules, found):
    verdict = check_pdf(pdf("Fire drills", "First aid"), Pdf(**rules))
    assert (verdict.score, verdict.found) == (found == "No difference", found)


@pytest.mark.parametrize("texts", [[], ["a"] * 101, ["a" * 2**21]], ids=["none", "many", "long"])
def test_a_pdf_beyond_the_limits_is_unreadable(texts):
    with pytest.raises(Unreadable):
        check_pdf(pdf(*texts), Pdf())


@settings(max_examples=50, derandomize=True)
@given(st.data())
def test_a_corrupt_pdf_is_the_actors_zero(data):
    with suppress(Unreadable):
        assert check_pdf(damaged(pdf("Fire drills"), data), Pdf(include=["Refunds"])).score == 0
