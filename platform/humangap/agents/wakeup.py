"""Wakes a process that waits for a row. If a ring is lost, it looks again a little later."""

import contextlib
import time
from functools import cache

from redis import Redis, RedisError

from humangap.config import services

KEPT_SECONDS = 60


@cache
def _redis() -> Redis:
    seconds = services.CONNECT_SECONDS
    return Redis.from_url(
        services.redis_url(),
        socket_connect_timeout=seconds,
        socket_timeout=seconds,
        max_connections=10_000,
    )


def ring(name: str) -> None:
    with contextlib.suppress(RedisError):
        _redis().rpush(f"bell:{name}", 1)
        _redis().expire(f"bell:{name}", KEPT_SECONDS)


def wait(name: str, seconds: float) -> None:
    try:
        _redis().blpop([f"bell:{name}"], seconds)
    except RedisError:
        time.sleep(seconds)
