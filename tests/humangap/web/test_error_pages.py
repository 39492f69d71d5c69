"""What a browser is shown when a request fails."""

from unittest.mock import Mock

from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.backends.db import SessionStore

from tests.humangap.studies.conftest import launch, owner  # noqa: F401


def test_a_bad_address_is_told_what_is_wrong(admin_client):
    page = admin_client.get("/gap/?threshold=7")
    assert (page.status_code, "The threshold is a number above 0" in page.text) == (400, True)


def test_a_session_that_cannot_be_stored_is_our_fault(launch, client, monkeypatch):  # noqa: F811
    link = launch().link
    client.logout()
    monkeypatch.setattr(SessionStore, "save", Mock(side_effect=UpdateError))
    page = client.get(link)
    assert (page.status_code, "Reload this page to try again" in page.text) == (503, True)
