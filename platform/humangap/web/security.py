"""Guards that apply to every request."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.http.request import split_domain_port, validate_host
from django.template.loader import render_to_string

from sessions.consumers.vnc_proxy import Application, Message, Receive, Send

View = Callable[[HttpRequest], HttpResponse]

MAX_BODY_BYTES = 2**21
# Plotly sets styles inline, and noVNC draws pictures and pointers from data.
POLICY = (
    b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    b"media-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def no_nul_in_addresses(get_response: View) -> View:
    """Middleware. PostgreSQL would fail on any lookup with a NUL from a path or a query."""

    def check(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or any("\0" in str(each) for each in request.GET.values()):
            return HttpResponseBadRequest("An address cannot hold the character NUL.")
        return get_response(request)

    return check


def bad_request(_request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django also calls it a bad request when the database could not store the session."""
    if isinstance(exception, SessionInterrupted):
        return HttpResponse(render_to_string("500.html"), status=503)
    cause = exception if isinstance(exception, BadRequest) else None  # others name our settings
    return HttpResponseBadRequest(render_to_string("400.html", {"cause": cause}))


async def refuse_socket(_scope: Message, _receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


@dataclass
class WithPolicy:
    """Adds the Content-Security-Policy, outside Django, since some refusals skip its middleware."""

    inner: Application

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        async def add_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", POLICY)]
            await send(message)

        await self.inner(scope, receive, add_policy)


@dataclass
class SameOriginOnly:
    """Refuses other origins' websockets. A browser lets any page open one with our cookies."""

    inner: Application

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        host = headers.get(b"host", "")
        scheme = "https" if scope["scheme"] == "wss" else "http"
        is_our_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        our_origins = (f"{scheme}://{host}", *settings.CSRF_TRUSTED_ORIGINS)
        is_our_page = headers.get(b"origin") in our_origins
        await (self.inner if is_our_host and is_our_page else refuse_socket)(scope, receive, send)


@dataclass
class SmallBodiesOnly:
    """Refuses a large body early. Django would store all of it before it looks at the request."""

    inner: Application

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        length = int(headers.get(b"content-length", 0))
        if length <= MAX_BODY_BYTES and b"transfer-encoding" not in headers:
            await self.inner(scope, receive, send)
            return
        refusal = f"A request must state its length, of at most {MAX_BODY_BYTES >> 20} MB."
        kind = "html" if b"text/html" in headers.get(b"accept", b"") else "plain"
        if kind == "html":
            refusal = (settings.ASSETS / "static" / "too-large.html").read_text("utf-8")
        described = [(b"content-type", f"text/{kind}; charset=utf-8".encode())]
        await send({"type": "http.response.start", "status": 413, "headers": described})
        await send({"type": "http.response.body", "body": refusal.encode()})
