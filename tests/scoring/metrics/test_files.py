import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.formats import sources
from scoring.formats.actor_files import Unreadable
from scoring.guest import snapshot
from scoring.guest.getters import Missing, Sources, VmFolder
from scoring.metrics.answers import Answer, check_answer
from scoring.metrics.files import Folder, check_folder
from vm_gateway.client import CommandResult

START = {"d/a.txt": "one\n", "d/sub/b.txt": "two\n"}


class ThisMachine:
    def run(self, argv, seconds):
        done = subprocess.run(
            [sys.executable, *argv[1:]], check=False, capture_output=True, text=True
        )
        return CommandResult(code=done.returncode, stdout=done.stdout, stderr=done.stderr)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(START)


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def check(changes=None, **rules):
    found = snapshot.take(["d", "not-there"], [".git"]).encode()
    return check_folder(found, Folder(files=[START, changes or {}], **rules))


def get():
    return VmFolder(type="vm_folder", path="d").get(Sources(ThisMachine(), {}))


def test_leftovers_and_empty_folders_do_no_harm_unless_named():
    write({"d/.~lock.a.txt#": "", "d/a.txt~": "", "d/.git/HEAD": ""})
    Path("d/empty").mkdir()
    assert check().score == 1
    assert check(absent=["*~", "d/empty"]).found == ["d/a.txt~: a file", "d/empty: a folder"]


def test_the_verdict_names_what_is_lost_changed_or_added():
    Path("d/a.txt").rename("d/c.txt")
    write({"d/sub/b.txt": "too\n"})
    assert check().found == ["d/a.txt: missing", 'd/sub/b.txt: "too\\n"', "d/c.txt: a file"]
    assert check({"d/a.txt": None, "d/sub/b.txt": {}}, optional={"d/c.*": "one\n"}).score == 1
    assert check({"d/a.txt": None, "d/sub/b.txt": {}}, optional={"d/c.*": "two\n"}).score == 0


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ({"text": ["a\n", "b\n"]}, "b\n", "a\r\n"),
        ({"text": "a\nb\n", "compare": "lines"}, "\ufeffa \r\nb\n\n", "a\n\nb"),
        ({"text": "a b\nc\n", "compare": "line_set"}, "c\n\n a  b", "a b\nc\nc"),
        ({"text": "a b", "compare": "words"}, "a\n b", "ab"),
        (
            {"text": '{"a": 1, "b": [2]}', "compare": "json"},
            '{"b":[2],"a":1}',
            '{"a":true,"b":[2]}',
        ),
        ({"text": '{"a": "//,]"}', "compare": "jsonc"}, '{/**/"a": "//,]", // b\n}', '{"a": ""}'),
        ({"text": "[A]\nb=1\nc=2", "compare": "ini"}, "[A]\nc = 2\nb=1", "[A]\nB=1\nc=2"),
        ({"text": "f('a')", "compare": "python"}, '# b\nf( "a" )', "f('a'"),
        ({"text": "1", "compare": "python"}, "(1)", "-" * 30_000 + "1"),
        ({"text": "[]", "compare": "json"}, "[ ]", "[" * 900 + "]" * 900),
        ({"include": "a", "exclude": "b"}, "cat", "cab"),
        ({"exclude": "b"}, "", "b\0"),
        ({"same_as": "d/a.txt"}, "one\n", "one"),
    ],
    ids=lambda it: str(it)[:20],
)
def test_texts_are_compared_as_asked(wanted, right, wrong):
    for text, score in ((right, 1), (wrong, 0)):
        write({"d/x": text})
        assert check({"d/x": wanted}).score == score


def test_modes_and_links():
    Path("d/a.txt").chmod(0o600)
    Path("d/sub/link").symlink_to("../a.txt")
    link = {"d/sub/link": {"kind": "link", "leads_to": "d/a.txt"}}
    assert check(link | {"d/a.txt": {"mode": "rw?------"}}).score == 1
    assert check(link | {"d/a.txt": {"mode": "??x*"}}).found == ["d/a.txt: mode rw-------"]
    assert check({"d/sub/link": "one\n"}).found == ["d/sub/link: a link"]


@pytest.mark.parametrize("top", ["", "./", "home/user/d/"])
def test_archives_may_keep_their_files_in_a_folder(top):
    with zipfile.ZipFile("d/x.zip", "w") as zipped, tarfile.open("d/x.tgz", "w:gz") as tarred:
        for name in ("a.txt", "sub", "sub/b.txt"):
            zipped.write(f"d/{name}", top + name)
            tarred.add(f"d/{name}", top + name, recursive=False)
    whole = {"members": {"a.txt": "one\n", "sub/b.txt": "two\n"}}
    assert check({"d/x.zip": whole, "d/x.tgz": whole}).score == 1
    less = {"members": {"a.txt": "one\n"}}
    assert check({"d/x.zip": less, "d/x.tgz": whole}).found == ["d/x.zip, sub/b.txt: a file"]
    write({"d/x.zip": "PK"})
    assert check({"d/x.zip": whole, "d/x.tgz": whole}).found == ["d/x.zip: no readable archive"]


def test_the_getter_passes_over_start_up_files_pipes_and_loops(monkeypatch):
    write({"json.py": "raise SystemExit", "sitecustomize.py": "print('{}')"})
    monkeypatch.setenv("PYTHONPATH", ".")
    os.mkfifo("d/pipe")
    Path("d/loop").symlink_to("loop")
    Path(os.fsdecode(b"d/\xff")).touch()
    assert get() == get()
    assert len(check_folder(get(), Folder(files=START)).found) == 3


def test_too_much_is_the_actors_fault():
    Path("d", *"x" * 40).mkdir(parents=True)
    with pytest.raises(Missing, match="nested too deeply"):
        get()
    with pytest.raises(Unreadable):
        check_folder(b"[", Folder(files={}))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text('{}[]",:/*\\\n a1=(\0', max_size=30))
def test_a_reader_fails_only_as_unreadable(text):
    for read in sources.READERS.values():
        try:
            read(text)
        except Unreadable:
            continue


@pytest.mark.parametrize(
    ("rules", "right", "wrong"),
    [
        (
            {"expected": 1234.5},
            ["EUR 1,234.50.", "1.234,5", "1 234.50\n"],
            ["", "-1234.5", "12345"],
        ),
        ({"expected": 7, "ignore": 2025}, ["In 2025: 7", "7.0"], ["7 or 8", "17", "7.2025"]),
        ({"expected": "Ann Lee", "wrong": "Bo"}, ["It is ann  LEE."], ["Ann Leek", "Ann Lee, Bo"]),
        ({"expected": "KX-204"}, ["kx204", "Code: KX 204"], ["KX-2041", "KX-204" + " a" * 200]),
    ],
)
def test_an_answer_is_read_leniently(rules, right, wrong):
    scores = [check_answer(text, Answer(**rules)).score for text in right + wrong]
    assert scores == [1] * len(right) + [0] * len(wrong)
