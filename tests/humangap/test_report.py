import pytest
from django.core.management import call_command

from humangap.reports import chart, report
from sessions import claims, lifecycle
from sessions.models import Attempt, Kind, Purpose, Score, State


def finish(task, kind, actor, value, purpose=Purpose.STUDY, conditions="same"):
    attempt = lifecycle.start(task, 0, lifecycle.Terms(kind, actor, purpose=purpose))
    score = None if value is None else Score.objects.create(attempt=attempt, value=value, checks=[])
    ending = "done" if score else "void"
    claims.move(attempt, State.FINISHED, score=score, ending=ending, conditions=conditions)


@pytest.mark.storage
def test_only_real_scored_attempts_count(host, make_task, tmp_path):
    task = make_task()
    finish(task, Kind.HUMAN, "one", 1)
    finish(task, Kind.HUMAN, "two", None)
    finish(task, Kind.HUMAN, "three", 0, purpose=Purpose.PREVIEW)
    finish(task, Kind.HUMAN, "four", 0, conditions="other")
    finish(task, Kind.AGENT, "script:<b>", 0.25)
    finish(task, Kind.CONTROL, "reference", 1)

    found = report.build(Attempt.objects.all())
    assert [(gap.agent, gap.category, gap.people, gap.gap) for gap in found.gaps] == [
        ("script:<b>", "os", 1, 0.75),
        ("script:<b>", "overall", 1, 0.75),
    ]
    assert {rate.actor for rate in found.rates} == {"humans", "script:<b>"}
    assert (found.voids, found.unpaired) == ({"human": 1, "agent": 0}, 1)
    behind = Attempt.objects.counted().paired_with("script:<b>")
    assert {attempt.actor for attempt in behind} == {"one", "script:<b>"}
    sides = {trace.name: trace.x for trace in chart.figure(found.gaps).data[1:]}
    assert sides == {"People": (1, 1), "script:&lt;b&gt;": (0.25, 0.25)}

    call_command("report", html=tmp_path / "gap.html")
    page = (tmp_path / "gap.html").read_text()
    assert "+75" in page
    assert "<script src" not in page


def test_with_no_attempts_there_is_no_chart(admin_client):
    page = admin_client.get("/gap/").text
    assert "There is no gap yet" in page
    assert "plotly" not in page
