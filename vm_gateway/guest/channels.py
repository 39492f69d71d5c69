"""Multiplexes streams over the one virtio port between a VM and its host. Both ends run this.

Each stream has its own flow-control window, so a slow viewer holds up nobody else.
"""

import asyncio
import contextlib
import itertools
import socket
import struct
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Connect = Callable[[], Awaitable[Stream]]

HEADER = struct.Struct(">BQI")
OPEN, DATA, DELIVERED, CLOSE = range(4)
CHUNK_BYTES = 2**16
WINDOW_BYTES = 2**19
MAX_CHANNELS = 256


@dataclass
class _Channel:
    inbox: bytearray = field(default_factory=bytearray)
    unconfirmed: int = 0
    is_closed: bool = False
    has_data: asyncio.Event = field(default_factory=asyncio.Event)
    has_room: asyncio.Event = field(default_factory=asyncio.Event)


async def stream_pair() -> tuple[Stream, Stream]:
    one, other = socket.socketpair()
    return (
        await asyncio.open_unix_connection(sock=one, limit=2**22),
        await asyncio.open_unix_connection(sock=other),
    )


class Link:
    """`services` are what the other end may open. The ends use distinct channel numbers."""

    def __init__(self, port: Stream, services: dict[str, Connect], first_number: int) -> None:
        self._reader, self._writer = port
        self._services = services
        self._numbers = itertools.count(first_number)
        self._channels: dict[int, _Channel] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self, service: str) -> Stream:
        """A stream to a service of the other end. It ends at once if there is no such service."""
        ours, theirs = await stream_pair()
        self.join(service, theirs)
        return ours

    def join(self, service: str, stream: Stream) -> None:
        async def connected() -> Stream:
            return stream

        if self._writer.is_closing() or len(self._tasks) >= MAX_CHANNELS:
            stream[1].close()
            return
        number = next(self._numbers)
        self._send(OPEN, number, service.encode())
        self._start(number, connected)

    async def run(self) -> None:
        """Return when the port closes, or the other end breaks the rules."""
        try:
            with contextlib.suppress(EOFError, OSError, ValueError):
                while True:
                    kind, number, length = HEADER.unpack(
                        await self._reader.readexactly(HEADER.size)
                    )
                    unread = self._writer.transport.get_write_buffer_size()
                    if length > CHUNK_BYTES or unread > 2 * MAX_CHANNELS * WINDOW_BYTES:
                        return
                    self._receive(kind, number, await self._reader.readexactly(length))
        finally:
            self._writer.close()
            for task in self._tasks:
                task.cancel()

    def _receive(self, kind: int, number: int, data: bytes) -> None:
        channel = self._channels.get(number)
        if kind == OPEN:
            connect = self._services.get(data.decode())
            if connect and not channel and len(self._tasks) < MAX_CHANNELS // 2:
                self._start(number, connect)
            else:
                self._send(CLOSE, number)
        elif channel and kind == DELIVERED:
            channel.unconfirmed -= int.from_bytes(data[:4])
            channel.has_room.set()
        elif channel:
            channel.inbox += data
            channel.is_closed |= kind == CLOSE
            channel.has_data.set()
            if len(channel.inbox) > WINDOW_BYTES + CHUNK_BYTES:
                raise ValueError("more was sent than the window allows")

    def _send(self, kind: int, number: int, data: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(HEADER.pack(kind, number, len(data)) + data)

    def _start(self, number: int, connect: Connect) -> None:
        self._channels[number] = _Channel()
        task = asyncio.create_task(self._run_channel(number, connect))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run_channel(self, number: int, connect: Connect) -> None:
        with contextlib.ExitStack() as ending, contextlib.suppress(OSError):
            ending.callback(self._send, CLOSE, number)
            ending.callback(self._channels.pop, number)
            reader, writer = await connect()
            ending.callback(writer.close)
            both = [
                asyncio.create_task(self._send_stream(number, reader)),
                asyncio.create_task(self._receive_stream(number, writer)),
            ]
            for direction in both:
                ending.callback(direction.cancel)
            await next(asyncio.as_completed(both))

    async def _send_stream(self, number: int, reader: asyncio.StreamReader) -> None:
        channel = self._channels[number]
        with contextlib.suppress(OSError):
            while data := await reader.read(CHUNK_BYTES):
                channel.unconfirmed += len(data)
                self._send(DATA, number, data)
                while channel.unconfirmed > WINDOW_BYTES:
                    channel.has_room.clear()
                    await channel.has_room.wait()

    async def _receive_stream(self, number: int, writer: asyncio.StreamWriter) -> None:
        channel, unreported = self._channels[number], 0
        with contextlib.suppress(OSError):
            while channel.inbox or not channel.is_closed:
                await channel.has_data.wait()
                channel.has_data.clear()
                data, channel.inbox = channel.inbox, bytearray()
                writer.write(data)
                await writer.drain()
                if (unreported := unreported + len(data)) >= WINDOW_BYTES // 4:
                    self._send(DELIVERED, number, unreported.to_bytes(4))
                    unreported = 0
