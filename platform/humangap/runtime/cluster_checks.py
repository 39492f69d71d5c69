"""Whether the services that machines share can be used. Each check returns its problem, or None."""

import time
from io import BytesIO

import redis
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.crypto import salted_hmac

from humangap.config import home
from humangap.config.services import DATABASE, REDIS, STORAGE
from sessions import notify
from sessions.fleet import hosts

MAX_CLOCK_ERROR_SECONDS = 2
MARK = "humangap-server"
NAMES = {DATABASE: "PostgreSQL", REDIS: "Redis", STORAGE: "The stored files"}


def database() -> str | None:
    if connection.vendor != "postgresql":
        return None
    import psycopg  # noqa: PLC0415

    try:
        # Without the pool, which would hide the cause behind a long wait.
        with psycopg.connect(**connection.get_connection_params()) as trial:
            ((now,),) = trial.execute("SELECT extract(epoch FROM clock_timestamp())")
    except psycopg.Error as error:
        return _unusable(DATABASE, error)
    if (error_seconds := abs(time.time() - float(now))) > MAX_CLOCK_ERROR_SECONDS:
        return f"This clock is {error_seconds:.0f} s off PostgreSQL's. Turn on NTP on both."
    return None


def claim_services() -> str | None:
    """Leave the server's mark in the storage and in Redis, by which a host checks its settings."""
    try:
        is_changed = default_storage.exists(MARK) and _stored_mark() != _mark()
        if is_changed and settings.MANY_HOSTS and any(host.is_alive for host in hosts.listed()):
            return f"Hosts are running with another {home.SECRET}. Use theirs, or stop them first."
        default_storage.save(MARK, BytesIO(_mark()))
    except (OSError, ValueError) as error:
        return _unusable(STORAGE, error)
    return mark_redis()


def mark_redis() -> str | None:
    """The server repeats this, since a restarted Redis may have lost the mark."""
    try:
        if settings.MANY_HOSTS:
            notify.redis().set(MARK, _mark())
    except (redis.RedisError, TypeError, ValueError) as error:
        return _unusable(REDIS, error)
    return None


def same_as_the_server() -> str | None:
    try:
        in_redis = notify.redis().get(MARK)
    except (redis.RedisError, TypeError, ValueError) as error:
        return _unusable(REDIS, error)
    try:
        stored = _stored_mark()
    except FileNotFoundError:
        return (
            f"No server has used the files in {home.setting(STORAGE)}. Start "
            f"`humangap serve` first, and give every machine the same {STORAGE}."
        )
    except (OSError, ValueError) as error:
        return _unusable(STORAGE, error)
    ours = _mark().split()
    is_same = {
        home.SECRET: stored.split()[:1] == ours[:1],
        DATABASE: stored.split()[1:] == ours[1:],
        REDIS: in_redis == stored,
    }
    for name, holds in is_same.items():
        if not holds:
            return f"{name} is not the server's, or the server is not running. Copy it from there."
    return None


def _mark() -> bytes:
    """Identifies the secret by a hash, and the database by the time of its first migration."""
    recorder = MigrationRecorder(connection)
    first = recorder.migration_qs.order_by("id").first() if recorder.has_table() else None
    made = first.applied.timestamp() if first else 0
    return f"{salted_hmac(MARK, '', algorithm='sha256').hexdigest()} {made}".encode()


def _stored_mark() -> bytes:
    with default_storage.open(MARK) as file:
        return bytes(file.read())


def _unusable(variable: str, error: Exception) -> str:
    cause = " ".join(str(error).split()).rstrip(".?")
    return f"{NAMES[variable]} cannot be used: {cause}. Check {variable}."
