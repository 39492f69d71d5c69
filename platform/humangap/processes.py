"""The entry point of each long-running process: `python -m humangap.processes NAME`.

Each imports only what it needs, since the demo starts all of them at once.
"""

# ruff: noqa: PLC0415

import logging.config
import os
import sys
from collections.abc import Callable

from humangap.common import logs
from humangap.config import home


def gateway(spares: str = "0") -> None:
    import asyncio

    from vm_gateway.server.service import Gateway

    logging.config.dictConfig(logs.CONFIG)
    asyncio.run(Gateway(home.gateway_paths(), int(spares)).serve())


def websockify(listener: str = "") -> None:
    from vm_gateway.websockify import relay

    logging.config.dictConfig(logs.CONFIG)
    relay.serve(home.gateway_paths(), home.secret_key(), int(listener) if listener else None)


def web(listener: str) -> None:
    import socket

    import uvicorn

    config = uvicorn.Config(
        "humangap.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,  # addresses hold tokens
        proxy_headers=True,  # believed only from the loopback, or from FORWARDED_ALLOW_IPS
        ws_ping_interval=10,  # proxies drop a connection that a still screen leaves silent
        ws_max_size=2**20,
        ws_per_message_deflate=False,  # RFB is compressed already
        timeout_graceful_shutdown=1,
    )
    config.load()

    from django.conf import settings

    from humangap.agents.runs import scheduler
    from humangap.runtime import cluster_checks
    from humangap.studies import periodic as study_jobs
    from sessions.lifecycle import periodic

    periodic.start_anywhere()
    periodic.repeat(scheduler.advance_unattended, 1)
    study_jobs.start()
    if settings.MANY_HOSTS:
        periodic.repeat(cluster_checks.mark_redis, 2)
    uvicorn.Server(config).run([socket.socket(fileno=int(listener))])


def worker(job: str) -> None:
    import django

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they would import every page
    django.setup()

    from django.conf import settings

    from humangap.celery import app
    from humangap.writing import author_worker
    from sessions import notify
    from sessions.lifecycle import periodic

    if job == "attempts":
        periodic.start_on_host()
        periodic.repeat(author_worker.attend_all, 0.5)
    queue = notify.queue(notify.WORK if job == "attempts" else notify.DRIVE, settings.HOST_NAME)
    # The loop of a stopped attempt may still be waiting for its model.
    threads = max(settings.CAPACITY.values()) * (1 if job == "attempts" else 3) + 2
    options = ["--pool=threads", f"--concurrency={threads}", f"--queues={queue}"]
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", *options])


def attendant() -> None:
    import django

    django.setup()

    from humangap.osworld import env_server

    env_server.serve()


PARTS: dict[str, Callable[..., None]] = {
    part.__name__: part for part in (gateway, websockify, web, worker, attendant)
}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "humangap.settings"
    logging.getLogger("sessions").setLevel(logging.INFO)  # each change of an attempt's state
    PARTS[sys.argv[1]](*sys.argv[2:])
