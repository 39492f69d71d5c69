"""Consistent snapshots and atomic replacement of the database, for SQLite and PostgreSQL."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection, connections, transaction

from humangap.backups import tables

SNAPSHOT = "snapshot"


@contextmanager
def snapshot(scratch: Path) -> Iterator[None]:
    """Inside the block, the database alias SNAPSHOT is a frozen view of the default database."""
    frozen = connections[SNAPSHOT] = connection.copy(SNAPSHOT)
    with ExitStack() as stack:
        stack.callback(connections.__delitem__, SNAPSHOT)
        stack.callback(frozen.close)
        if connection.vendor == "sqlite":
            # Read a copy: a long read would block the WAL checkpoint after an erasure, and writers.
            copy = scratch / "snapshot.sqlite3"
            stack.callback(copy.unlink, missing_ok=True)
            stack.callback(frozen.close)  # first, since Windows deletes no open file
            _copy(connection.settings_dict["NAME"], copy)
            alone = {"init_command": "PRAGMA locking_mode=EXCLUSIVE"}  # works on NFS too
            frozen.settings_dict.update(NAME=copy, OPTIONS=alone)
        else:
            del frozen.settings_dict["OPTIONS"]["pool"]
            stack.enter_context(transaction.atomic(SNAPSHOT))
            frozen.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@contextmanager
def replacement() -> Iterator[None]:
    """Inside the block the database has no tables. If the block raises, it is left unchanged."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            ours = [it._meta.db_table for it in tables.schema(tables.applied_migrations()).values()]
            names = ", ".join(map(connection.ops.quote_name, [*ours, "django_migrations"]))
            cursor.execute(f"DROP TABLE IF EXISTS {names}")
            yield
            cursor.execute("ANALYZE")
        return
    original = connection.settings_dict["NAME"]
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=settings.HOME) as folder:
        _switch_to(new := Path(folder, "new.sqlite3"))
        try:
            connection.cursor().execute("PRAGMA journal_mode=MEMORY")
            connection.cursor().execute("PRAGMA cache_size=-50000")
            yield
        finally:
            _switch_to(original)
        _copy(new, original)


def _switch_to(file: Path) -> None:
    connection.close()
    connection.settings_dict["NAME"] = file


def _copy(source: Path, target: Path) -> None:
    """SQLite's online backup, which is one transaction on each side."""
    with closing(sqlite3.connect(source, 30)) as old, closing(sqlite3.connect(target, 30)) as new:
        old.backup(new)
