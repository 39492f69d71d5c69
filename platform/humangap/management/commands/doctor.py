import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from humangap import doctor
from humangap.management import base
from vm_gateway import images


class Command(base.Command):
    help = "Say what is missing on this machine, and how to get it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_json(parser)

    def handle(self, *, json: bool, **_: Any) -> None:
        checks = doctor.FOR_DESKTOPS + doctor.FOR_PAGES + doctor.FOR_BUILDING
        problems = {check.name: check.problem() for check in checks}
        if json:
            rows = [{"name": name, "ok": not it, "problem": it} for name, it in problems.items()]
            self.print_json({"checks": rows})
        else:
            for name, problem in problems.items():
                self.stdout.write(f"MISSING  {name}: {problem}" if problem else f"ok       {name}")
            self.stdout.write(f"\nData:     {settings.HOME}\nImages:   {images.images_folder()}")
            self.stdout.write(f"Desktops: at most {settings.DESKTOPS} at once")
        if any(problems.values()):
            sys.exit(1)
