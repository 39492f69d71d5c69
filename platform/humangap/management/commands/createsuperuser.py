from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from humangap.management.base import migrate


class Command(createsuperuser.Command):
    help = "Make a researcher's account."

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        return super().execute(*args, **options)
