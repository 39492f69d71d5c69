import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "humangap.settings")
pages = get_asgi_application()

# These import models, which needs Django set up.
from humangap.security import SameOriginOnly, SmallBodiesOnly  # noqa: E402
from sessions.urls import websocket_urlpatterns  # noqa: E402

application = ProtocolTypeRouter(
    {"http": SmallBodiesOnly(pages), "websocket": SameOriginOnly(URLRouter(websocket_urlpatterns))}
)
