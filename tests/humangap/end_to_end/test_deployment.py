"""deploy/ for real: its nginx configuration in front of `serve`, with Chromium in front of that."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests import servers
from tests.humangap.conftest import COMMAND, PATIENCE_MS, Installation
from tests.humangap.end_to_end.test_demo import upload_too_much
from tests.humangap.studies.test_in_a_browser import (
    create,
    finish,
    launch,
    practise,
    press,
    solve,
    start,
    stranger,
)
from tests.support import wait_for
from vm_gateway.websockify import tls

DEPLOY = Path(__file__).parents[3] / "deploy"
PASSWORD = "a long password for tests"


@pytest.mark.slow
def test_systemd_accepts_the_units(tmp_path):
    for unit in DEPLOY.glob("*.service"):
        text = unit.read_text().replace("/opt/humangap/.venv/bin/humangap", COMMAND)
        (tmp_path / unit.name).write_text(text)
        command = ["systemd-analyze", "verify", tmp_path / unit.name]
        found = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (found.returncode, unit.name in found.stderr) == (0, False), found.stderr


def nginx(folder, plain_port, tls_port, web_port):
    """Only ports and paths are changed, to those that need no root."""
    text = (DEPLOY / "nginx.conf").read_text()
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    changes = {
        r"user www-data;": "user root;" * (os.geteuid() == 0),
        r"listen 80;": f"listen 127.0.0.1:{plain_port};",
        r"listen 443 ": f"listen 127.0.0.1:{tls_port} ",
        r"listen \[::\].*": "",
        r"127\.0\.0\.1:8000;": f"127.0.0.1:{web_port};",
        r"/etc/letsencrypt/\S+;": f"{folder}/tls.pem;",
        r"/run/|/var/log/nginx/": f"{folder}/",
        r"\nhttp {": "\nhttp {" + "".join(f"{it}_temp_path {folder}/{it};" for it in temporary),
    }
    for pattern, ours in changes.items():
        text, count = re.subn(pattern, ours, text)
        assert count, pattern
    (folder / "nginx.conf").write_text(text)
    tls.make(folder / "tls.pem")
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    command = ["setpriv", "--pdeathsig=TERM", program, "-g", "daemon off;"]
    command += ["-c", folder / "nginx.conf", "-e", folder / "error.log"]
    return servers.Server("", command, ["test", "-s", folder / "nginx.pid"], signal.SIGTERM)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("nginx"), [servers.free_port() for _ in range(3)]
    url = f"https://localhost:{ports[1]}"
    humangap = Installation(folder / "home", HUMANGAP_URL=url, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    account = humangap.spawn("createsuperuser", "--noinput", "--username=researcher", "--email=")
    assert "created" in "".join(account.communicate())
    with nginx(folder, *ports), humangap.running("serve", "--port", ports[2], until="is ready"):
        plain, direct = (f"http://127.0.0.1:{port}" for port in ports[::2])
        yield SimpleNamespace(humangap=humangap, url=url, plain=plain, direct=direct, folder=folder)


@pytest.fixture
def page(site):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = shutil.which("google-chrome") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context(base_url=site.url, ignore_https_errors=True)
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
        browser.close()


def client_at(address):
    """Every address of 127.0.0.0/8 is this machine's, and only 127.0.0.1 is the proxy's."""
    return httpx.Client(
        transport=httpx.HTTPTransport(verify=False, local_address=address), timeout=60
    )


def logged(site):
    return "".join(log.read_text() for log in site.folder.rglob("*.log"))


@pytest.mark.slow
@pytest.mark.desktop
def test_from_signing_in_to_a_participants_code_with_no_key_in_any_log(site, page):
    page.goto("/")
    page.get_by_label("Name").fill("researcher")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    upload_too_much(page)
    page.goto("/")
    create(page, "Behind nginx")
    launch(page)
    link, sockets, violations = page.input_value("#link"), [], []
    with stranger(page, ignore_https_errors=True) as person:
        person.on("websocket", lambda it: sockets.append(it.url))
        person.on(
            "console", lambda it: "Content Security" in it.text and violations.append(it.text)
        )
        person.goto(link)
        press(person, "Begin")
        practise(person)
        start(person)
        solve(person)
        finish(person)
        cookies = [*person.context.cookies(), *page.context.cookies()]
    screens = [it for it in sockets if "/screen?token=" in it]
    assert screens and all(it.startswith("wss://") for it in sockets)
    assert all(it["secure"] for it in cookies) and violations == []

    key = link.split("/")[-1]
    api_key = site.humangap.json("keys", "create", "mine")["key"]
    with client_at("127.0.0.1") as client:
        client.headers.update({"Authorization": f"Bearer {api_key}", "Referer": link})
        answers = [
            client.get(f"{site.url}/api/v1/tasks"),
            client.get(f"{site.plain}/enter/{key}"),
            client.get(screens[0].replace("wss", "https", 1)),
            client.get(f"{site.url}/{key}"),
            client.post(link),
            client.post(link, content=bytes(2**21 + 1)),  # which nginx would log as an error
        ]
    assert [it.status_code for it in answers] == [200, 301, 404, 404, 403, 413]
    secrets = [key, api_key, PASSWORD, (site.humangap.home / "secret.key").read_text().strip()]
    secrets += [it.split("token=")[1] for it in screens] + [it["value"] for it in cookies]
    lines = ["POST /enter 413", "GET /attempts 101", "/enter/<key>"]
    wait_for(lambda: all(it in logged(site) for it in lines))  # nginx logs once it has closed
    assert [it for it in secrets if it in logged(site)] == []


@pytest.mark.slow
@pytest.mark.desktop
def test_only_nginx_is_believed_about_a_client(site):
    def guess(client, **headers):
        client.get(f"{site.url}/sign-in/")
        (token,) = client.cookies.values()
        form = {"username": "nobody", "password": "wrong", "csrfmiddlewaretoken": token}
        headers["Origin"] = site.url
        return client.post(f"{site.url}/sign-in/", data=form, headers=headers).status_code

    with client_at("127.0.0.2") as one, client_at("127.0.0.3") as other:
        answers = [guess(one, **{"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(11)]
        assert (answers, guess(other)) == ([200] * 10 + [429], 200)
        past_nginx = other.get(f"{site.direct}/sign-in/", headers={"X-Forwarded-Proto": "https"})
        assert past_nginx.headers["Location"] == f"{site.url}/sign-in/"
        assert "ok" in other.get(f"{site.direct}/health").json()
        assert "max-age" in other.get(f"{site.url}/sign-in/").headers["Strict-Transport-Security"]
