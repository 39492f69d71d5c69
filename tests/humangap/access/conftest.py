import shutil
import threading

import pytest
from websockets.sync.server import unix_serve

from humangap.config import home
from tests.humangap.access.lab import DEMO_TOKEN, METRICS_TOKEN, Lab


@pytest.fixture
def lab(host, tmp_path, settings, monkeypatch):
    settings.DEMO_TOKEN = DEMO_TOKEN
    settings.CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    monkeypatch.setenv("HUMANGAP_METRICS_TOKEN", METRICS_TOKEN)
    monkeypatch.setattr("channels.db.close_old_connections", lambda: None)  # it has our rows
    return Lab(tmp_path)


@pytest.fixture
def relay(settings):
    """In websockify's place. It admits anyone, so that the route's own guard is what is tested."""
    home.make_socket_folder()
    with unix_serve(list, str(settings.GATEWAY.websockify)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
    shutil.rmtree(home.socket_folder())
