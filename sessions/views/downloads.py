"""Serves an attempt's stored files."""

import re
from collections.abc import AsyncIterator
from pathlib import PurePosixPath

from asgiref.sync import sync_to_async
from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from sessions import blobs
from sessions.models import Attempt

CHUNK_BYTES = 2**19


def recording(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return _serve(request, attempt.recording.name, "video/mp4")


def event_log(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return _download(request, attempt.event_log.name, f"{attempt.id}.jsonl")


def evidence(request: HttpRequest, attempt: Attempt, key: str) -> HttpResponseBase:
    item = attempt.stored_evidence().items.get(key)
    if not item or not item.file:
        raise Http404
    name = re.sub(r"[^\w. -]", "_", PurePosixPath(item.label).name)
    return _download(request, blobs.name(item.file, attempt.folder_of(item.file)), name)


def picture(request: HttpRequest, attempt: Attempt, number: int, checksum: str) -> HttpResponseBase:
    return _serve(request, _shown(attempt, number, "picture", checksum), "image/png")


def tree(request: HttpRequest, attempt: Attempt, number: int, checksum: str) -> HttpResponseBase:
    return _download(request, _shown(attempt, number, "xml", checksum), "tree.xml")


def _shown(attempt: Attempt, number: int, kind: str, checksum: str) -> str | None:
    """The stored name of a file that the turn showed its model. Evidence shares its folder."""
    prompt = get_object_or_404(attempt.turns, number=number).prompt
    is_shown = any(message.get(kind) == checksum for message in prompt)
    return blobs.name(checksum, attempt.folder_of(checksum)) if is_shown else None


def _download(request: HttpRequest, stored: str | None, name: str) -> HttpResponseBase:
    """What came out of a desktop is never shown as a page of ours."""
    response = _serve(request, stored, "application/octet-stream")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


def _serve(request: HttpRequest, stored: str | None, content_type: str) -> HttpResponseBase:
    """Supports range requests, without which a browser cannot seek in a video."""
    if not stored or not default_storage.exists(stored):
        raise Http404
    size = default_storage.size(stored)
    start, end, status, headers = 0, size, 200, {"Accept-Ranges": "bytes"}
    asked = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""))
    if asked and any(asked.groups()):
        first, last = asked.groups()
        start = int(first) if first else max(0, size - int(last))
        end = min(size, int(last) + 1) if first and last else size
        if start >= end:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        status, headers["Content-Range"] = 206, f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingHttpResponse(_chunks(stored, start, end), content_type, status, headers=headers)


async def _chunks(stored: str, start: int, end: int) -> AsyncIterator[bytes]:
    with await sync_to_async(default_storage.open)(stored) as file:
        file.seek(start)
        for position in range(start, end, CHUNK_BYTES):
            yield await sync_to_async(file.read)(min(CHUNK_BYTES, end - position))
