import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "humangap.settings")
pages = get_asgi_application()

# These import models, which needs Django set up.
from humangap.security import SameOriginOnly, SmallBodiesOnly  # noqa: E402
from humangap.studies import urls as studies  # noqa: E402
from humangap.turns import InTurns  # noqa: E402
from sessions import urls as attempts  # noqa: E402

sockets = URLRouter([*attempts.websocket_urlpatterns, *studies.websocket_urlpatterns])

application = ProtocolTypeRouter(
    {"http": SmallBodiesOnly(InTurns(pages)), "websocket": SameOriginOnly(sockets)}
)
