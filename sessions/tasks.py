"""Celery's entry to the life cycle."""

from celery import shared_task

from sessions import notify, work


@shared_task(name=notify.WORK)
def do_pending_work() -> None:
    while work.do_next():
        pass
