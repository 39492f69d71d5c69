from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from humangap.common.errors import Refusal
from humangap.management import base
from humangap.reports.sources import published
from scoring.io import tables, textfiles


class Command(base.Command):
    help = "Import, list or remove published figures, which reports show as references."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_action = base.subcommands(parser)
        importing = add_action("import", "read OSWorld's leaderboard, or other figures")
        importing.add_argument("file", type=Path, metavar="FILE")
        removing = add_action("remove", "forget an imported file")
        removing.add_argument("name", metavar="NAME")
        add_action("list", "list imported files")

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "import":
            content = textfiles.read_bytes(options["file"], tables.MAX_BYTES)
            self.note(published.store(content, options["file"].name))
        elif action == "remove":
            if options["name"] not in [each.name for each in published.imported()]:
                raise Refusal("No imported file has that name. See: humangap references list")
            published.remove(options["name"])
        rows = [{"name": each.name, "figures": len(each.figures)} for each in published.imported()]
        table = [[*row.values()] for row in rows]
        self.print_listing({"files": rows}, ["Imported file", "Figures"], table)
