from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from humangap.common.errors import Refusal
from humangap.management import base
from humangap.web import transfers
from scoring.io import tables, textfiles
from sessions.review import label_csv


class Command(base.Command):
    help = "Export labels as CSV, or import those that a model made."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_action = base.subcommands(parser)
        export = add_action("export", "write everyone's labels")
        adding = add_action("import", "read the columns attempt, cause, step and note")
        adding.add_argument("--model", required=True, metavar="NAME", help="what made them")
        for action in (export, adding):
            action.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, action: str, file: Path, **options: Any) -> None:
        if action == "export":
            count, done = _export(file), f"Labels written to {base.printable(file)}"
        else:
            model = options["model"].strip()
            count = label_csv.store(textfiles.read_bytes(file, tables.MAX_BYTES), file, model)
            done = f"Model-made labels stored for {model}"
        self.print_result({"labels": count}, f"{done}: {count}.")


def _export(file: Path) -> int:
    if not (rows := label_csv.exported()):
        raise Refusal("There is no label to export. Review some attempts first.")
    with transfers.writing(file):
        file.write_text(tables.write(rows), encoding="utf-8", newline="")
    return len(rows)
