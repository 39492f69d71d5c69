from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from humangap.backups import create
from humangap.config import home
from humangap.management import base
from humangap.runtime import doctor


class Command(base.Command):
    help = "Copy the database and the stored files into one file, also while attempts run."
    needs_database = False  # so it migrates nothing, and the earlier release can restore it

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as lab.tar")
        base.add_json(parser)

    def handle(self, *, file: Path, **_: Any) -> None:
        doctor.require([doctor.DATABASE])
        with base.stage_progress() as progress:
            made = create.create(file, progress)
        size, has_secret = file.stat().st_size, not home.setting(home.SECRET)
        if made.missing:
            self.stderr.write(
                f"Files that were lost before this backup: {len(made.missing)}, such as "
                f"{base.printable(made.missing[0])}. --json lists them."
            )
        advice = (
            "It holds personal data and the secret key. Keep it private."
            if has_secret
            else f"It holds personal data, but not {home.SECRET}. Keep both, and keep them private."
        )
        counts = f"Attempts: {made.attempts:,}. Files: {made.files:,}."
        self.print_result(
            {"file": str(file), "bytes": size, "has_secret": has_secret} | vars(made),
            f"Wrote {file}, of {size / 1e6:,.1f} MB. {counts}\n{advice}",
        )
