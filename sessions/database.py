from django.db import connection


def release_database() -> None:
    """Before a wait, which a pooled connection might not outlast."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
