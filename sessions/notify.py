"""Messages through Redis. They only hurry things along, so losing one does no harm."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import RedisError

from sessions.models import Attempt

logger = logging.getLogger(__name__)

TELL_SECONDS = 2
WORK = "attempts.work"
# Whoever registers this Celery task plays the agent of a running attempt.
DRIVE = "attempts.drive"


@contextmanager
def silenced() -> Iterator[None]:
    """Do not warn of lost messages, for when Redis is known to be down."""
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def queue(task: str, host: str) -> str:
    """Agents' loops have a queue of their own, so that they never hold up a person."""
    return f"{task}@{host}"


def nudge(task: str, host: str, *arguments: str) -> None:
    def send() -> None:
        try:
            current_app.send_task(task, arguments, queue=queue(task, host), retry=False)
        except (OperationalError, RedisError) as error:
            logger.warning("No worker could be told (%s). The next sweep makes up for it.", error)

    transaction.on_commit(send)


def group(attempt_id: object) -> str:
    return f"attempt.{attempt_id}"


def changed(attempt: Attempt) -> None:
    """Tell the attempt's open pages to look at the database again."""

    async def tell() -> None:
        async with asyncio.timeout(TELL_SECONDS):
            await get_channel_layer().group_send(group(attempt.id), {"type": "changed"})

    def send() -> None:
        try:
            async_to_sync(tell)()
        except (OSError, RedisError) as error:
            logger.warning("Pages could not be told (%r). They catch up by themselves.", error)

    transaction.on_commit(send)
