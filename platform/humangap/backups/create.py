"""Creates a consistent backup while attempts run.

A file is always stored before a row refers to it, so reading the rows first finds every file. Only
an erasure deletes a file that a row refers to, and then the backup starts again.
"""

import os
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import connections
from django.utils import timezone
from django.utils.crypto import salted_hmac

from humangap.backups import archive, databases, tables
from humangap.backups.databases import SNAPSHOT
from humangap.common.errors import Refusal
from humangap.config import home, services
from humangap.runtime import cluster_checks
from sessions import blobs

TRIES = 5
BATCH = 500
IN_MEMORY_BYTES = 2**23
ATTEMPTS = "attempts"


@dataclass
class BackupResult:
    attempts: int = 0
    files: int = 0
    missing: list[str] = field(default_factory=list)


class _ErasedMeanwhile(Exception):
    pass


def secret_check(secret: str) -> str:
    return salted_hmac("backup", "", secret, algorithm="sha256").hexdigest()


def create(target: Path, progress: archive.Progress) -> BackupResult:
    if os.path.lexists(target):
        raise Refusal(f"{target} exists, and a backup replaces nothing. Name a new file.")
    if target.resolve().is_relative_to(settings.MEDIA_ROOT.resolve()):
        raise Refusal(f"{target} is among the stored files. Name a file elsewhere.")
    if not tables.has_data():
        raise Refusal(
            f"There is nothing to back up in {settings.HOME}. "
            f"Set HUMANGAP_HOME and {services.DATABASE} as they are for the server."
        )
    try:
        with tempfile.TemporaryDirectory(prefix=".humangap-", dir=target.parent) as scratch:
            made = _write_with_retries(draft := Path(scratch, "backup"), progress)
            draft.rename(target)
    except (OSError, DatabaseError, sqlite3.Error) as error:
        raise Refusal(
            f"No backup was made: {error}. Check that {target.parent} is a folder of yours with "
            "room, and that the database and the stored files can be read."
        ) from error
    return made


def _write_with_retries(draft: Path, progress: archive.Progress) -> BackupResult:
    draft.touch(0o600)
    for _ in range(TRIES):
        try:
            with databases.snapshot(draft.parent), draft.open("wb") as file:
                with tarfile.TarFile(mode="w", fileobj=file) as tar:
                    made = _Backup(tar, draft.parent, progress).write()
                file.flush()
                os.fsync(file.fileno())
        except _ErasedMeanwhile:
            continue
        return made
    raise Refusal(f"Attempts were erased during each of {TRIES} tries. Try again later.")


class _Backup:
    """Uses the database's current schema, so that it works before an upgrade's migrations."""

    def __init__(self, tar: tarfile.TarFile, scratch: Path, progress: archive.Progress) -> None:
        migrations = tables.applied_migrations(connections[SNAPSHOT])
        manifest = archive.Manifest(
            release=version("humangap"),
            made=timezone.now(),
            migrations=migrations,
            secret=None if home.setting(home.SECRET) else settings.SECRET_KEY,
            secret_check=secret_check(settings.SECRET_KEY),
        )
        self._schema, self._writer = tables.schema(migrations), archive.Writer(tar, manifest)
        self._scratch, self._progress, self._made = scratch, progress, BackupResult()

    def write(self) -> BackupResult:
        for number, (name, table) in enumerate(self._schema.items()):
            self._progress("Tables", number / len(self._schema))
            with tempfile.TemporaryFile(dir=self._scratch) as rows:
                tables.dump(table, SNAPSHOT, rows)
                self._writer.add(f"{archive.TABLES}{name}.jsonl.gz", rows)
        self._add_attempts()
        versions = self._rows("attempts.taskversion").using(SNAPSHOT)
        named = versions.values_list("files", flat=True).iterator()
        wanted = {blobs.name(checksum) for each in named for checksum in each.values()}
        self._made.missing += self._add_files(stored_files(exclude=ATTEMPTS), wanted)
        if self._made.missing and not self._made.files:
            raise Refusal(f"None of the stored files is there. Check {services.STORAGE}.")
        self._writer.finish()
        return self._made

    def _add_attempts(self) -> None:
        kept = self._rows("attempts.attempt").filter(is_erased=False)
        total = kept.using(SNAPSHOT).count()
        rows = kept.using(SNAPSHOT).values_list("id", "began", "event_log", "recording").iterator()
        while batch := list(islice(rows, BATCH)):
            self._progress("Files", self._made.attempts / total)
            for key, _, *named in batch:
                present = stored_files(f"{ATTEMPTS}/{key}")
                self._made.missing += self._add_files(present, set(filter(None, named)))
            logs = dict(kept.filter(id__in=[it[0] for it in batch]).values_list("id", "event_log"))
            # An attempt that never began has no files, and erasing those is routine.
            for key, began, log, _ in batch:
                if (began and key not in logs) or (log and not logs.get(key)):
                    raise _ErasedMeanwhile
            self._made.attempts += len(batch)

    def _add_files(self, names: Iterator[str], wanted: set[str]) -> list[str]:
        """Returns the names in `wanted` that were not found."""
        for name in names:
            # A copy, since tar states a size first and the file may still be growing.
            with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(self._scratch)) as copy:
                try:
                    with default_storage.open(name) as file:
                        shutil.copyfileobj(file, copy)
                except FileNotFoundError:
                    continue
                self._writer.add(archive.FILES + name, copy)
            self._made.files += 1
            wanted.discard(name)
        return sorted(wanted)

    def _rows(self, table: str) -> Any:
        return self._schema[table]._base_manager


def stored_files(folder: str = "", *, exclude: str = "") -> Iterator[str]:
    """Every stored file's name, except the cluster check's marker and the file system's own."""
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    prefix, others = folder and f"{folder}/", (exclude, cluster_checks.MARK, "lost+found")
    for name in sorted([*folders, *names]):
        if not name.startswith(".") and (path := prefix + name) not in others:
            yield from stored_files(path) if name in folders else [path]
