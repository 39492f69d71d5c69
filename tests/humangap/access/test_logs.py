"""No token or key reaches a log. test_deployment.py reads the real processes' logs and nginx's."""

import io
import logging
import uuid

import pytest
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.test import Client

from humangap.agents.api import keys
from humangap.common import logs
from tests.humangap.access.calling import opens
from vm_gateway import tokens

SECRET = "Xq3_v-8TzLw0aB5cD7eF9g"
LINKS = [f"/demo/{SECRET}", f"/enter/{SECRET}", f"/join/{SECRET}", f"/shared/{SECRET}/"]


@pytest.fixture
def log(monkeypatch):
    """What the product's own handler writes."""
    (handler,) = (it for it in logging.getLogger().handlers if it.name in logs.CONFIG["handlers"])
    monkeypatch.setattr(handler, "stream", io.StringIO())
    return handler.stream


def test_a_refused_or_mistyped_link_is_logged_without_its_key(db, log):
    client = Client(enforce_csrf_checks=True)
    for link in LINKS:
        for address in (f"{link}/more", f"/x{link[1:]}", f"/{SECRET}", f"{link}%00"):
            assert client.get(address).status_code in (400, 404)
        referrer = {"referer": f"https://x.example{link}"}
        assert client.post(link, secure=True, headers=referrer).status_code == 403
        assert not opens(client, link)
    assert log.getvalue().count("django.security.csrf") == len(LINKS)
    assert "/enter/<key>" in log.getvalue()
    assert SECRET not in log.getvalue()


def test_a_page_that_fails_is_logged_with_its_attempt_and_without_its_key(db, log, monkeypatch):
    def fail(_, request, *__):
        raise RuntimeError(request.get_full_path(), request.headers["Authorization"])

    monkeypatch.setattr(LoginRequiredMiddleware, "process_view", fail)
    attempt, key = str(uuid.uuid4()), keys.create("mine", None, may_run_code=False)[1]
    client = Client(raise_request_exception=False, headers={"Authorization": f"Bearer {key}"})
    token = tokens.issue(SECRET, tokens.Grant(attempt, "actor"))
    for path in [*LINKS, f"/attempts/{attempt}/"]:
        assert client.get(f"{path}?token={token}&SESSION_ID={SECRET}").status_code == 500
    assert log.getvalue().count("RuntimeError: ") == len(LINKS) + 1
    assert f"attempt={attempt}: Internal Server Error" in log.getvalue()
    assert [it for it in (key, token, SECRET) if it in log.getvalue()] == []


@pytest.mark.parametrize(
    "line",
    [
        "GET /attempts/1/screen?token={} failed",
        "/enter/x?PROLIFIC_PID=a&prolific_token={}",
        "/sign-in/?next=%2Fjoin%2F{}",
        "Token '{}' not found",
        "{{'Authorization': 'Token {}'}}",
        "the key hg_{}",
        "Cannot connect to redis://:{}@10.0.0.2:6379/0",
        "postgresql://lab:{}@10.0.0.2/lab",
        "https://bucket.example/file?X-Amz-Signature={}",
    ],
)
def test_what_a_library_quotes_is_hidden(log, line):
    logging.getLogger("library").warning(line.format(SECRET))
    assert log.getvalue().endswith(f"{line.format(logs.HIDDEN)}\n")


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "HUMANGAP_SECRET", "HUMANGAP_METRICS_TOKEN"])
def test_a_secret_from_the_environment_is_hidden_and_other_text_is_not(log, monkeypatch, name):
    monkeypatch.setenv(name, SECRET)
    logging.getLogger("library").warning("%s in scoring/shared/calc.txt", SECRET)
    assert log.getvalue().endswith(": [hidden] in scoring/shared/calc.txt\n")
