"""An installation's folders, secret key and capacity, as environment variables set them."""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
import stat
import tempfile
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from humangap.common import linux
from humangap.common.errors import Refusal
from vm_gateway.backends import BACKENDS
from vm_gateway.paths import GatewayPaths

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the templates and the docs inside the package; a checkout has them at its top.
IS_CHECKOUT = not (_PACKAGE / "templates").is_dir()
ASSETS = _PACKAGE.parent.parent if IS_CHECKOUT else _PACKAGE
NOVNC = ASSETS / ("node_modules/@novnc/novnc" if IS_CHECKOUT else "novnc")

SECRET_FILE = "secret.key"  # noqa: S105
OWN_MEMORY_BYTES = OWN_DISK_BYTES = 2**30
SECRET = "HUMANGAP_SECRET"  # noqa: S105
MIN_SECRET_LENGTH = 32


def setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def data_folder() -> Path:
    folder = Path(os.environ.get("HUMANGAP_HOME") or user_data_path("humangap"))
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Refusal(
            f"The data folder {folder} cannot be written: {error.strerror}. "
            "Set HUMANGAP_HOME to a folder of yours."
        ) from error
    return folder


def fingerprint() -> str:
    return hashlib.sha256(os.fsencode(data_folder())).hexdigest()[:12]


def socket_folder() -> Path:
    """Not inside the data folder, because a socket's path may have only 107 bytes."""
    if not linux.IS_HERE:  # nothing ever listens there
        return data_folder() / "sockets"
    return Path("/tmp", f"humangap-{os.getuid()}-{fingerprint()}")  # noqa: S108


def make_socket_folder() -> None:
    folder = socket_folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    details = folder.lstat()
    if (details.st_uid, details.st_mode) != (os.getuid(), stat.S_IFDIR | 0o700):
        raise Refusal(f"{folder} is not a private folder of yours. Have it deleted.")


def gateway_paths() -> GatewayPaths:
    return GatewayPaths(socket_folder(), data_folder() / "running")


def redis_socket() -> Path:
    return socket_folder() / "redis"


def secret_key() -> str:
    if given := setting(SECRET):
        if len(given) < MIN_SECRET_LENGTH:
            raise Refusal(f"{SECRET} is too short. Make one with: openssl rand -hex 32")
        return given
    path = data_folder() / SECRET_FILE
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as new:
            print(secrets.token_urlsafe(50), file=new, flush=True)
            with contextlib.suppress(FileExistsError):  # another process was first
                path.hardlink_to(new.name)
    if len(key := path.read_text().strip()) < MIN_SECRET_LENGTH:
        raise Refusal(f"{path} is too short to be a secret. Delete it, and a new one is made.")
    return key


def backend() -> str:
    name = setting("HUMANGAP_BACKEND") or ("libvirt" if setting("HUMANGAP_IMAGE") else "sandbox")
    if name not in BACKENDS:
        raise Refusal(f"HUMANGAP_BACKEND is {name!r}. Set it to {' or '.join(BACKENDS)}.")
    return name


def capacity() -> dict[str, int]:
    """For each back end, how many desktops can run at once if all use that back end."""
    if not linux.IS_HERE:
        return dict.fromkeys(BACKENDS, 0)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") - OWN_MEMORY_BYTES
    disk = shutil.disk_usage(data_folder()).free - OWN_DISK_BYTES
    by_cores, found = 2 * len(os.sched_getaffinity(0)), {}
    for name, each in BACKENDS.items():
        by_memory = memory // each.usual_memory_bytes - spares()
        by_disk = max(1, disk // each.max_disk_bytes - spares()) if each.max_disk_bytes else 999
        default = min(999, by_disk, max(2, min(by_cores, by_memory)))
        found[name] = _number("HUMANGAP_DESKTOPS", 1, default)
    return found


def spares() -> int:
    return _number("HUMANGAP_SPARES", 0, 1)


def _number(variable: str, lowest: int, default: int) -> int:
    text = setting(variable) or str(default)
    if not (text.isdecimal() and len(text) <= 3 and int(text) >= lowest):
        raise Refusal(f"{variable} is {text!r}. Set it to a whole number from {lowest} to 999.")
    return int(text)


def public_url() -> SplitResult | None:
    if not (text := setting("HUMANGAP_URL")):
        return None
    if not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?/?", text):
        raise Refusal(f"HUMANGAP_URL is {text!r}. Write it like https://lab.example.org.")
    return urlsplit(text.rstrip("/"))
