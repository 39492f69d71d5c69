"""What this machine needs. Each check returns its problem with the remedy, or None."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings

from sessions import disk
from vm_gateway import images
from vm_gateway.backends import BACKENDS
from vm_gateway.errors import Refusal


class Check(NamedTuple):
    name: str
    problem: Callable[[], str | None]


def _program(name: str, package: str) -> Check:
    remedy = f"{name} is not installed. Run: sudo apt-get install {package}"
    return Check(name, lambda: None if shutil.which(name) else remedy)


def _image() -> str | None:
    try:
        images.current()
    except Refusal as refusal:
        return str(refusal)
    return None


def _novnc() -> str | None:
    if (settings.NOVNC / "core" / "rfb.js").is_file():
        return None
    return f"noVNC is not installed. Run scripts/setup, or `npm ci`, in {settings.ASSETS}."


def for_backend(name: str) -> Check:
    return Check(name, BACKENDS[name].problem)


FOR_DESKTOPS = [
    _program("redis-server", "redis-server"),
    _program("setpriv", "util-linux"),
    for_backend(settings.BACKEND),
    Check("desktop image", _image),
    Check("free space", disk.shortage),
]
FOR_PAGES = [Check("noVNC", _novnc)]
FOR_BUILDING = [_program("mmdebstrap", "mmdebstrap debian-archive-keyring")]


def require(checks: list[Check]) -> None:
    if problems := [problem for check in checks if (problem := check.problem())]:
        raise Refusal("\n".join(problems))
