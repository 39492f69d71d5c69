import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from humangap.common.errors import Refusal
from scoring.io import tables, textfiles

LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")


@given(st.text(LETTERS), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
@example('<meta charset="windows-1252">José', "utf-8")
@example('<?xml version="1.0" encoding="UTF-16"?><a>é</a>', "utf-8")
@example("# coding: latin-1\né", "utf-8")
@example("%PDF-é", "utf-8")
@example("+AOk- ~{<:~} \x1b$B", "utf-8")
def test_unicode_is_read_as_it_was_written(text, encoding):
    assert textfiles.decode(text.encode(encoding), "file", tables.ENCODINGS) == text


@pytest.mark.parametrize(
    "name", ["José", "Zoë Müller", "Straße", "“Œuvre” à 5 €", "ÅSA", "Ñu", "José Spaß…", "é “CAFÉ”"]
)
def test_a_table_may_be_in_windows_1252_and_a_task_may_not(name):
    content = f"id\n{name}".encode("cp1252")
    assert tables.read(content, "file", required=["id"])[0].cells == {"id": name}
    with pytest.raises(Refusal, match=r"file, line 2: the byte 0x.. is not UTF-8"):
        textfiles.decode(content, "file")


@given(st.integers(0x80, 0xFF), st.sampled_from([1, 50, 60_000]), st.sampled_from(["", "\ufeff"]))
def test_one_bad_byte_in_a_utf_8_table_is_refused_with_its_line(byte, rows, mark):
    content = (f"{mark}id\n" + "José\n" * rows).encode() + bytes([byte]) + "\nJosé".encode()
    with pytest.raises(Refusal, match=f"file, line {rows + 2}: the byte {byte:#x} is not UTF-8"):
        tables.read(content, "file", required=["id"])
