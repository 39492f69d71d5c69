"""Desktops need Linux. Reports, imports and the client also work on macOS and Windows."""

import platform

from humangap.common.errors import Refusal

IS_HERE = platform.system() == "Linux"
REMEDY = (
    "Run it on a Linux server, in a Linux VM or, on Windows, in WSL2. To open a server's pages "
    "here: ssh -L 8000:127.0.0.1:8000 SERVER. See docs/install.md."
)


def problem(what: str = "Running desktops") -> str | None:
    return None if IS_HERE else f"{what} needs Linux. {REMEDY}"


def require(what: str) -> None:
    if found := problem(what):
        raise Refusal(found)
