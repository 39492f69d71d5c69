"""Tables that were not written for humangap: other names, several files, missing columns."""

from datetime import timedelta
from uuid import uuid4

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from humangap.common.errors import Refusal
from scoring.analysis import outcome_files, outcome_formats

PEOPLE = "expert_id,task_id,passed\ne1,t1,True\ne2,t2,False\n"
MODELS = {"alias": ["m", "m"], "task_id": ["t1", "t2"], "reward": [0.5, float("nan")]}
COLUMNS = ["actor=expert_id", "actor=alias", "task=task_id", "score=passed", "score=reward"]
BASIC = ["actor", "kind", "task", "category", "score"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(*contents, **options):
        paths, remarks = [folder / f"file{n}" for n in range(len(contents))], []
        for path, content in zip(paths, contents, strict=True):
            if isinstance(content, dict):
                pl.DataFrame(content).write_parquet(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = outcome_files.read(*paths, say=remarks.append, **options)
        read.said = " ".join(remarks)
        return table

    return read


def test_each_file_may_have_its_own_names_and_format(read):
    assert read(PEOPLE, MODELS, columns=COLUMNS).select(BASIC).rows() == [
        ("e1", "human", "t1", "uncategorised", 1),
        ("e2", "human", "t2", "uncategorised", 0),
        ("m", "agent", "t1", "uncategorised", 0.5),
        ("m", "agent", "t2", "uncategorised", None),
    ]
    assert "In file1, actor is alias, task is task_id, score is reward." in read.said
    assert (
        "2 actors as people (by name, or by their column's heading), and as an agent m" in read.said
    )
    assert "all tasks are in one" in read.said


def test_a_table_in_our_own_form_needs_no_remark(read):
    read("actor,kind,task,category,score\np,human,t,os,1\nm,agent,t,os,0\n")
    assert read.said == ""


def test_parquet_values_of_any_type_are_read_like_their_text(read):
    table = {"actor": ["m"], "task": [7], "score": [True], "steps": [3.0], "tags": [["a", "b"]]}
    table |= {"seconds": [timedelta(seconds=90.5)], "other": [{"nested": [1]}]}
    found = read(table).select("task", "score", "steps", "tags", "seconds")
    assert found.rows() == [("7", 1, 3, "a b", 90.5)]


@pytest.mark.parametrize(
    ("people", "kinds"),
    [
        ([], "agent agent agent human"),
        (["Anna"], "human agent agent agent"),
        (["ann*"], "human human agent agent"),
        (["anna", "human"], "human agent agent human"),
    ],
)
def test_people_are_those_named(read, people, kinds):
    text = "actor,task,score\nanna,t,1\nanne,t,1\nm,t,0\nHuman,t,1\n"
    assert read(text, people=people)["kind"].to_list() == kinds.split()


def test_another_column_tells_apart_people_who_share_one_name(read):
    text = "actor,who,task,score\nhuman,a,t,1\nhuman,b,t,0\nm,,t,1\n"
    read(text, people=["human"])
    assert "add --column person=" in read.said
    found = read(text, people=["human"], columns=["person=who"])
    assert found.select("actor", "kind").rows() == [("a", "human"), ("b", "human"), ("m", "agent")]


def test_a_task_takes_its_category_from_the_file_that_has_one(read):
    found = read("actor,task,category,score\nhuman,t,os,1\n", "actor,task,score\nm,t,0\nm,u,0\n")
    assert found["category"].to_list() == ["os", "os", "uncategorised"]


def test_a_column_with_one_of_our_names_and_another_meaning_can_be_passed_over(read):
    text = "actor,task,score,seed\nhuman,t,1,\nm,t,0,4\n"
    read(text)
    assert "To pair by task alone, add --column seed=" in read.said
    assert read(text, columns=["seed="])["seed"].to_list() == [None, None]


@pytest.mark.parametrize(
    ("contents", "options", "said"),
    [
        (
            [PEOPLE],
            {},
            "needs the columns actor, task and score.* It has expert_id, task_id, passed",
        ),
        ([MODELS], {"columns": COLUMNS[1:3]}, "has no score. It has alias, task_id, reward"),
        (['{"model": "m", "task": "t"}'], {}, "has no actor or score. It has model, task"),
        ([PEOPLE], {"columns": COLUMNS}, "actor=alias: no file has that column"),
        ([PEOPLE], {"columns": ["expert_id=actor"]}, "write our name first"),
        (["actor,task,score\nm,t,1"], {"people": ["x"]}, "no actor has that name. They are m"),
        (["actor,task,score\nm,t,1", "score,task,actor\n1.0,t,m"], {}, "would count twice"),
        (["actor,kind,task,score\na,human,t,1\na,agent,t,1"], {}, r"person \(file0, row 2\) and"),
        ([b"PAR1 and no more"], {}, "not a Parquet file that can be read"),
    ],
)
def test_a_refusal_names_the_cause(read, contents, options, said):
    with pytest.raises(Refusal, match=said):
        read(*contents, **options)


def test_the_limit_of_rows_holds_for_all_files_together(read, monkeypatch):
    monkeypatch.setattr(outcome_files, "MAX_ROWS", 3)
    with pytest.raises(Refusal, match="Together, the files have over 3 rows"):
        read(PEOPLE, MODELS, columns=COLUMNS)
    monkeypatch.setattr(outcome_formats, "MAX_ROWS", 1)
    with pytest.raises(Refusal, match="over 1 rows"):
        read(MODELS, columns=COLUMNS)


@pytest.mark.parametrize(
    ("setting", "values", "agents"),
    [
        ("max_steps", (15, 50), ["m (15 steps)", "m (50 steps)"]),
        ("max_steps", ("", 50), ["m", "m (50 steps)"]),
        ("time_limit", (60, 90.5), ["m (60 s)", "m (90.5 s)"]),
        ("clock", ("wall", "own"), ["m (wall clock)", "m (own clock)"]),
        ("mode", ("tree", "marks"), ["m (tree)", "m (marks)"]),
        ("model", ("v1", "v2"), ["m (v1)", "m (v2)"]),
        ("may_run_code", ("no", "yes"), ["m", "m (with code)"]),
    ],
)
def test_other_settings_make_another_agent(read, setting, values, agents):
    heading, rows = f"actor,task,score,{setting}\n", [f"m,t,1,{it}\n" for it in values]
    assert read(heading + "".join(rows))["actor"].to_list() == agents
    assert read(*(heading + row for row in rows))["actor"].to_list() == agents
    assert f"Several values of {setting} make several agents of m" in read.said


def test_limits_that_belong_to_tasks_leave_one_agent(read):
    text = "actor,task,score,max_steps,time_limit\nm,short,1,100,60\nm,long,1,300,600\nm,long,,,\n"
    assert read(text)["actor"].to_list() == ["m"] * 3


def test_our_own_export_keeps_its_agents(read):
    heading = "actor,task,score,max_steps,attempt\n"
    rows = [f"m,t,1,{steps},{uuid4()}\n" for steps in (100, 200)]
    assert read(heading + "".join(rows))["actor"].to_list() == ["m", "m"]
    assert read(*(heading + row for row in rows))["actor"].n_unique() == 2
    with pytest.raises(Refusal, match="attempts with the same ids"):
        read(heading + rows[0], heading + "".join(rows))


@settings(max_examples=25)
@given(
    st.sampled_from([" ", "  ", "\xa0", "\u202f", "\u2009", "\u3000", " \u200b", "\t"]),
    st.sampled_from(["é", "e\u0301", "é\u200d", "é\xad"]),
    st.sampled_from(["-1", "\u20111", "-\uff11"]),
    st.sampled_from(["", " ", "\xa0", "\ufeff", "\u200e", "\x1b[0m"]),
)
def test_names_that_look_the_same_are_the_same(read, space, accent, number, edge):
    odd = f"{edge}Jos{accent}{space}P{number}{edge}"
    rows = [f"{it},human,{it},{it},1\n" for it in ("José P-1", odd)]
    found = read("actor,kind,task,category,score\n" + "".join(rows))
    assert found.select("actor", "task", "category").rows() == [("José P-1",) * 3] * 2


def test_a_name_keeps_its_first_spelling(read):
    spellings = ["O\u2019Neil", "O'Neil", "می\u200cشود", "👩\u200d💻"]
    found = read("actor,task,score\n" + "".join(f"{it},t,1\n" for it in spellings))
    assert found["actor"].to_list() == [spellings[0], spellings[0], *spellings[2:]]


def test_the_empty_cells_of_r_and_the_whole_numbers_of_pandas_change_nothing(read):
    heading = "actor,kind,task,score,seed,conditions,model,purpose\n"
    clean = read(f"{heading}p,human,1,1,0,,,\na,agent,1,0,,,,\n")
    assert read(f"{heading}p,human,1.0,1,0.0,NA,NA,NA\na,agent,1.0,0,NA,NA,nan,NA\n").equals(clean)
    assert read("actor,task,score\na,1.0,1\na,1.1,1\n")["task"].to_list() == ["1.0", "1.1"]
