"""Messages between processes, through Redis: announcements of changes, and work for a host.

A message only says "look at the database now". Every receiver also looks now and then by itself,
so a lost or repeated message does no harm. Messages are sent once the transaction has committed.

A topic is any string. Each attempt has one (`attempt_topic`), and so has each `State`: an attempt
that enters a state is announced under it. Higher layers add topics of their own.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from sessions.database import release_database
from sessions.models import Attempt

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 2
POLL_SECONDS_WITHOUT_REDIS = 0.25
# Celery's tasks: an attempt's life cycle, and the loop of its agent.
WORK, DRIVE = "attempts.work", "attempts.drive"


@cache
def redis() -> Redis:
    return Redis.from_url(
        settings.REDIS_URL,
        socket_connect_timeout=TIMEOUT_SECONDS,
        socket_timeout=TIMEOUT_SECONDS,
        health_check_interval=30,  # a firewall may silently drop an idle subscription
        max_connections=10_000,
    )


def attempt_topic(attempt_id: object) -> str:
    """The attempt's topic, and the Channels group of its open pages."""
    return f"attempt.{attempt_id}"


def publish(*topics: str) -> None:
    """Wake every `Subscription` to any of these topics, on every machine."""
    _send(partial(_publish, *topics))


def changed(attempt: Attempt, *more_topics: str) -> None:
    """Announce a change of the attempt, also to its open pages."""
    topic = attempt_topic(attempt.id)

    async def tell_pages() -> None:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await get_channel_layer().group_send(topic, {"type": "changed"})

    _send(partial(_publish, topic, *more_topics), async_to_sync(tell_pages))


class Subscription:
    """Lets a loop that reads the database sleep until one of its topics is announced."""

    def __init__(self, *topics: str) -> None:
        self._topics = topics
        self._pubsub = redis().pubsub()

    def wait(self, seconds: float) -> set[str]:
        """Return the topics announced since the last call, waiting up to `seconds` for one.

        Whenever an announcement may have been missed, all topics count as announced: on
        subscribing, which the first call does, and a few times a second while Redis is down.
        """
        release_database()
        announced: set[str] = set()
        try:
            if self._topics and not self._pubsub.subscribed:
                self._pubsub.subscribe(*self._topics)
            while message := self._pubsub.get_message(timeout=0 if announced else max(0, seconds)):
                announced.add(message["channel"].decode())
        except RedisError:
            self.close()
            time.sleep(min(max(0, seconds), POLL_SECONDS_WITHOUT_REDIS))
            return set(self._topics)
        return announced

    def close(self) -> None:
        self._pubsub.close()


def queue(task: str, host: str) -> str:
    """Each task has its own queue on each host, so that agents' loops never hold up a person."""
    return f"{task}@{host}"


def enqueue(task: str, host: str, *arguments: str) -> None:
    """Have one of that host's Celery workers run the task."""
    _send(lambda: current_app.send_task(task, arguments, queue=queue(task, host), retry=False))


@contextmanager
def silenced() -> Iterator[None]:
    """Do not warn of lost messages, for when Redis is known to be down."""
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def _publish(*topics: str) -> None:
    for topic in topics:
        redis().publish(topic, "")


def _send(*senders: Callable[[], object]) -> None:
    def send_or_warn() -> None:
        try:
            for send in senders:  # in one `try`, so that a Redis that hangs costs one timeout
                send()
        except (OSError, OperationalError, RedisError) as error:
            logger.warning("A message was lost (%r). Its receivers will catch up.", error)

    transaction.on_commit(send_or_warn)
