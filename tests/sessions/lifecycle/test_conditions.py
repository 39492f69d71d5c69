"""Only attempts with one time limit and one briefing are compared, stored ones too."""

from importlib import import_module

import pytest
from django.apps import apps

from sessions.lifecycle import conditions, transitions
from sessions.models import Attempt, Kind
from tests.sessions.lifecycle.test_lifecycle import worked

MIGRATION = import_module("sessions.migrations.0015_conditions")
OTHER_BRIEFING = conditions.briefing("Use the keyboard only.")


@pytest.mark.desktop
@pytest.mark.usefixtures("gateway")
def test_another_time_limit_or_briefing_makes_other_conditions(make_task, researcher):
    def met(kind, **terms):
        terms = transitions.Terms(kind, "someone", researcher, **terms)
        attempt = worked(transitions.start(make_task(), 0, terms))
        transitions.void(attempt, "Its desktop is not needed.")
        return worked(attempt).conditions

    person = met(Kind.HUMAN)
    assert person == met(Kind.AGENT)
    assert (
        len({person, met(Kind.AGENT, time_limit=61), met(Kind.AGENT, briefing=OTHER_BRIEFING)}) == 3
    )


@pytest.mark.storage
@pytest.mark.parametrize(
    ("func", "agent", "is_paired"),
    [
        (None, {"driver": {"model": {}}}, True),
        (None, {"driver": {"remote": {}}}, True),
        (None, {"driver": {"model": {}}, "briefing": conditions.briefing()}, True),
        (None, {"driver": {"model": {}}, "briefing": OTHER_BRIEFING}, False),
        (None, {"driver": {"model": {}}, "time_limit": 61}, False),
        ("infeasible", {"driver": {"model": {}}}, True),
        ("infeasible", {"driver": {"remote": {}}}, False),  # it was not told of such tasks
        ("infeasible", {"driver": {"model": {"system_prompt": "Go."}}}, False),
        ("infeasible", {"driver": {"model": {"harness": "python"}}}, False),
        (None, {"driver": {"model": {"harness": "python"}}}, True),
    ],
)
def test_stored_attempts_stay_paired_where_they_were_alike(start, func, agent, is_paired):
    task = {"evaluator": {"func": func}} if func else {}
    person, its = start(**task), start(Kind.AGENT, **task)
    Attempt.objects.update(conditions="old", briefing="", state="finished")
    Attempt.objects.filter(id=its.id).update(**agent)
    MIGRATION.upgrade(apps, None)
    person, its = (Attempt.objects.get(id=it.id) for it in (person, its))
    assert person.conditions == conditions.of("old", person.time_limit, conditions.briefing())
    assert (its.conditions == person.conditions) == is_paired
    assert [settings["clock"] for settings in its.driver.values()] == ["wall"]
    assert (its.briefing == person.briefing) == (is_paired or "time_limit" in agent)
