"""Reads zip files from others, whose stated sizes may be lies."""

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
    """This and the others raise one of DAMAGED."""
    if content.count(b"PK\1\2") > MAX_MEMBERS:  # with which each entry of its directory begins
        raise TooLarge(f"it holds over {MAX_MEMBERS:,} files")
    return zipfile.ZipFile(io.BytesIO(content))


def member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Of the other methods, Python unpacks everything, however little is read."""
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


def packed(files: dict[str, bytes]) -> bytes:
    """Uncompressed and without dates, so that equal files give equal bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, each in files.items():
            archive.writestr(zipfile.ZipInfo(name), each)
    return content.getvalue()
