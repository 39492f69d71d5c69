"""Walks the stored files, in a folder or on S3."""

from collections.abc import Iterator

from django.core.files.storage import default_storage

from humangap.runtime import cluster_checks

ATTEMPTS = "attempts"


def under(folder: str = "", *, but: str = "") -> Iterator[str]:
    """Without the server's mark, and what a file system keeps for itself."""
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    prefix, others = folder and f"{folder}/", (but, cluster_checks.MARK, "lost+found")
    for name in sorted([*folders, *names]):
        if not name.startswith(".") and (path := prefix + name) not in others:
            yield from under(path) if name in folders else [path]
