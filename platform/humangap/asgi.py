"""The web process's application: pages and websockets, each behind its guards."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "humangap.settings")
pages = get_asgi_application()

# These import models, which needs Django set up.
from humangap.studies import urls as studies  # noqa: E402
from humangap.web import security  # noqa: E402
from humangap.web.concurrency import ConcurrencyLimit  # noqa: E402
from sessions import urls as attempts  # noqa: E402

unknown = re_path("", security.refuse_socket)  # type: ignore[arg-type]  # or its path is logged
sockets = URLRouter([*attempts.websocket_urlpatterns, *studies.websocket_urlpatterns, unknown])
guarded = security.WithPolicy(security.SmallBodiesOnly(ConcurrencyLimit(pages)))

application = ProtocolTypeRouter({"http": guarded, "websocket": security.SameOriginOnly(sockets)})
