"""Restores a backup into an empty installation, in the backup's schema, and then migrates it."""

import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from gzip import BadGzipFile
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, transaction
from django.db import Error as DatabaseError

from humangap.backups import archive, create, databases, reconcile, tables
from humangap.backups.archive import Damaged, Manifest
from humangap.common.errors import Refusal
from humangap.config import home, services
from humangap.runtime import embedded
from humangap.studies.models import Round
from humangap.studies.pay import journal
from sessions.lifecycle import erasure
from sessions.models import Attempt, Host

UNREADABLE_ROWS = (
    *(BadGzipFile, EOFError, zlib.error, StopIteration, RecursionError),
    *(KeyError, TypeError, ValueError, OverflowError, ValidationError),
)


@dataclass
class Restored:
    manifest: Manifest
    attempts: int
    files: int
    reconciliation: reconcile.Reconciliation
    has_same_secret: bool


def restore(source: Path, progress: archive.Progress, journals: Path | None = None) -> Restored:
    """`journals` defaults to this installation's own journal folder, if it has one."""
    if journals and not any(journals.glob("*.jsonl")):
        raise Refusal(
            f"{journals} is not a folder with a journal. Name the original's folder `journal`, "
            "or leave --journal out if it has none."
        )
    journals = journals or (journal.folder() if journal.folder().is_dir() else None)
    if not source.is_file():
        raise Refusal(f"{source} is not a file. Name one that `humangap backup` wrote.")
    try:
        with embedded.nothing_running():
            _refuse_unless_empty()
            manifest = archive.verified_manifest(source, progress)
            if not tables.are_known(manifest.migrations):
                raise Refusal(archive.TOO_NEW)
            return _fill(source, manifest, progress, journals)
    except (OSError, DatabaseError, sqlite3.Error) as error:
        raise Refusal(f"Nothing was restored: {error}. Mend that, and try again.") from error


def _refuse_unless_empty() -> None:
    if tables.has_data():
        raise Refusal(
            "This installation has data, and a restore replaces nothing. Set HUMANGAP_HOME to a "
            f"new folder, and with PostgreSQL {services.DATABASE} to a new database."
        )
    if name := next(create.stored_files(), None):
        place = home.setting(services.STORAGE) or settings.MEDIA_ROOT
        raise Refusal(
            f"{place} has files, such as {name}, and a restore replaces nothing. "
            f"Set HUMANGAP_HOME or {services.STORAGE} to an empty place."
        )


def _fill(
    source: Path, manifest: Manifest, progress: archive.Progress, journals: Path | None
) -> Restored:
    members = islice(archive.members(source, lambda done: progress("Restoring", done)), 1, None)
    with _removed_on_failure() as written, databases.replacement():
        tables.create(manifest.migrations)
        stored = 0
        for name, content in _load_tables(members, manifest):
            if not name.startswith(archive.FILES):
                raise Damaged(f"it holds {name[:200]!r}")
            print(name := name.removeprefix(archive.FILES), file=written)
            default_storage.save(name, File(content))
            stored += 1
        tables.upgrade()
        Host.objects.update(is_stopped=True, spares=[])
        reconciliation = reconcile.reconcile(manifest.made, journals)
        erasure.delete_erased()
        attempts = Attempt.objects.filter(is_erased=False).count()
        if journals:
            _copy_journals(journals)
        if manifest.secret:
            _write_secret(manifest.secret)
    is_same = create.secret_check(home.secret_key()) == manifest.secret_check
    return Restored(manifest, attempts, stored, reconciliation, is_same)


@transaction.atomic
def _load_tables(members: Iterator[archive.Member], manifest: Manifest) -> Iterator[archive.Member]:
    """Load the tables, and return the archive's remaining members."""
    schema = tables.schema(manifest.migrations)
    due = {f"{archive.TABLES}{name}.jsonl.gz": table for name, table in schema.items()}
    for name, content in islice(members, len(due)):
        try:
            tables.load(due.pop(name), content)
        except UNREADABLE_ROWS as error:
            raise Damaged(f"{name[:200]!r} cannot be read") from error
        except (DataError, IntegrityError) as error:
            raise Refusal(f"Nothing was restored: a row of {name} does not fit. {error}") from error
    if due:
        raise Damaged(f"it lacks {min(due)}")
    return members


@contextmanager
def _removed_on_failure() -> Iterator[IO[str]]:
    """Yields a file to list stored files in, one a line. On a failure they are deleted again."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=settings.HOME) as written:
        try:
            yield written
        except BaseException:
            if _is_committed():  # Ctrl+C came too late, and the rows need their files
                raise
            written.seek(0)
            for path in (PurePosixPath(line.removesuffix("\n")) for line in written):
                with suppress(OSError):  # a folder that is not empty yet
                    for each in (path, *path.parents[:-1]):
                        default_storage.delete(str(each))
            raise


def _is_committed() -> bool:
    with suppress(DatabaseError):
        return tables.has_data()
    return False


def _copy_journals(source: Path) -> None:
    """This installation appends to the copies, so the same backup can be restored again later."""
    for name in map(journal.name, Round.objects.with_real_people()):
        if (source / name).exists():
            journal.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(shutil.SameFileError):
                shutil.copy(source / name, journal.folder())


def _write_secret(secret: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=settings.HOME, delete=False) as new:
        print(secret, file=new)
    Path(new.name).replace(settings.HOME / home.SECRET_FILE)
