from argparse import ArgumentParser
from functools import partial
from typing import Any, get_args

from humangap import mcp_server
from humangap.client import ApiError, Client
from humangap.common.errors import Refusal
from humangap.management import base
from humangap.protocol import validation
from humangap.protocol.interface import MAX_AGENT_STEPS, Interface, Mode

# MCP clients silently downscale larger images, and the model's clicks would then miss.
PICTURE_SIDE = 1280


class Command(base.Command):
    help = (
        "Serve MCP on standard input and output, for the server at HUMANGAP_URL, by HUMANGAP_KEY."
    )
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", default="mcp", metavar="NAME", help="its name in reports")
        parser.add_argument("--mode", choices=get_args(Mode), default="screenshot")
        parser.add_argument("--max-steps", type=base.whole_number(1, MAX_AGENT_STEPS), metavar="N")
        parser.add_argument("--allow-code", action="store_true", help="if the key may run code")
        parser.add_argument("--practice", action="store_true", help="keep it out of reports")

    def handle(self, *, agent: str, practice: bool, **options: Any) -> None:
        settings = {name: options[name] for name in ("mode", "max_steps", "allow_code")}
        if options["mode"] in ("screenshot", "marks") and not options["allow_code"]:
            settings["max_picture_side"] = PICTURE_SIDE
        with validation.refusing("--agent"):
            validation.validate(Interface, {"name": agent} | settings)
        try:
            client = Client(base.origin())
        except ApiError as error:
            raise Refusal(str(error)) from error
        mcp_server.serve(client, partial(client.start, agent=agent, practice=practice, **settings))
