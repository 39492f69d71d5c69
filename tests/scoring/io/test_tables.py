import contextlib
import csv
import io

import openpyxl
from hypothesis import given
from hypothesis import strategies as st

from humangap.common.errors import Refusal
from scoring.io import tables

CELL = st.text('aZé9 ,;\t"|\n', max_size=8).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(CELL, CELL)),
    st.sampled_from(tables.SEPARATORS),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_separator_and_encoding_give_the_same_rows(rows, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Title"], [], ["Key_one", "TWO"], *rows])
    found = tables.read(text.getvalue().encode(encoding), "file", required=["key one"])
    assert [(row.cells["key one"], row.cells["two"]) for row in found] == rows


@given(st.sampled_from([b"", b"id\n", b"PK\3\4", b"\xff\xfe"]), st.binary(max_size=200))
def test_anything_else_is_read_or_refused(start, rest):
    with contextlib.suppress(Refusal):
        assert all("id" in row.cells for row in tables.read(start + rest, "file", required=["id"]))


@given(st.integers(0, 4000), st.integers(1, 255))
def test_a_damaged_workbook_is_read_or_refused(place, bits):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id"])
    book.save(file)
    content = bytearray(file.getvalue())
    content[place] ^= bits
    with contextlib.suppress(Refusal):
        assert tables.read(bytes(content), "file", required=["id"]) == []


def test_exported_text_never_becomes_a_formula():
    rows = [{"=head": text, "number": -1} for text in ("=1", " +1", "-1", "@x", "plain")]
    assert tables.write(rows).splitlines() == [
        "'=head,number",
        "'=1,-1",
        "' +1,-1",
        "'-1,-1",
        "'@x,-1",
        "plain,-1",
    ]
