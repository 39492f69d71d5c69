import codecs
import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humangap.common.errors import Refusal
from scoring.analysis import figure_files, outcome_files
from tests.support import shared

HEADINGS = ["actor", "kind", "task", "category", "score", "seconds", "finished"]
ROWS = [
    ["Zoë", "human", "007", "os", 0.5, 1234.5, True],
    ["a, b", "agent", "007", "os", None, None, False],
]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


CLEAN = as_csv([HEADINGS, *ROWS])
RECORDS = [dict(zip(HEADINGS, row, strict=True)) for row in ROWS]
LINES = "\n\n".join(map(json.dumps, RECORDS))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "outcomes"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return outcome_files.read(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        as_csv([HEADINGS, *ROWS], "\t").encode("utf-16"),
        as_csv([HEADINGS, *ROWS], ";").replace("1234.5", "1.234,5").replace("0.5", "0,5"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("0.5", "50%").replace("True", "yes"),
        CLEAN.replace("human", " Human ").replace("score", "SCORE").replace("os,,", "os,NA,"),
        "Our results\n\n" + CLEAN.replace("007", '"=""007"""') + ",,,\n" + as_csv([HEADINGS]),
        as_xlsx([["Our results"], [], HEADINGS, *ROWS]),
        LINES,
        codecs.BOM_UTF8 + LINES.replace('"kind"', '"Kind"').encode(),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
    ],
    ids=range(11),
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content).select(HEADINGS).to_dicts() == RECORDS


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.replace("0.5", "72"), "row 2: the score '72' is not a number from 0 to 1"),
        (CLEAN.replace("0.5", "inf"), "row 2: the score 'inf'"),
        (CLEAN.replace("agent", "robot"), "row 3: the kind 'robot' is not known"),
        (CLEAN.replace("Zoë", ""), "row 2: the actor is empty"),
        (CLEAN.replace("1234.5", '"1,234"'), "row 2: the seconds '1,234' can be read two ways"),
        (CLEAN.replace("1234.5", "-1"), "row 2: the seconds '-1'"),
        (CLEAN.replace("True", "maybe"), "row 2: the finished 'maybe'"),
        (CLEAN.replace(",os,,", ",Overall,,"), "row 3: the category 'Overall' stands for all"),
        (CLEAN.replace("task", "item"), "has no task. It has actor, kind, item, category, score"),
        (as_csv([HEADINGS]), "has no attempts"),
        (
            LINES.replace('"score"', '"reward"'),
            "has no score. It has actor, kind, task, category, reward",
        ),
        (LINES.replace("0.5", "72"), "row 1: the score '72'"),
        (LINES[:-9], "row 3: it cannot be read as JSON"),
        (LINES.replace("007", "\\ud800"), "no character"),
        ('{"a":' * 100_000, "cannot be read as JSON"),
        (CLEAN + "".join(f"a{n},agent,t,os,1\n" for n in range(201)), "over 200 agents"),
    ],
    ids=range(16),
)
def test_a_fault_is_refused_with_its_row(read, content, said):
    with pytest.raises(Refusal, match=said):
        read(content)


@given(st.sampled_from([CLEAN, LINES]), st.data())
def test_any_change_gives_scores_in_range_or_a_refusal(read, text, data):
    place, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
    new = data.draw(st.text('019.,;%"{}[]:e-\n\\n\0é', max_size=5))
    try:
        table = read(text[:place] + new + text[place + length :])
    except Refusal as refusal:
        assert "outcomes" in str(refusal)
    else:
        assert table["score"].is_between(0, 1).all()


def test_the_official_leaderboard_is_read_as_its_keepers_save_it():
    content = shared("osworld_verified_results.xlsx").read_bytes()
    figures, skipped = figure_files.read(content, "board.xlsx")
    first = {it.category: it.published for it in figures[:11]}
    assert (first["overall"], first["chrome"]) == pytest.approx((0.26, 16.96 / 46))
    assert (figures[0].system, figures[0].max_steps) == ("computer-use-preview", 15)
    assert "OpenAI" in figures[0].source
    assert (len(figures), len(skipped)) == (140 * 11 - 2, 7)


def test_figures_can_have_a_row_each_and_must_be_percentages():
    text = "System;Category;Success_percent;Source\nMine;Overall;72,5;Our paper\nMine;OS;3/4;\n"
    figures, _ = figure_files.read(text.encode(), "mine.csv")
    assert [(it.category, it.published, it.source) for it in figures] == [
        ("overall", 0.725, "Our paper"),
        ("os", 0.75, "mine.csv"),
    ]
    with pytest.raises(Refusal, match="Write percentages"):
        figure_files.read(text.replace("72,5", "0,725").replace("3/4", "0,75").encode(), "mine")
