"""Files stored under their checksum: tasks' assets and evidence."""

import hashlib

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage


def name(checksum: str) -> str:
    return f"blobs/{checksum[:2]}/{checksum}"


def put(content: bytes) -> None:
    path = name(hashlib.sha256(content).hexdigest())
    # A shorter one was cut off by a crash.
    if not default_storage.exists(path) or default_storage.size(path) != len(content):
        default_storage.save(path, ContentFile(content))


def get(checksum: str) -> bytes:
    with default_storage.open(name(checksum)) as file:
        content: bytes = file.read()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise OSError(f"The stored file {name(checksum)} is damaged.")
    return content
