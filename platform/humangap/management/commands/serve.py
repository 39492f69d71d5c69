import contextlib
import errno
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User

from humangap.common.errors import Refusal
from humangap.management import base
from humangap.runtime import embedded

DEFAULT_PORT = 8000
LOOPBACK = "127.0.0.1"


class Command(base.Command):
    help = "Start everything, for researchers with accounts."
    needs_linux = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on")
        parser.add_argument("--port", type=base.whole_number(0, 65535), default=DEFAULT_PORT)

    def handle(self, *, host: str, port: int, **_: Any) -> None:
        if host not in (LOOPBACK, "localhost") and not settings.PUBLIC_URL:
            raise Refusal(
                "To listen beyond this machine, set HUMANGAP_URL to the address that browsers use."
            )
        if not User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
            self.stdout.write("Nobody can sign in yet. Run: humangap createsuperuser")
        self.serve(listen(host, port))

    def serve(self, listener: socket.socket, demo_token: str = "") -> None:
        host, port = listener.getsockname()[:2]
        address = f"http://{host}:{port}/"
        if demo_token:
            address += f"demo/{demo_token}"
        elif settings.PUBLIC_URL:
            address = settings.PUBLIC_URL.geturl()
        with (
            contextlib.suppress(KeyboardInterrupt),
            embedded.server(listener, demo_token, waits_for_actors=True) as supervisor,
        ):
            self.stdout.write(f"\nhumangap is ready. Open\n\n    {address}\n\nCtrl+C stops it.")
            self.stdout.flush()
            if not settings.MANY_HOSTS:
                embedded.warm_up()
            supervisor.run_forever()
        self.stdout.write("\nStopped.")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=1024)
    except OSError as error:
        is_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
        remedy = "Choose another with --port" if is_port else "Give an address of this machine"
        raise Refusal(f"Cannot listen on {host}:{port} ({error.strerror}). {remedy}.") from error


def listen_here(port: int | None) -> socket.socket:
    """Listen on loopback. With no `port`, try the default port, and then any free one."""
    try:
        return listen(LOOPBACK, DEFAULT_PORT if port is None else port)
    except Refusal:
        if port is not None:
            raise
        return listen(LOOPBACK, 0)
