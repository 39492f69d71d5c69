"""The limits on signing in and entering. test_deployment.py has them behind nginx."""

import time
import uuid

import pytest
from django.test import Client
from limits.storage import RedisStorage

from humangap.agents.api import keys
from humangap.management.commands.rehearse import MAX_PARTICIPANTS
from humangap.web import ratelimit
from tests import servers
from tests.humangap.studies.conftest import launch, owner  # noqa: F401

HALL, ELSEWHERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture(autouse=True)
def researcher(django_user_model):
    return django_user_model.objects.create_user("researcher", password="right")


@pytest.fixture
def sign_in(client):
    def sign_in(address, password="right", name="researcher", **headers):
        asked = {"username": name, "password": password}
        return client.post("/sign-in/", asked, REMOTE_ADDR=address, **headers).status_code

    return sign_in


def test_guessing_is_cut_off_for_a_while_and_does_not_lock_the_researcher_out(sign_in, monkeypatch):
    assert [sign_in(HALL, "wrong") for _ in range(110)] == [200] * 10 + [429] * 100
    assert (sign_in(HALL), sign_in(ELSEWHERE)) == (429, 302)
    assert sign_in(HALL, HTTP_X_FORWARDED_FOR=ELSEWHERE) == 429
    later = time.time() + 5 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_in(HALL) == 302


def test_one_address_cannot_try_many_names(sign_in):
    assert {sign_in(HALL, "wrong", f"name{n}") for n in range(100)} == {200}
    assert (sign_in(HALL), sign_in(ELSEWHERE)) == (429, 302)


def test_many_addresses_cannot_try_one_name(sign_in):
    assert {sign_in(f"198.51.100.{n}", "wrong") for n in range(100)} == {200}
    assert sign_in(ELSEWHERE) == 429


def test_right_passwords_do_not_count(sign_in):
    assert {sign_in(HALL) for _ in range(101)} == {302}


def test_web_servers_count_together_and_each_goes_on_without_redis(sign_in, monkeypatch):
    with servers.redis() as redis:
        monkeypatch.setattr(ratelimit.shared, "storage", RedisStorage(redis.url))
        for _ in range(10):
            ratelimit.local.storage.reset()  # as if each came to another server
            assert sign_in(HALL, "wrong") == 200
        assert (sign_in(HALL), sign_in(ELSEWHERE)) == (429, 302)
    assert [sign_in(ELSEWHERE, "wrong") for _ in range(11)] == [200] * 10 + [429]


def test_each_api_key_has_its_own_rate(researcher, client, monkeypatch):
    monkeypatch.setattr(ratelimit, "API_REQUESTS", ratelimit.Rate("api", 2))
    one, other = (keys.create("same", researcher, may_run_code=False)[1] for _ in range(2))
    address = f"/api/v1/attempts/{uuid.uuid4()}"
    asked = (client.get(address, HTTP_AUTHORIZATION=f"Bearer {it}") for it in [one] * 3 + [other])
    assert [it.status_code for it in asked] == [404, 404, 429, 404]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("2001:db8::1", "2001:db8::ffff:2", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
        ("::ffff:192.0.2.1", HALL, True),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
    ],
)
def test_a_client_is_an_address_or_an_ipv6_network(rf, one, other, is_same):
    first, second = (ratelimit.client(rf.get("/", REMOTE_ADDR=it)) for it in (one, other))
    assert (first == second) == is_same


def test_a_hall_gets_in_and_a_flood_does_not(launch):  # noqa: F811
    link = launch().link
    for _ in range(5 * MAX_PARTICIPANTS - 1):
        ratelimit.ENTRY_REQUESTS.count(HALL)
    answers = [Client().post(link, REMOTE_ADDR=it) for it in (HALL, HALL, ELSEWHERE)]
    assert [it.status_code for it in answers] == [302, 429, 302]
    assert "Please reload in 5 minutes" in answers[1].text


def test_false_arrivals_from_prolific_are_cut_off(launch, client):  # noqa: F811
    link = launch(recruiting={"via": "prolific"}).link
    client.logout()
    assert {client.get(link, REMOTE_ADDR=HALL).status_code for _ in range(100)} == {403}
    link += "?PROLIFIC_PID=a&STUDY_ID=b&SESSION_ID=c"
    assert [client.get(link, REMOTE_ADDR=it).status_code for it in (HALL, ELSEWHERE)] == [
        429,
        302,
    ]
