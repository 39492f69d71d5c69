"""The checks behind `/health`. Results are kept briefly, so frequent requests cost little."""

import logging
import threading
import time
from collections.abc import Callable

import redis
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import connection

from humangap.config import home, services
from humangap.runtime import cluster_checks
from sessions.fleet import hosts, uptime
from sessions.models import Host

logger = logging.getLogger(__name__)

FRESH_SECONDS = 2
TIMEOUT_SECONDS = 2


def _database() -> bool:
    Host.objects.exists()
    return True


def _redis() -> bool:
    with redis.from_url(services.redis_url(), socket_timeout=services.CONNECT_SECONDS) as server:
        return bool(server.ping())


def _files() -> bool:
    # The server's mark is missing from a folder whose disk is not mounted.
    is_there = not home.setting(services.STORAGE) or default_storage.exists(cluster_checks.MARK)
    return is_there and not hosts.disk_shortage()


def _hosts() -> bool:
    return any(host.state == "ready" for host in Host.objects.defer("images"))


PARTS = {"database": _database, "redis": _redis, "files": _files, "hosts": _hosts}
PARTS["studies"] = uptime.are_studies_advancing


class _Probe(threading.Thread):
    """Runs a check in a thread, since a service that is down may take 30 s to fail."""

    def __init__(self, part: str, check: Callable[[], bool]) -> None:
        super().__init__(name=part, daemon=True)
        self.check, self.began, self.has_passed = check, time.monotonic(), False
        self.start()

    def run(self) -> None:
        try:
            self.has_passed = self.check()
        except (DatabaseError, redis.RedisError, OSError) as error:
            logger.warning("The health check of %s failed: %s", self.name, error)
        finally:
            connection.close()

    @property
    def is_stale(self) -> bool:
        return not self.is_alive() and time.monotonic() - self.began >= FRESH_SECONDS


_probes: dict[str, _Probe] = {}
_lock = threading.Lock()


def failing() -> list[str]:
    with _lock:
        for part, check in PARTS.items():
            if part not in _probes or _probes[part].is_stale:
                _probes[part] = _Probe(part, check)
        probes = list(_probes.values())
    for probe in probes:
        probe.join(probe.began + TIMEOUT_SECONDS - time.monotonic())
    return [probe.name for probe in probes if not probe.has_passed]
