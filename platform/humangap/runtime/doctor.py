"""What this machine needs. Each check returns its problem with the remedy, or None."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings

from humangap.common import linux
from humangap.common.errors import Refusal
from humangap.config import home, services
from humangap.runtime import cluster_checks
from sessions.fleet import hosts
from vm_gateway.backends import BACKENDS
from vm_gateway.images import image_store


class Check(NamedTuple):
    name: str
    problem: Callable[[], str | None]
    packages: str = ""  # Debian's, if they are the remedy


def _program(name: str, package: str) -> Check:
    remedy = f"{name} is not installed. Run: sudo apt-get install {package}"
    return Check(name, lambda: None if shutil.which(name) else remedy, package)


def _image() -> str | None:
    try:
        image_store.current()
    except Refusal as refusal:
        if settings.MANY_HOSTS and not image_store.finished():
            remedy = "Copy the others' with `humangap image export` and `import`."
            return f"A host has no image yet. {remedy}"
        return str(refusal)
    return None


def _novnc() -> str | None:
    if (home.NOVNC / "core" / "rfb.js").is_file():
        return None
    if home.IS_CHECKOUT:
        return f"noVNC is not installed. Run scripts/setup, or `npm ci`, in {home.ASSETS}."
    return "This humangap was built without noVNC. Install npm, then install humangap anew."


def for_backend(name: str) -> Check:
    if not linux.IS_HERE:
        return LINUX
    return Check(name, BACKENDS[name].problem, "" if shutil.which("bwrap") else "bubblewrap")


def for_host() -> list[Check]:
    if not linux.IS_HERE:
        return [LINUX]
    desktops = [
        _program("setpriv", "util-linux"),
        for_backend(settings.BACKEND),
        Check("desktop image", _image),
        Check("free space", hosts.disk_shortage),
    ]
    return [_SHARED if settings.MANY_HOSTS else _REDIS_SERVER, *desktops]


def for_commands() -> list[Check]:
    return [_SHARED] if settings.MANY_HOSTS else for_host()


def for_server() -> list[Check]:
    """With many hosts, the server runs no desktops."""
    claim = [Check("shared services", cluster_checks.claim_services)]
    if settings.MANY_HOSTS:
        return [NOVNC, _program("setpriv", "util-linux"), *claim]
    return [NOVNC, *for_host(), *(claim if home.setting(services.STORAGE) else [])]


_REDIS_SERVER = _program("redis-server", "redis-server")
_SHARED = Check("shared services", cluster_checks.same_as_the_server)
DATABASE = Check("database", cluster_checks.database)
LINUX = Check("Linux", linux.problem)
NOVNC = Check("noVNC", _novnc)
BUILDER = _program("mmdebstrap", "mmdebstrap debian-archive-keyring")


def apt_line(failed: list[Check]) -> str:
    """The command that installs the packages that the failed checks need, if they need any."""
    packages = " ".join(check.packages for check in failed if check.packages)
    return packages and f"sudo apt-get install --no-install-recommends {packages}"


def require(checks: list[Check]) -> None:
    if problems := [problem for check in checks if (problem := check.problem())]:
        raise Refusal("\n".join(problems))
