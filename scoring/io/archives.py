"""Reads untrusted zip files, whose declared sizes may be false, and writes zip files."""

import io
import zipfile
import zlib
from typing import IO

MAX_MEMBERS = 10_000
DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError),
    *(KeyError, OverflowError, RuntimeError, ValueError),
)


class TooLarge(ValueError):
    pass


def opened(content: bytes) -> zipfile.ZipFile:
    """Like every reader in this module, it raises one of DAMAGED for a bad file."""
    if content.count(b"PK\1\2") > MAX_MEMBERS:  # the signature of a directory entry
        raise TooLarge(f"it holds over {MAX_MEMBERS:,} files")
    return zipfile.ZipFile(io.BytesIO(content))


def member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Refuses other compression methods, for which Python unpacks everything at the first read."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is compressed with another method than Deflate")
    return archive.open(entry)


def unpacked(content: bytes, limit: int, *names: str) -> dict[str, bytes]:
    """The named files, or else all, if together they stay within the limit."""
    with opened(content) as archive:
        entries = [*map(archive.getinfo, names)] or archive.infolist()
        if sum(entry.file_size for entry in entries) > limit:
            raise TooLarge(f"it unpacks to over {limit >> 20} MB")
        return {it.filename: member(archive, it).read(it.file_size + 1) for it in entries}


def packed(files: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    """A zip file without timestamps, so that equal files give equal bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, each in files.items():
            archive.writestr(zipfile.ZipInfo(name), each, method)
    return content.getvalue()
