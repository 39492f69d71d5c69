import time

from vm_gateway import tokens
from vm_gateway.paths import GatewayPaths
from vm_gateway.tokens import Grant
from vm_gateway.websockify.server import SignedTokens


def test_a_token_leads_only_to_its_own_attempt_and_role(tmp_path, monkeypatch):
    paths = GatewayPaths(tmp_path, tmp_path)
    browser_socket = paths.browser_socket("one", "viewer")
    browser_socket.parent.mkdir(parents=True)
    browser_socket.touch()
    lookup = SignedTokens(paths, "secret").lookup
    token = tokens.issue("secret", Grant("one", "viewer"))

    assert lookup(token) == ("unix_socket", str(browser_socket))
    assert lookup(tokens.issue("secret", Grant("one", "actor"))) is None
    assert lookup(tokens.issue("secret", Grant("two", "viewer"))) is None
    assert lookup(tokens.issue("another secret", Grant("one", "viewer"))) is None
    assert lookup(f"x{token}") is None

    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now - 2)  # this host's clock is behind the server's
    assert lookup(token)
    later = now + tokens.LIFETIME_SECONDS + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert lookup(token) is None
