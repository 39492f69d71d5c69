import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from humangap.studies.views import payments_page
from tests import many_attempts
from tests.many_attempts import PAGES

pytestmark = pytest.mark.storage


def test_no_page_makes_more_queries_for_more_attempts(db, client):
    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200
        return len(queries)

    client.force_login(user := many_attempts.set_up(tasks=2))
    counts = []
    for _ in range(2):
        many_attempts.add(240, user)
        client.get(PAGES["Review queue"])  # its first view records that an answer was seen
        counts.append({name: count(address) for name, address in PAGES.items()})
    assert counts[0] == counts[1]


def test_the_pages_of_payments_show_each_once_and_confirm_all(db, client, monkeypatch):
    monkeypatch.setattr(payments_page, "PAGE_SIZE", 3)
    client.force_login(user := many_attempts.set_up(tasks=2))
    many_attempts.add(100, user)
    pages = [client.get(PAGES["Payments"], {"due": n, "page": n}).context for n in (1, 2, 3)]
    assert [len(it["payments"]) for it in pages] == [3, 3, 2]
    assert [len(it["dues"]) for it in pages[:2]] == [3, 1]
    assert {it["total"] for it in pages} == {500}
    client.post(PAGES["Payments"], {"confirm": pages[1]["fingerprint"]})
    assert "nothing to confirm" in client.get(PAGES["Payments"]).text
