from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings

from humangap.backups import restore
from humangap.config import home
from humangap.management import base
from humangap.runtime import doctor


class Command(base.Command):
    help = "Fill an empty installation from a backup."
    needs_database = False  # it makes the tables as the backup had them

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="from `humangap backup`")
        parser.add_argument(
            "--journal",
            type=Path,
            metavar="FOLDER",
            help="the original's folder `journal`, with the payments and withdrawals since then",
        )
        base.add_json(parser)

    def handle(self, *, file: Path, journal: Path | None, **_: Any) -> None:
        doctor.require([doctor.DATABASE])
        with base.stage_progress() as progress:
            restored = restore.restore(file, progress, journal)
        after = restored.reconciliation
        data = {
            "made": restored.manifest.made.isoformat(),
            "attempts": restored.attempts,
            "files": restored.files,
            "has_same_secret": restored.has_same_secret,
            **vars(after),
            "unsettled": [it.get_absolute_url() for it in after.unsettled],
            "without_token": [it.get_absolute_url() for it in after.without_token],
        }
        self.print_result(data, "\n".join(map(base.printable, _summary(restored))))


def _summary(restored: restore.Restored) -> Iterator[str]:
    made, after = f"{restored.manifest.made:%Y-%m-%d %H:%M} UTC", restored.reconciliation
    yield f"Restored to {made}. Attempts: {restored.attempts:,}. Files: {restored.files:,}."
    if after.voided:
        yield f"Attempts that were unfinished then, and are void: {after.voided}."
    if after.paused_runs:
        yield f"Runs that are paused until you resume them: {after.paused_runs}."
    if after.bonuses_in_doubt:
        yield f"Bonuses that are held until Prolific has been read: {after.bonuses_in_doubt}."
    if after.people_from_journal:
        yield (
            f"People whose pay the journal brought up to date: {after.people_from_journal}. "
            f"Those who have withdrawn since, and are erased: {after.withdrawals_from_journal}."
        )
    if after.rounds_only_in_journal:
        yield (
            f"Pilots or launches that the backup lacks: {after.rounds_only_in_journal}. "
            "Their files in the journal say who is owed what."
        )
    if after.unsettled:
        yield (
            "These lack a whole journal, so they pay nothing and show no person's recording. "
            "If you have the original's folder `journal`, restore anew with --journal. "
            "If not, an owner says what has happened since on their page Payments:"
        )
        for round in after.unsettled:
            yield f"  {round.study}: {base.origin()}{round.get_absolute_url()}payments/"
    if after.without_token:
        yield "A backup holds no token for Prolific. Enter it again, before people arrive, at:"
        for study in after.without_token:
            yield f"  {study}: {base.origin()}{study.get_absolute_url()}"
    if not restored.has_same_secret:
        key = settings.HOME / home.SECRET_FILE
        wanted = f"what is in {key}" if restored.manifest.secret else "the one of that server"
        yield (
            f"The backup was made with another secret. Set {home.SECRET} to {wanted}, "
            "or else everyone is signed out."
        )
