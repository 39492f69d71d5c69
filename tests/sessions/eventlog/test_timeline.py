"""One form of steps, whoever made them."""

import pytest

from sessions.eventlog import replay_data, timeline
from sessions.lifecycle import transitions
from sessions.models import Kind
from tests.humangap.studies.crowd import finish, log
from tests.sessions.eventlog.test_gestures import keys, press
from tests.support import bundled
from vm_gateway.capture.events import StepStart


@pytest.fixture
def attempt(host):
    return transitions.start(bundled("file-invoice"), 0, transitions.Terms(Kind.AGENT, "a"))


def test_each_gesture_outside_an_agents_step_is_a_persons_step(attempt):
    log(attempt, *press(1, (5, 5)), *keys(2, "a"), *keys(2.1, "b"))
    steps = timeline.read(attempt).steps()
    assert [(it.verb, it.detail) for it in steps] == [("Click", "5, 5"), ("Type", "ab")]
    assert all(it.is_by_person for it in steps)


def test_typing_over_two_steps_is_shown_in_each_and_counted_once(attempt):
    log(attempt, StepStart(text="one"), *keys(1, "a"), StepStart(text="two"), *keys(1.5, "b"))
    steps = timeline.read(attempt).steps()
    assert [[it.detail for it in step.gestures] for step in steps] == [["a"], ["b"]]
    assert timeline.totals(attempt) == {"steps": 2, "actions": 1, "disconnections": 0}


def test_a_turn_without_a_step_is_shown_only_once_the_attempt_has_finished(attempt):
    def replies():
        return [it["turn"]["reply"] for it in replay_data.steps(timeline.read(attempt))]

    log(attempt, StepStart(text="WAIT"))
    unused = dict.fromkeys(["input_tokens", "output_tokens", "model_seconds"], 0)
    for number, reply in enumerate(["WAIT", "I refuse."], start=1):
        attempt.turns.create(number=number, prompt=[], reply=reply, **unused)
    assert replies() == ["WAIT"]
    finish(attempt, 0, "gave-up")
    assert replies() == ["WAIT", "I refuse."]
