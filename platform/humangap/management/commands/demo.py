import secrets
from argparse import ArgumentParser
from typing import Any

from humangap.management import base
from humangap.management.commands import serve
from vm_gateway.errors import Refusal


class Command(serve.Command):
    help = "Start everything on this machine and print a link that signs you in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port",
            type=base.whole_number(0, 65535),
            help=f"default: {serve.DEFAULT_PORT}, or any free one if that is taken",
        )

    def handle(self, **options: Any) -> None:
        port = options["port"]
        try:
            listener = serve.listen(serve.LOOPBACK, serve.DEFAULT_PORT if port is None else port)
        except Refusal:
            if port is not None:
                raise
            listener = serve.listen(serve.LOOPBACK, 0)
        self.serve(listener, demo_token=secrets.token_urlsafe(24))
