"""Each page that could grow with attempts, at 100,000 of them against 10,000.

With TEST_ON_POSTGRESQL=1 it starts a PostgreSQL of its own.
"""

import statistics

from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import figures
from humangap.reports.sources import report_cache
from sessions.models import Attempt
from tests import many_attempts
from tests.many_attempts import PAGES

SIZES, TASKS, BATCH, REPEATS = (10_000, 100_000), 360, 2000, 5
TARGET_MS = 300


def measure(client: Client, address: str) -> tuple[float, int]:
    """Its milliseconds and its queries."""

    def load() -> None:
        page = client.get(address)
        assert page.status_code == 200 and 'id="pending"' not in page.text, address

    work_out(client, address)
    connection.queries_log.clear()  # once it is full, nothing more is counted
    with CaptureQueriesContext(connection) as queries:
        load()
    count = len(queries)
    return 1000 * statistics.median(figures.seconds(load) for _ in range(REPEATS)), count


def work_out(client: Client, address: str) -> None:
    client.get(address)
    report_cache.wait()


def main() -> None:
    call_command("migrate", verbosity=0)
    user, client = many_attempts.set_up(TASKS), Client(headers={"host": "localhost"})
    client.force_login(user)
    found, fresh = [], []
    for size in SIZES:
        while Attempt.objects.count() < size:
            many_attempts.add(BATCH, user)
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum does in time
        found.append([measure(client, address) for address in PAGES.values()])
        fresh.append(figures.seconds(work_out, client, "/gap/?threshold=0.5"))
    for name, (before, fewer), (after, queries) in zip(PAGES, *found, strict=True):
        target = f"{TARGET_MS} ms, {queries} = {fewer} queries"
        is_met = after < TARGET_MS and queries == fewer
        figures.show(f"{connection.vendor}: {name}", after, before, "ms", target, is_met)
    figures.show(f"{connection.vendor}: new Gap figures, in the background", *fresh[::-1], "s")


if __name__ == "__main__":
    main()
