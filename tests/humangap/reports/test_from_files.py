import io
import json
import zipfile
from dataclasses import replace

import pytest
from django.core.management import call_command

from humangap.common.errors import Refusal
from humangap.reports.output import bundle, rendering
from humangap.reports.report import Method, Report
from humangap.reports.sources import sample
from tests.support import outcomes_of

ROWS = [("a", "human", "t", "os", 1), ("b", "human", "u", "os", 0.6)]


def printed(*arguments):
    call_command("report", *map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


def run(*arguments):
    return json.loads(printed(*arguments, "--json"))


def bundled(path, rows=ROWS, **method):
    path.write_bytes(bundle.pack(Report(outcomes_of(rows), method=Method(**method)), {}))
    return path


def test_a_bundle_repeats_its_report(tmp_path):
    method = Method(threshold=0.5, margin=0.1, primary=("os", "vlc"))
    report = replace(sample.report(), method=method, is_simulated=False)
    (path := tmp_path / "bundle.zip").write_bytes(bundle.pack(report, {}))
    found = run(path)
    assert "threshold 0.5" in found.pop("remarks")[0]
    assert found == rendering.as_json(report)


def test_a_later_model_meets_the_people_of_a_bundle(tmp_path):
    (later := tmp_path / "later.csv").write_text("name,task,score\nm,t,0.4\nm,u,0.7\n")
    words = bundled(tmp_path / "people.zip", threshold=0.5), later, "--column", "actor=name"
    assert run(*words)["gaps"][-1]["gap"] == 0.5
    assert run(*words, "--threshold", "0.3")["gaps"][-1]["gap"] == 0
    assert "In later.csv, actor is name." in printed(*words)


def test_two_bundles_have_different_people(tmp_path):
    others = [("c", "human", "t", "os", 0), ("m", "agent", "t", "os", 0)]
    found = run(bundled(tmp_path / "one.zip"), bundled(tmp_path / "two.zip", others))
    assert "3 people made 3 scored attempts" in found["methods"]


def test_bundles_with_different_methods_need_a_choice(tmp_path):
    one = bundled(tmp_path / "one.zip", threshold=0.5)
    two = bundled(tmp_path / "two.zip", ROWS[:1], threshold=0.9)
    with pytest.raises(Refusal, match="differ in --threshold"):
        run(one, two)
    assert run(one, two, "--threshold", "1")["rates"][-1]["score"] == 0.5


def test_a_bundle_can_ask_for_nothing_but_a_method(tmp_path):
    def with_options(options):
        with zipfile.ZipFile(path := tmp_path / "bundle.zip", "w") as archive:
            archive.writestr("folder/outcomes.csv", "actor,task,score\nm,t,0.6")
            archive.writestr("folder/README.txt", f"\n    {bundle.COMMAND} {options}\n")
        return run(path)

    page = tmp_path / "page.html"
    assert with_options(f"--html {page} --threshold 0.5")["rates"][-1]["score"] == 1
    assert not page.exists()
    with pytest.raises(Refusal, match="is damaged"):
        with_options("--threshold 7")


def test_without_categories_each_side_is_printed_once(tmp_path, capsys):
    (path := tmp_path / "runs.csv").write_text("actor,task,score\nanna,t,1\nbot,t,0\n")
    call_command("report", str(path), "--people", "anna")
    lines = capsys.readouterr().out.splitlines()
    assert [it.split() for it in lines if it.startswith("People  ")] == [
        ["People", "1", "1", "100%"]
    ]
    assert sum(it.startswith("bot ") for it in lines) == 2  # its score and its gap
