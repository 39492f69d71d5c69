"""Uploads, downloads, and the files that commands write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from humangap.common.errors import Refusal
from scoring.io import textfiles


def uploaded_text(file: "UploadedFile[bytes]") -> str:
    if len(content := file.read()) > textfiles.MAX_TEXT_BYTES:
        raise Refusal(f"{file.name} is larger than the limit of 1 MB. Make it smaller.")
    return textfiles.decode(content, file.name)


def download(content: str | bytes, name: str) -> HttpResponse:
    if isinstance(content, str):  # with a byte order mark, Excel reads a table as UTF-8
        content = content.encode("utf-8-sig" if name.endswith(".csv") else "utf-8")
    disposition = content_disposition_header(True, name) or "attachment"
    headers = {"Content-Disposition": disposition}
    return HttpResponse(content, "application/octet-stream", headers=headers)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write `path` into a refusal."""
    try:
        yield
    except OSError as error:
        remedy = "Mend that, or choose another place."
        raise Refusal(f"{path} cannot be written: {error.strerror}. {remedy}") from error
