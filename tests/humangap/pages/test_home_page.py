"""The home page."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from humangap.agents.models import Run, RunState
from humangap.agents.runs import scheduler
from humangap.studies import rounds
from humangap.studies.pay import payments
from sessions.models import Attempt, Purpose
from tests.humangap.browsing import tab  # noqa: F401
from tests.humangap.studies.crowd import TASKS, Person, definition, finish

# ruff: noqa: F811


def launched(owner, purpose=Purpose.STUDY, **changes):
    given = {"tasks": TASKS[:2], "seeds_per_task": 1, "desktops": {"count": 1}}
    given |= {"agents": ["script:s"], "scripts": {"s": "DONE"}}
    round = rounds.open_round(rounds.create(definition(**given | changes), owner), purpose)
    Person(f"/enter/{round.key}").go_through(1, 1)
    return round


def test_it_welcomes_and_then_says_what_runs_what_needs_attention_and_the_gap(
    tab, host, admin_user
):
    tab.goto("/")
    expect(tab.get_by_text("1. Try a task")).to_be_visible()
    launched(admin_user)
    scheduler.advance_unattended()
    for attempt in Attempt.objects.unfinished():
        finish(attempt, 0)
    scheduler.halt(Run.objects.get().id, RunState.PAUSED, "Its key was refused.")
    tab.reload()
    expect(tab.locator("#running")).to_contain_text("1 of 6 people")
    expect(tab.locator("#attention")).to_contain_text("Its key was refused.")
    expect(tab.locator("#latest-gap")).to_contain_text("+100 points")
    tab.locator("#attention li", has_text="1 person is unpaid").get_by_role("link").click()
    tab.wait_for_url("**/payments/")


@pytest.mark.storage
def test_pay_is_for_owners_to_see_until_it_is_paid(
    host, admin_client, admin_user, django_user_model
):
    round = launched(admin_user, Purpose.PILOT)
    user, viewer = django_user_model.objects.create_user("viewer"), Client()
    round.study.team.members.create(user=user, is_owner=False)
    viewer.force_login(user)
    assert ["unpaid" in it.get("/").text for it in (admin_client, viewer)] == [True, False]
    assert "Office work, pilot" in viewer.get("/").text
    batch, _ = payments.confirm(round, payments.fingerprint(payments.due(round)), admin_user)
    assert "unpaid" in admin_client.get("/").text
    payments.mark_paid(round, batch.id)
    assert "unpaid" not in admin_client.get("/").text


def test_a_draft_is_named_until_it_is_launched(host, admin_client, admin_user):
    study = rounds.create(definition(), admin_user)
    assert f'{study.get_absolute_url()}">{study}' in admin_client.get("/").text
    rounds.open_round(study, Purpose.STUDY)
    assert "Not launched" not in admin_client.get("/").text


def test_more_studies_make_no_more_queries(host, admin_client, admin_user):
    def count(address):
        with CaptureQueriesContext(connection) as queries:
            admin_client.get(address)
        return len(queries)

    counts = []
    for _ in range(2):
        launched(admin_user)
        counts.append([*map(count, ("/", "/studies/"))])
    assert counts[0] == counts[1]
