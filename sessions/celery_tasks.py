"""The Celery task that does attempts' pending work."""

from celery import shared_task

from sessions import notify
from sessions.lifecycle import worker


@shared_task(name=notify.WORK)
def do_pending_work() -> None:
    while worker.do_next():
        pass
