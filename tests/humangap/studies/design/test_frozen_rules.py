"""The agents' clock is frozen at the launch, and a plan keeps the rules of its release."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from humangap.agents.models import Run
from humangap.common.errors import Refusal
from humangap.studies import rounds
from humangap.studies.models import Round, Study, Version
from sessions.models import Attempt
from tests.humangap.studies.crowd import Person, definition
from tests.humangap.studies.design.test_setup import form_data

pytestmark = pytest.mark.storage


def models(*names, **settings):
    return {"agents": names, "models": [{"name": it, "model": it} | settings for it in names]}


def clocks():
    agents = Run.objects.get().plan.agents
    return {it.actor: it.agent.clock for it in agents}


@pytest.mark.parametrize(
    ("time", "own", "clock"), [({}, "wall", "acting"), ({"clock": "wall"}, "acting", "wall")]
)
def test_the_studys_clock_overrules_its_models_and_is_frozen(launch, time, own, clock):
    round = launch(time=time, **models("first", clock=own))
    assert json.loads(round.version.text)["definition"]["time"]["clock"] == clock
    rounds.change(round.study, definition(**models("first", "second", clock=own)))
    assert clocks() == {"first": clock, "second": clock}
    with pytest.raises(Refusal, match="clock cannot change after the launch"):
        rounds.change(round.study, definition(time={"clock": own}))


@pytest.fixture
def earlier(launch):
    """Launched before plans had a clock, or a rule on people who only click through."""
    round = launch(time={"clock": "wall"}, **models("first"))
    plan = json.loads(round.version.text) | {"version": 1, "agent_versions": {"first": "0" * 64}}
    del plan["definition"]["time"]["clock"], plan["definition"]["analysis"]["exclude_no_input"]
    Version.objects.update(text=json.dumps(plan))
    Study.objects.update(draft=plan["definition"])
    run = Run.objects.get()
    del run.stored_plan["entrants"][0]["driver"]["model"]["clock"]
    run.save()
    migration = import_module("humangap.studies.migrations.0004_launched_rules")
    migration.keep_the_rules_of_launched_studies(apps, None)
    found = Round.objects.get()
    found.link = round.link
    return found


def test_an_earlier_plan_stays_on_wall_time(earlier, client):
    text, page = earlier.version.text, earlier.study.get_absolute_url()
    assert "on wall time" in client.get(page).text
    assert clocks() == {"first": "wall"}
    client.post(f"{page}edit/", form_data(earlier.study.definition))
    assert Version.objects.count() == 1

    rounds.change(earlier.study, definition(**models("first", "second")))
    assert clocks() == {"first": "wall", "second": "wall"}
    first, second = Version.objects.order_by("number")
    assert (first.text, second.plan.agent_versions["first"]) == (text, "0" * 64)
    departures = client.get(f"/gap/soundness/?study={earlier.study_id}").text
    assert ("agents went from" in departures, "time.clock" in departures) == (True, False)


def test_a_file_that_is_silent_keeps_the_limits_of_a_frozen_model(launch):
    round = launch(**models("first", max_steps=15, max_tokens=1500))
    rounds.change(round.study, definition(**models("first", "second")))
    limits = [(it.max_steps, it.max_tokens) for it in Round.objects.get().plan.definition.models]
    assert limits == [(15, 1500), (None, None)]
    with pytest.raises(Refusal, match="first is frozen"):
        rounds.change(round.study, definition(**models("first", max_steps=100)))


def test_an_earlier_plan_counts_those_who_click_through(earlier):
    Person(earlier.link).queue().work().click_through().click_through().answer()
    assert Attempt.objects.counted().count() == 2
    with pytest.raises(Refusal, match="click through cannot change"):
        rounds.change(earlier.study, definition(analysis={"exclude_no_input": True}))
