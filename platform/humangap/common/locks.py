"""A desktop host's file locks, which the kernel releases when their holder dies."""

from typing import IO

from humangap.common import linux

if linux.IS_HERE:
    import fcntl


def lock(file: IO[str], *, shared: bool = False) -> None:
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
