from argparse import ArgumentParser
from typing import Any

from humangap.management import base
from sessions import notify
from sessions.database import skipped_without_database
from sessions.fleet import hosts, placement
from sessions.models import Attempt, State


class Command(base.Command):
    help = "List the machines that run desktops, or drain one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_json(parser)
        actions = parser.add_subparsers(dest="action")
        drain = actions.add_parser("drain", help="give it no new attempts")
        drain.add_argument("name")
        drain.add_argument("--wait", action="store_true", help="until its attempts have finished")
        actions.add_parser("resume", help="give it attempts again").add_argument("name")

    def handle(self, *, action: str | None, name: str = "", **options: Any) -> None:
        if action:
            hosts.drain(name, is_draining=action == "drain")
        finishes = notify.Subscription(State.FINISHED)
        while options.get("wait") and _is_busy(name):
            finishes.wait(2)
        rows = [_describe(load) for load in placement.loads(hosts.listed())]
        if rows or self.as_json:
            headings = ["Host", "State", "Attempts", "Capacity", "Images", "Problem"]
            self.print_listing({"hosts": rows}, headings, [_cells(row) for row in rows])
        else:
            self.stdout.write("No host has run yet. Start `humangap serve`, or `humangap join`.")


def _is_busy(name: str) -> bool:
    with skipped_without_database():
        return Attempt.objects.unfinished().filter(host=name).exists()
    return True


def _describe(load: placement.Load) -> dict[str, Any]:
    named = ("name", "state", "capacity", "spares", "versions", "address", "problem")
    return {name: getattr(load.host, name) for name in named} | {
        "attempts": load.people + load.agents,
        "images": [image["digest"] for image in load.host.images],
    }


def _cells(row: dict[str, Any]) -> list[object]:
    capacity = " or ".join(f"{most} {backend}" for backend, most in row["capacity"].items())
    digests = " ".join(digest[:12] for digest in row["images"])
    return [row["name"], row["state"], row["attempts"], capacity, digests, row["problem"]]
