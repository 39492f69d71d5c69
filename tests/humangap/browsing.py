"""Chromium at the pages of the test's own database, with no worker and no desktop."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sessions import notify

PATIENCE_MS = 30_000


@pytest.fixture
def tab(live_server, admin_client, monkeypatch):
    """It is signed in as `admin_user`."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop here
    for name in ("changed", "enqueue", "publish"):  # there is no Redis
        monkeypatch.setattr(notify, name, lambda *_: None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = shutil.which("google-chrome") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        size = {"width": 1280, "height": 800}
        context = browser.new_context(base_url=live_server.url, viewport=size)
        context.set_default_timeout(PATIENCE_MS)
        cookies = admin_client.cookies.values()
        context.add_cookies(
            [{"name": it.key, "value": it.value, "url": live_server.url} for it in cookies]
        )
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        browser.close()
    assert errors == []
