"""The Django app that holds the commands."""

from django.apps import AppConfig


class HumangapConfig(AppConfig):
    name = "humangap"

    def ready(self) -> None:
        import humangap.celery  # noqa: F401, PLC0415  # so that tasks go to our broker
