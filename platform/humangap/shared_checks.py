"""Whether the services that machines share can be used. Each check returns its problem, or None."""

import time
from io import BytesIO

import redis
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils.crypto import salted_hmac

from humangap import home, services

MAX_CLOCK_ERROR_SECONDS = 2
MARK = "secret-check"


def database() -> str | None:
    if connection.vendor != "postgresql":
        return None
    import psycopg  # noqa: PLC0415

    try:
        # Past the pool, which would hide the cause behind a long wait.
        with psycopg.connect(**connection.get_connection_params()) as trial:
            ((now,),) = trial.execute("SELECT extract(epoch FROM clock_timestamp())")
    except psycopg.Error as error:
        return f"PostgreSQL cannot be used: {_one_line(error)} Check {services.DATABASE}."
    if (error_seconds := abs(time.time() - float(now))) > MAX_CLOCK_ERROR_SECONDS:
        return f"This clock is {error_seconds:.0f} s off PostgreSQL's. Turn on NTP on both."
    return None


def shared_redis() -> str | None:
    try:
        with redis.from_url(services.redis_url(), socket_timeout=services.CONNECT_SECONDS) as trial:
            trial.ping()
    except redis.RedisError as error:
        return f"Redis cannot be used: {_one_line(error)} Check {services.REDIS}."
    return None


def storage_for_server() -> str | None:
    """The server leaves a mark, by which the others know that they share its files and secret."""
    return _storage(is_server=True)


def storage_for_others() -> str | None:
    return _storage(is_server=False)


def _storage(*, is_server: bool) -> str | None:
    from boto3.exceptions import Boto3Error  # noqa: PLC0415
    from botocore.exceptions import BotoCoreError, ClientError  # noqa: PLC0415

    expected = salted_hmac(MARK, "", settings.SECRET_KEY, algorithm="sha256").hexdigest().encode()
    try:
        if is_server:
            default_storage.save(MARK, BytesIO(expected))
        with default_storage.open(MARK) as file:
            found = file.read()
    except FileNotFoundError:
        return (
            f"No server has used the files in {home.setting(services.STORAGE)}. Start "
            f"`humangap serve` first, and give every machine the same {services.STORAGE}."
        )
    except (OSError, ValueError, Boto3Error, BotoCoreError, ClientError) as error:
        return f"The stored files cannot be used: {_one_line(error)} Check {services.STORAGE}."
    return None if found == expected else f"{home.SECRET} is not the server's. Copy it from there."


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".?") + "."
