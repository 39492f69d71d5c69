"""An open socket ends with the rights that opened it."""

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.contrib.auth.models import User

from humangap import asgi
from sessions.consumers import socket_rights
from sessions.models import Attempt, Member
from tests.humangap.access.calling import PATIENCE_SECONDS, headers_of, opens

VIEWER = User.objects.filter(username="viewer")
CHANGES = {
    "sign-out": lambda client: client.post("/sign-out/"),
    "password": lambda _: VIEWER.update(password="another"),
    "account": lambda _: VIEWER.update(is_active=False),
    "membership": lambda _: Member.objects.filter(is_owner=False).delete(),
    "consent": lambda _: Attempt.objects.update(may_watch=False),
}


@async_to_sync
async def last_words(client, addresses, change):
    lines = []
    for address in addresses:
        path, _, query = address.partition("?")
        headers = [(name.encode(), it.encode()) for name, it in headers_of(client).items()]
        scope = {"type": "websocket", "scheme": "ws", "path": path, "headers": headers}
        line = ApplicationCommunicator(asgi.application, scope | {"query_string": query.encode()})
        await line.send_input({"type": "websocket.connect"})
        assert (await line.receive_output(PATIENCE_SECONDS))["type"] == "websocket.accept"
        lines.append(line)
    await sync_to_async(change)(client)
    codes = []
    for line in lines:
        while "code" not in (message := await line.receive_output(PATIENCE_SECONDS)):
            assert message["type"] == "websocket.send"
        codes.append(message["code"])
        await line.send_input({"type": "websocket.disconnect", "code": 1000})
        await line.wait(PATIENCE_SECONDS)
    return codes


@pytest.mark.parametrize("change", CHANGES)
def test_sockets_close_and_an_earlier_token_opens_nothing(lab, relay, monkeypatch, change):
    monkeypatch.setattr(socket_rights, "EVERY_SECONDS", 0.02)
    client, page = lab.callers["viewer"], lab.attempts["running"].get_absolute_url()
    screen = f"{page}screen?token={client.post(f'{page}token').json()['token']}"
    # The wall reads memberships and consents for each update.
    addresses = [screen, f"{page}status", *["/live/tiles"] * (change in list(CHANGES)[:3])]
    assert set(last_words(client, addresses, CHANGES[change])) == {socket_rights.CHANGED}
    assert not opens(client, screen)
