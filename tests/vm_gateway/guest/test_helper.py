"""The helper's wait for idle programs, with a clock of the test's own."""

import itertools
from types import SimpleNamespace

import pytest

from vm_gateway.guest import helper


@pytest.mark.parametrize(
    ("look_seconds", "waiting", "is_idle"),
    [
        (0.001, [False], True),
        (0.001, [True], False),
        (2, [True], False),
        (2, [True, False], False),
    ],
)
def test_time_between_samples_is_no_proof_of_idleness(monkeypatch, look_seconds, waiting, is_idle):
    now, answers = [0], itertools.cycle(waiting)

    def sleep(seconds):
        now[0] += seconds

    def look():
        sleep(look_seconds)
        return next(answers), 0

    monkeypatch.setattr(helper, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=sleep))
    monkeypatch.setattr(helper, "activity", look)
    assert helper.await_idle(b"", idle=1.2, seconds=6)[0] == {"is_idle": is_idle}
