"""Streams between workers, the gateway, desktops and browsers: framing them, and relaying them.

A frame is two lengths, a JSON object (the message), and raw bytes (the content).
"""

import asyncio
import json
import struct
from collections.abc import Awaitable, Callable
from typing import IO, Any, TypeVar

Message = dict[str, Any]
Frame = tuple[Message, bytes]
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
AskHelper = Callable[[Message], Awaitable[Message]]
Result = TypeVar("Result")

MAX_MESSAGE_BYTES = 2**22
MAX_CONTENT_BYTES = 2**28
MAX_FILE_BYTES = 2**27
LENGTHS = struct.Struct(">II")


def pack(message: Message, content: bytes = b"") -> bytes:
    encoded = json.dumps(message).encode()
    return LENGTHS.pack(len(encoded), len(content)) + encoded + content


async def receive(reader: asyncio.StreamReader) -> Frame:
    """Raises EOFError if the stream ends, and ValueError if it holds no frame."""
    message, content = _lengths(await reader.readexactly(LENGTHS.size))
    return _decode(await reader.readexactly(message)), await reader.readexactly(content)


def read(file: IO[bytes]) -> Frame:
    """Like `receive`, for a blocking stream."""

    def exactly(count: int) -> bytes:
        if len(data := file.read(count)) < count:
            raise EOFError("the connection closed")
        return data

    message, content = _lengths(exactly(LENGTHS.size))
    return _decode(exactly(message)), exactly(content)


async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(2**18):
        writer.write(data)
        await writer.drain()


async def first_of(*jobs: Awaitable[Result]) -> Result:
    """Run the jobs until one returns or raises, and cancel the others. In a tie the first wins."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()


def _lengths(header: bytes) -> tuple[int, int]:
    message, content = LENGTHS.unpack(header)
    if message > MAX_MESSAGE_BYTES or content > MAX_CONTENT_BYTES:
        raise ValueError("the frame is too large")
    return message, content


def _decode(data: bytes) -> Message:
    try:
        message = json.loads(data)
    except RecursionError:
        message = None
    if not isinstance(message, dict):
        raise ValueError("the frame holds no JSON object")
    return message
