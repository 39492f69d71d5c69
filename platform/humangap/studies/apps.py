"""The Django app of studies."""

from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "humangap.studies"

    def ready(self) -> None:
        from humangap.studies import agent_runs  # noqa: F401, PLC0415  # it connects its receiver
