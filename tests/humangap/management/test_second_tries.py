"""Which of a task's controls get a second try, with no desktop."""

import pytest

from humangap.management.certify import Trial
from scoring.tasks import loader
from sessions.lifecycle import worker
from sessions.models import Attempt, Ending, Score
from tests.humangap.management.test_regrade import collect
from tests.support import definition, write_folder


@pytest.mark.parametrize(
    ("control", "ending", "score", "is_retried"),
    [
        ("reference", Ending.DONE, 1, False),
        ("reference", Ending.DONE, 0.5, True),
        ("reference", Ending.GAVE_UP, 1, True),
        ("idle", Ending.DONE, 0.5, False),
        ("near-miss", Ending.DONE, 0.5, False),
        ("near-miss", Ending.GAVE_UP, 0.5, True),
        ("near-miss", Ending.GAVE_UP, 1, False),
    ],
)
def test_a_mishap_gets_one_and_a_wrong_pass_none(
    tmp_path, host, control, ending, score, is_retried
):
    files = dict.fromkeys(["reference.txt", "near-miss.txt"], "DONE")
    trial = Trial(loader.load(write_folder(tmp_path, definition(), files)), 0)
    trial.start(control, "sandbox")
    worker.score(collect(Attempt.objects.get(), ""))
    Attempt.objects.update(ending=ending)
    Score.objects.update(value=score)
    trial.advance()
    assert (control in trial.retried, Attempt.objects.count()) == (is_retried, 1 + is_retried)
