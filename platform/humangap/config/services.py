"""Settings for the database, Redis and file storage: embedded, or as the environment says."""

import os
import re
import socket
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from humangap.common.errors import Refusal
from humangap.config import home

DATABASE, REDIS, STORAGE = "HUMANGAP_DATABASE_URL", "HUMANGAP_REDIS_URL", "HUMANGAP_STORAGE"
CONNECT_SECONDS = 5
WEB_CONNECTIONS = 16


def many_hosts() -> bool:
    if not home.setting(REDIS):
        return False
    if missing := [name for name in (DATABASE, STORAGE, home.SECRET) if not home.setting(name)]:
        raise Refusal(
            f"{REDIS} is set, so machines share their work, which also needs "
            f"{' and '.join(missing)}. See docs/hosts.md."
        )
    return True


def host_name() -> str:
    name = home.setting("HUMANGAP_HOST_NAME") or socket.gethostname()
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise Refusal(
            f"This host's name is {name!r}. Set HUMANGAP_HOST_NAME to letters, digits and . _ -"
        )
    return name if many_hosts() else "local"


def database() -> dict[str, Any]:
    if not (url := home.setting(DATABASE)):
        options: dict[str, Any] = {"transaction_mode": "IMMEDIATE", "timeout": 30}
        options["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
        options["init_command"] += "; PRAGMA secure_delete=ON"  # so erased data is overwritten
        name = home.data_folder() / "humangap.sqlite3"
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "OPTIONS": options}
    # The message never quotes the URL, since that contains a password.
    malformed = Refusal(
        f"Write {DATABASE} like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
        "with the password's special characters percent-encoded."
    )
    try:
        found: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise malformed from None
    if found["ENGINE"] != "django.db.backends.postgresql" or not found["NAME"]:
        raise malformed
    # Each request has a thread, and without a pool a crowd would use up PostgreSQL's connections.
    most = WEB_CONNECTIONS + max(home.capacity().values())
    # The pool's default back-off after an outage would make a healthy host miss its heartbeats.
    pool = {"min_size": 0, "max_size": most, "max_idle": 60, "reconnect_timeout": 2}
    own = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": 20_000, "pool": pool}
    return found | {"OPTIONS": own | found.get("OPTIONS", {})}


def redis_url() -> str:
    if not (url := home.setting(REDIS)):
        return f"unix://{home.redis_socket()}"
    try:
        parts = urlsplit(url)
        is_whole = parts.hostname and parts.port != 0 and re.fullmatch(r"/?\d*", parts.path)
    except ValueError:
        is_whole = None
    if not (is_whole and parts.scheme in ("redis", "rediss") and parts.password):
        raise Refusal(
            f"Write {REDIS} like redis://:PASSWORD@HOST:6379/0, or rediss://… for TLS. It needs a "
            "password, with its special characters percent-encoded."
        )
    return url


def broker_tls() -> dict[str, Any] | None:
    """Without this, Celery would accept any certificate."""
    is_tls = redis_url().startswith("rediss:")
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True} if is_tls else None


def files_folder() -> Path:
    place = home.setting(STORAGE)
    if not place or place.startswith("s3://"):
        return home.data_folder() / "files"
    # It is never made here: a missing folder may be a disk that is not mounted.
    if not (Path(place).is_absolute() and os.access(f"{place}/.", os.W_OK)):
        raise Refusal(
            f"{STORAGE} is {place!r}. Set it to s3://BUCKET/PREFIX, or to the full path of a "
            "folder that exists and that you can write."
        )
    return Path(place)


def storage() -> dict[str, Any]:
    if found := re.fullmatch(r"s3://([^/]*)/*(.*)", home.setting(STORAGE)):
        options = {"bucket_name": found[1], "location": found[2]}
        return {"BACKEND": "humangap.config.s3.S3Storage", "OPTIONS": options}
    return {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"allow_overwrite": True},
    }
