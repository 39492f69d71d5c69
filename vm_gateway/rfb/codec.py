"""The messages that an RFB client sends (RFC 6143): writing ours, and parsing a browser's."""

import asyncio
import struct
from dataclasses import dataclass

VERSION = b"RFB 003.008\n"
NO_SECURITY = b"\x01"
SHARED = b"\x01"
MAX_CLIPBOARD_BYTES = 2**18
MAX_ENCODINGS = 256

RAW = 0
DESKTOP_SIZE = -223
# With these, input would come in forms that the log cannot express.
QEMU_KEYS = -258
EXTENDED_BUTTONS = -316
EXTENDED_CLIPBOARD = 0xC0A1E5CE - 2**32
POWER_CONTROL = -309
STRIPPED_ENCODINGS = {QEMU_KEYS, EXTENDED_BUTTONS, EXTENDED_CLIPBOARD, POWER_CONTROL}
# Compression above noVNC's level of 2 would keep the single-threaded X server from taking input.
STRIPPED_ENCODINGS |= {-256 + level for level in range(3, 10)}


class ProtocolError(Exception):
    pass


@dataclass(frozen=True)
class KeyInput:
    keysym: int
    down: bool

    def encode(self) -> bytes:
        return struct.pack(">B?xxI", 4, self.down, self.keysym)


@dataclass(frozen=True)
class PointerInput:
    x: int
    y: int
    buttons: int

    def encode(self) -> bytes:
        return struct.pack(">BBHH", 5, self.buttons, self.x, self.y)


@dataclass(frozen=True)
class ClipboardInput:
    text: str

    def is_part_of(self, whole: str) -> bool:
        """White space is ignored, since a browser changes it when it copies text."""
        return " ".join(self.text.split()) in " ".join(whole.split())

    def encode(self) -> bytes:
        return struct.pack(">BxxxI", 6, len(self.text)) + self.text.encode("latin-1")


Input = KeyInput | PointerInput | ClipboardInput


def is_press(message: Input, pointer: PointerInput) -> bool:
    """Whether a key or a button goes down, or the wheel turns."""
    if isinstance(message, PointerInput):
        return bool(message.buttons & ~pointer.buttons)
    return isinstance(message, KeyInput) and message.down


def set_encodings(encodings: list[int]) -> bytes:
    return struct.pack(f">BxH{len(encodings)}i", 2, len(encodings), *encodings)


def request_update(width: int, height: int, *, incremental: bool) -> bytes:
    return struct.pack(">B?HHHH", 3, incremental, 0, 0, width, height)


def is_full_update_request(message: bytes) -> bool:
    return message.startswith(b"\x03\x00")


async def relay_greeting(client: asyncio.StreamReader, server: asyncio.StreamWriter) -> None:
    for expected in (VERSION, NO_SECURITY):
        if await client.readexactly(len(expected)) != expected:
            raise ProtocolError("only RFB 3.8 without a password is spoken here")
        server.write(expected)
    await client.readexactly(1)
    server.write(SHARED)  # whatever was asked: an exclusive client would cut off the others


async def read_message(client: asyncio.StreamReader) -> Input | bytes:
    """The next message: parsed input, or else the bytes to forward (none if it is dropped)."""
    take = client.readexactly
    kind = await take(1)
    match kind[0]:
        case 0:  # pixel format
            return kind + await take(19)
        case 2:
            (count,) = struct.unpack(">xH", await take(3))
            if count > MAX_ENCODINGS:
                raise ProtocolError(f"more than {MAX_ENCODINGS} encodings")
            wanted = struct.unpack(f">{count}i", await take(4 * count))
            return set_encodings([each for each in wanted if each not in STRIPPED_ENCODINGS])
        case 3 | 150:  # update request, continuous updates
            return kind + await take(9)
        case 4:
            down, keysym = struct.unpack(">?xxI", await take(7))
            return KeyInput(keysym, down)
        case 5:
            buttons, x, y = struct.unpack(">BHH", await take(5))
            return PointerInput(x, y, buttons)
        case 6:
            (length,) = struct.unpack(">xxxI", await take(7))
            if length > MAX_CLIPBOARD_BYTES:
                raise ProtocolError(f"a clipboard of more than {MAX_CLIPBOARD_BYTES} bytes")
            return ClipboardInput((await take(length)).decode("latin-1"))
        case 248:  # fence
            header = await take(8)
            return kind + header + await take(header[-1])
        case 251:  # resize
            await take(16 * (await take(7))[5])
            return b""
        case unknown:
            raise ProtocolError(f"unknown message type {unknown}")
