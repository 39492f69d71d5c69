"""Limits the whole time of an SDK's request. The SDK's own timeout restarts with every byte."""

import contextlib
import socket
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any, TypeVar

import httpx2

from humangap.agents.harnesses import failures
from humangap.agents.harnesses.failures import Cause, Failure
from vm_gateway.timing.clock import awake

T = TypeVar("T")

CONNECT_SECONDS = 30
# Replies are not streamed, so once one begins, the model has finished thinking.
BODY_SECONDS = 10
POLL_SECONDS = 1.0
MAX_REPLY_BYTES = 2**24


class Connection:
    """Give `hooks` to the SDK's HTTP client. Every unusable reply then raises `Failure`.

    The client is for one attempt, so it has one connection at a time.
    """

    def __init__(self, sdk_error: type[Exception]) -> None:
        self.hooks: Any = {"request": [self._on_request], "response": [self._on_response]}
        self._sdk_error = sdk_error  # what the SDK raises if it gets no reply
        self._socket: socket.socket | None = None
        self._body_began: float | None = None

    def call(
        self, request: Callable[[], T], seconds: float, is_over: Callable[[], bool]
    ) -> T | None:
        """Runs the request in a thread. Returns None if the attempt is over before the reply."""
        began, self._body_began = awake(), None
        with futures.ThreadPoolExecutor(1) as pool:
            future = pool.submit(request)
            try:
                while futures.wait([future], POLL_SECONDS).not_done:
                    if self._body_began:  # the attempt's clock must not run out over this
                        if awake() - self._body_began > BODY_SECONDS:
                            raise Failure(Cause.OUTAGE, "its reply began, and did not end")
                    elif is_over():
                        return None
                    elif awake() - began > seconds:
                        raise Failure(Cause.SILENCE, f"it gave no reply in {seconds:g} s")
            finally:
                while not future.done():  # it may still be connecting
                    self._hang_up()
                    futures.wait([future], POLL_SECONDS)
        try:
            return future.result()
        except (self._sdk_error, httpx2.RequestError) as error:
            if isinstance(error.__cause__, Failure):
                raise error.__cause__ from None
            raise Failure(Cause.OUTAGE, str(error.__cause__ or error)) from None

    def _hang_up(self) -> None:
        """Unlike closing the client, this wakes a thread that waits to read."""
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _on_request(self, request: httpx2.Request) -> None:
        request.headers["Accept-Encoding"] = "identity"  # so that blanks can be told from a reply
        request.extensions["timeout"] = httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict()
        request.extensions["trace"] = self._on_event

    def _on_event(self, name: str, details: dict[str, Any]) -> None:
        if name.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")

    def _on_response(self, response: httpx2.Response) -> None:
        if response.has_redirect_location:
            return
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Watched(response.stream, self._on_chunk)
        response.read()
        status, body = response.status_code, None
        with contextlib.suppress(ValueError, RecursionError):
            body = response.json()
        if response.is_success and isinstance(body, dict):
            return
        failure = failures.of_status(status, body or response.text, response)
        is_the_apis = response.is_error and isinstance(body, dict | list)
        if not is_the_apis and failure.cause not in (Cause.OUTAGE, Cause.SIZE):
            failure.cause = Cause.UNREADABLE
        raise failure

    def _on_chunk(self, chunk: bytes) -> None:
        # Routers send blanks while the model thinks, to keep the connection open.
        if chunk.strip() and not self._body_began:
            self._body_began = awake()


class _Watched(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, on_chunk: Callable[[bytes], None]) -> None:
        self._stream, self._on_chunk = stream, on_chunk

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            self._on_chunk(chunk)
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise Failure(Cause.OUTAGE, "its reply is over 16 MB")
            yield chunk

    def close(self) -> None:
        self._stream.close()
