"""The forms of a study, a model and a run: stale copies, and what they say of a fault."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from humangap.agents import definition as agents
from humangap.agents import registry
from humangap.agents.models import SavedAgent
from humangap.studies import rounds
from humangap.studies.design.definition import to_toml
from humangap.studies.models import Round, Study, Version
from humangap.studies.views.setup_form import LABELS
from sessions.models import Purpose
from tests.humangap.studies.crowd import TASKS, definition

pytestmark = pytest.mark.storage

KEYS = re.compile("|".join(re.escape(key) for key in LABELS if re.search("[._]", key)))
MODEL = {"name": "m", "model": "first", "temperature": 0.5, "input_price": "0.10"}


def as_shown(response):
    """What a browser would send if nothing were touched."""
    values = {field.name: field.value() for field in response.context["form"]}
    return {
        name: value.replace("\n", "\r\n") if isinstance(value, str) else value
        for name, value in values.items()
        if value is not None and value is not False
    }


@pytest.fixture
def study(host, admin_user):
    odd = {"questions": [{"text": "This | or that?"}], "tasks": TASKS[::-1]}
    return rounds.create(definition(**odd), admin_user)


@pytest.fixture
def edit(study):
    return f"{study.get_absolute_url()}edit/"


def test_a_stale_form_keeps_what_another_owner_changed(admin_client, study, edit):
    rounds.open_round(study, Purpose.STUDY)
    stale = as_shown(admin_client.get(edit))
    theirs = {"pay.base": "3.00", "tasks": TASKS[:3], "agents": ["idle"], "texts.consent": "A\r\nB"}
    admin_client.post(edit, stale | theirs)
    expected = Study.objects.get().definition
    assert "Nothing had changed" in admin_client.post(edit, stale, follow=True).text
    page = admin_client.post(edit, stale | {"title": "Mine"}, follow=True).text
    assert ("frozen as version 3" in page, "“Base pay”" in page) == (True, True)
    assert Round.objects.get().plan.definition == expected.model_copy(update={"title": "Mine"})
    assert expected.questions == study.definition.questions


def test_two_changes_to_one_setting_are_shown_before_one_replaces_the_other(admin_client, edit):
    stale = as_shown(admin_client.get(edit))
    admin_client.post(edit, stale | {"pay.base": "3.00", "contact": "theirs"})
    asked = admin_client.post(edit, stale | {"pay.base": "4.00", "title": "Mine"})
    assert ("is now “3.00”" in asked.text, str(Study.objects.get())) == (True, "Office work")
    admin_client.post(edit, as_shown(asked))
    saved = Study.objects.get().definition
    assert (saved.title, saved.contact, saved.pay.base) == ("Mine", "theirs", 4)


def test_a_file_replaces_only_what_its_page_showed(admin_client, study, edit):
    def upload(page):
        file = SimpleUploadedFile("s.toml", to_toml(definition(title="Uploaded")).encode())
        return admin_client.post(edit, {"file": file, "shown": as_shown(page)["shown"]})

    stale = admin_client.get(edit)
    rounds.change(study, study.definition.model_copy(update={"contact": "theirs"}))
    asked = upload(stale)
    assert ("page: “Contact”" in asked.text, str(Study.objects.get())) == (True, "Office work")
    assert (upload(asked).status_code, str(Study.objects.get())) == (302, "Uploaded")


def test_a_stale_form_of_a_model_loses_nothing(admin_client):
    registry.save(agents.from_data(MODEL))
    address = f"/agents/{SavedAgent.objects.get().id}/"
    stale = as_shown(admin_client.get(address)) | {"harness": "prompted"}
    admin_client.post(address, stale | {"model": "second", "temperature": ""})
    admin_client.post(address, stale | {"history": 7})
    changes = {"model": "second", "temperature": None, "history": 7}
    assert SavedAgent.objects.get().agent == agents.from_data(MODEL | changes)
    assert "is now “second”" in admin_client.post(address, stale | {"model": "third"}).text

    admin_client.post(address, {"remove": ""})
    asked = admin_client.post(address, stale)
    assert ("was removed" in asked.text, SavedAgent.objects.exists()) == (True, False)
    admin_client.post("/agents/new/prompted/", as_shown(asked))
    assert SavedAgent.objects.get().agent == agents.from_data(MODEL)


@pytest.mark.parametrize("purpose", ["pilot", "study"])
def test_a_stale_page_neither_freezes_unseen_settings_nor_closes_an_unseen_pilot(
    admin_client, study, purpose
):
    def press(page, purpose):
        asked = {"open": purpose, "shown": page.context["shown"]}
        return admin_client.post(address, asked, follow=True)

    stale = admin_client.get(address := study.get_absolute_url())
    rounds.change(study, definition(pay={"base": 90}))
    stale = press(stale, purpose)
    assert ("nothing was started" in stale.text, Version.objects.count()) == (True, 0)
    press(stale, "pilot")
    told = press(stale, purpose)
    assert [it.state for it in Round.objects.all()] == ["open"]
    assert ("Close the open pilot" in told.text, "close the pilot," in told.text) == (True, True)
    assert "earlier pilot is closed" in press(told, purpose).text
    assert [it.state for it in Round.objects.order_by("id")] == ["closed", "open"]


STUDY, PROMPTED, RUN = "/studies/new/", "/agents/new/prompted/", "/runs/new/"
SOUND = {
    STUDY: {"title": "T", "contact": "c", "tasks": TASKS},
    PROMPTED: {"name": "new", "model": "m"},
    RUN: {"agents": "m", "tasks": TASKS[0]},
}
FAULTS = [
    (STUDY, {"pay.base": "-1"}, "pay.base", "Enter 0 or more."),
    (STUDY, {"pay.base": "2.505"}, "pay.base", "at most 2 decimal places"),
    (STUDY, {"pay.minimum": "5"}, "pay.minimum", "Lower “Least pay”"),
    (STUDY, {"analysis.margin": "5"}, "analysis.margin", "Enter less than 1."),
    (STUDY, {"attempts_per_task": 5}, "attempts_per_task", "multiple of “Seeds per task”"),
    (STUDY, {"tasks": TASKS[0]}, "tasks_per_person", "Lower “Tasks per person”"),
    (STUDY, {"tasks": ""}, "tasks", "Choose at least one task."),
    (STUDY, {"analysis.primary": "vs_code"}, "analysis.primary", "“VS Code” has no tasks"),
    (STUDY, {"analysis.primary": []}, "analysis.primary", "Choose at least 1."),
    (STUDY, {"questions": "Why?\n| Yes"}, "questions", "Number 2: It is empty"),
    (STUDY, {"script": "WAIT\nrm"}, "script", "The script, line 2"),
    (STUDY, {"agents": "m", "agent_budget": 1}, "__all__", "Give it “Price of input”"),
    (PROMPTED, {"name": "a b"}, "name", "Use letters and digits"),
    (PROMPTED, {"input_price": "-1"}, "input_price", "Enter 0 or more."),
    (PROMPTED, {"sees_pictures": ""}, "__all__", "Use the input mode “tree”."),
    (PROMPTED, {"mode": "tree", "max_picture_side": 99}, "max_picture_side", "“Longest side"),
    (RUN, {"budget": 1}, "__all__", "Give it “Price of input”"),
    (RUN, {"tasks": "gone"}, "tasks", "gone cannot run here"),
]


def test_a_fault_is_told_at_its_field_in_the_forms_words(admin_client, host):
    registry.save(agents.from_data({"name": "m", "model": "unlisted"}))
    blank = {address: as_shown(admin_client.get(address)) for address in SOUND}
    for address, typed, field, words in FAULTS:
        page = admin_client.post(address, blank[address] | SOUND[address] | typed)
        (name, (said,)), *others = page.context["form"].errors.items()
        assert (name, others) == (field, []), typed
        assert words in said and html.escape(said) in page.text, said
        assert not KEYS.search(said) and not re.search("[Ff]ound|Decimal", said), said


@pytest.mark.parametrize("value", ["-1", "1e30", "x" * 30_000], ids=len)
@pytest.mark.parametrize("address", [STUDY, PROMPTED])
def test_no_field_speaks_python(admin_client, host, address, value):
    fields = admin_client.get(address).context["form"].fields
    errors = admin_client.post(address, dict.fromkeys(fields, value)).context["form"].errors
    said = [it for each in errors.values() for it in each]
    assert len(said) > 10
    assert [it for it in said if re.search(r"[Ff]ound |Decimal|should|\[|\{", it)] == []


def test_the_frozen_plan_is_a_page_that_says_what_changed(admin_client, host, admin_user):
    own = {"agents": ["m", "idle", "script:s"], "models": [MODEL], "scripts": {"s": "WAIT"}}
    round = rounds.open_round(rounds.create(definition(**own), admin_user), Purpose.STUDY)
    rounds.change(round.study, definition(**own, tasks=TASKS[1:], pay={"base": "3.50"}))
    first, second = (admin_client.get(f"{round.get_absolute_url()}plan-{n}/") for n in (1, 2))
    version = round.versions.get(number=1)
    shown = [version.hash, version.plan.stopping_rule, *(it.title for it in version.plan.tasks)]
    assert all(html.escape(it) in first.text for it in [*shown, 'model = "first"', "WAIT"])
    (_, gone, _), pay = second.context["changes"]
    assert (gone.startswith(version.plan.tasks[0].title), pay) == (
        True,
        ("Base pay", "2.00", "3.50"),
    )
