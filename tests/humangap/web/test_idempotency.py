"""A form does its work once. test_demo.py has the double click in a browser."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from humangap.agents.api import keys
from humangap.agents.models import Key, SavedAgent
from humangap.web import idempotency
from sessions.models import SentForm

pytestmark = pytest.mark.storage

KEYS = "/keys/"


def form_on(client, address):
    """Returns a function that sends it, as a browser would."""
    token = re.search(r'token" value="(\w+)"', client.get(address).text)[1]

    def send(sender=client, **fields):
        sent = fields | {"csrfmiddlewaretoken": token}
        return sender.post(address, sent, headers={"Accept": "text/html"}, follow=True)

    return send


def test_a_repeat_gets_the_first_answer_and_a_new_page_works_again(admin_client):
    send = form_on(admin_client, KEYS)
    first, again = send(name="mine"), send(name="mine")
    assert [it.text.count("“mine” was made") for it in (first, again)] == [1, 1]
    assert ["HUMANGAP_KEY=hg_" in it.text for it in (first, again)] == [True, False]
    SentForm.objects.update(created=SentForm.objects.get().created - timedelta(hours=1))
    assert "nothing was done again" in send(name="mine").text
    assert Key.objects.count() == 1
    send(name="another")
    form_on(admin_client, KEYS)(name="mine")
    assert Key.objects.count() == 3


def test_a_refused_form_can_be_sent_again(admin_client, monkeypatch):
    send = form_on(admin_client, KEYS)
    with monkeypatch.context() as full:
        full.setattr(keys, "MAX_KEYS", 0)
        assert 'value="mine"' in send(name="mine").text
    assert "HUMANGAP_KEY=hg_" in send(name="mine").text


def test_a_mended_file_of_the_same_name_is_no_repeat(admin_client):
    send = form_on(admin_client, "/agents/")
    for name in ("one", "one", "two"):
        send(file=SimpleUploadedFile("model.toml", f'name = "{name}"\nmodel = "m"'.encode()))
    assert sorted(SavedAgent.objects.values_list("name", flat=True)) == ["one", "two"]


@pytest.mark.django_db(transaction=True)
def test_a_repeat_waits_for_the_first_and_says_what_that_did(admin_client, monkeypatch):
    create, is_waiting = keys.create, threading.Event()
    monkeypatch.setattr(idempotency.time, "sleep", lambda _: is_waiting.set())
    monkeypatch.setattr(keys, "create", lambda *a, **k: is_waiting.wait(30) and create(*a, **k))
    send = form_on(admin_client, KEYS)

    def click(_):
        (sender := Client()).cookies.load(admin_client.cookies)
        try:
            return send(sender, name="mine").text
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(click, range(2)))
    assert (["was made" in it for it in pages], Key.objects.count()) == ([True, True], 1)


def test_a_form_whose_server_died_is_not_done_again(admin_client, monkeypatch):
    send = form_on(admin_client, KEYS)
    send(name="mine")
    SentForm.objects.update(location="")
    monkeypatch.setattr(idempotency, "WAIT_SECONDS", 0.2)
    assert ("was interrupted" in send(name="mine").text, Key.objects.count()) == (True, 1)


def test_revoking_a_key_says_so(admin_client):
    admin_client.post("/keys/", {"name": "mine"})
    page = admin_client.post("/keys/", {"revoke": Key.objects.get().id}, follow=True)
    assert "“mine” is revoked" in page.text


def test_a_used_invitation_leads_its_user_on(db, client):
    assert 'href="/studies/">Open your studies' in client.get("/join/used").text
