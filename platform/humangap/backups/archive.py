"""The backup's file format: a tar of the manifest, tables, stored files and checksum, in order."""

import hashlib
import io
import tarfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field, ValidationError

from humangap.common.errors import Refusal
from humangap.config import home

VERSION = 1
MANIFEST, TABLES, FILES, CHECKSUM = "humangap-backup.json", "tables/", "files/", "sha256"
CHUNK_BYTES = MAX_MANIFEST_BYTES = 2**20
TOO_NEW = "This backup is from a newer humangap. Upgrade this one."

Member = tuple[str, IO[bytes]]
Progress = Callable[[str, float], None]


class Versioned(BaseModel):
    version: int = VERSION


class Manifest(Versioned):
    release: str
    made: datetime
    migrations: tuple[tuple[str, str], ...]
    secret: str | None = Field(min_length=home.MIN_SECRET_LENGTH)
    secret_check: str


class Damaged(Refusal):
    def __init__(self, why: object) -> None:
        super().__init__(f"This backup is damaged or cut short ({why}). Use another copy of it.")


class Writer:
    def __init__(self, tar: tarfile.TarFile, manifest: Manifest) -> None:
        self._tar, self._made = tar, int(manifest.made.timestamp())
        self._checksum = hashlib.sha256()
        self.add(MANIFEST, io.BytesIO(manifest.model_dump_json(indent=1).encode()))

    def add(self, name: str, content: IO[bytes]) -> None:
        if not _is_safe_name(name):
            raise Refusal(f"A backup cannot hold the name {name!r}. Move that file away.")
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = content.seek(0, io.SEEK_END), 0o600, self._made
        self._checksum.update(_checksum_line(name, content))
        self._tar.addfile(member, content)
        _forget_members(self._tar)

    def finish(self) -> None:
        self.add(CHECKSUM, io.BytesIO(self._checksum.hexdigest().encode()))


def verified_manifest(path: Path, progress: Progress) -> Manifest:
    """Verifies the whole file, so that a restore never starts on a damaged backup."""
    found = members(path, lambda done: progress("Checking", done))
    text = next(found)[1].read(MAX_MANIFEST_BYTES)
    try:
        if Versioned.model_validate_json(text).version > VERSION:
            raise Refusal(TOO_NEW)
        manifest = Manifest.model_validate_json(text)
    except ValidationError:
        raise Damaged("its manifest cannot be read") from None  # the error would quote the secret
    for _ in found:
        pass
    return manifest


def members(path: Path, progress: Callable[[float], None]) -> Iterator[Member]:
    """Each member is readable until the next is requested. The checksum is verified at the end."""
    checksum = hashlib.sha256()
    with _BoundedReader(io.FileIO(path)) as file, _open(file, path) as tar:
        size = path.stat().st_size
        try:
            while member := tar.next():
                _forget_members(tar)
                content = _content(tar, member)
                if member.name == CHECKSUM:
                    if content.read(100) != checksum.hexdigest().encode():
                        raise Damaged("its checksum is wrong")
                    return
                checksum.update(_checksum_line(member.name, content))
                yield member.name, content
                progress(file.tell() / size)
        except tarfile.TarError as error:
            raise Damaged(error) from error
    raise Damaged("its end is missing")


class _BoundedReader(io.BufferedReader):
    """Limits each read, since tarfile would read a header of whatever length the file claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2 * CHUNK_BYTES:
            raise tarfile.ReadError("a header is too long")
        return super().read(size)


def _open(file: IO[bytes], path: Path) -> tarfile.TarFile:
    other = Refusal(f"{path} is not a file from `humangap backup`. If it is compressed, unpack it.")
    try:
        tar = tarfile.TarFile(fileobj=file)
    except tarfile.TarError:
        raise other from None
    first = tar.firstmember  # type: ignore[attr-defined]
    if not first or first.name != MANIFEST:
        raise other
    return tar


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    is_file = member.type == tarfile.REGTYPE and member.size >= 0 and not member.issparse()
    if not (is_file and _is_safe_name(member.name) and (content := tar.extractfile(member))):
        raise Damaged(f"{member.name[:200]!r} is not a plain file inside it")
    return content


def _is_safe_name(name: str) -> bool:
    return name.isprintable() and "\\" not in name and not {"", ".", ".."} & {*name.split("/")}


def _checksum_line(name: str, content: IO[bytes]) -> bytes:
    """The file's line in the output of `sha256sum`."""
    content.seek(0)
    checksum = hashlib.file_digest(content, "sha256")  # type: ignore[call-overload]
    content.seek(0)
    return f"{checksum.hexdigest()}  {name}\n".encode()


def _forget_members(tar: tarfile.TarFile) -> None:
    tar.members.clear()  # type: ignore[attr-defined]  # or memory would grow with each file
