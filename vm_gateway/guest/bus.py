"""A minimal D-Bus client that pipelines thousands of calls. With Gio, each costs 0.25 ms."""

import os
import select
import socket
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

# The interface, the method, and arguments with their signature.
Method = tuple[str, str, str, tuple[Any, ...]]

CALL, RETURN, ERROR = 1, 2, 3
PATH, INTERFACE, MEMBER, REPLY_SERIAL, DESTINATION, SIGNATURE = 1, 2, 3, 5, 6, 8
NUMBERS = {"y": "B", "b": "I", "n": "h", "q": "H", "i": "i", "u": "I", "x": "q", "t": "Q", "d": "d"}
HEADER = struct.Struct("<cBBBIII")
BUS = "org.freedesktop.DBus"


class Bus:
    def __init__(self, address: str, seconds: float) -> None:
        keys = dict(each.split("=", 1) for each in address.removeprefix("unix:").split(","))
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(seconds)
        self._socket.connect(unquote(keys.get("path") or f"\0{keys['abstract']}"))
        self._socket.sendall(f"\0AUTH EXTERNAL {str(os.getuid()).encode().hex()}\r\n".encode())
        self._socket.recv(256)
        self._socket.sendall(b"BEGIN\r\n")
        self._seconds, self._serial, self._unread, self._destination = seconds, 0, b"", ""

    def hello(self) -> "Bus":
        """A bus requires this call first. A direct connection to an app does not."""
        self.to(BUS).ask([("/org/freedesktop/DBus", (BUS, "Hello", "", ()))])
        return self

    def to(self, name: str) -> "Bus":
        """From now on, ask this program on the bus."""
        self._destination = name
        return self

    def ask(self, questions: Sequence[tuple[str, Method]]) -> list[Any]:
        """Each answer's first value, or None for an error. Raises TimeoutError on silence."""
        first, self._serial = self._serial + 1, self._serial + len(questions)
        calls = (
            _call(serial, *each, self._destination) for serial, each in enumerate(questions, first)
        )
        unsent = memoryview(b"".join(calls))
        answers: dict[int, Any] = {}
        while len(answers) < len(questions):
            line = [self._socket]
            can_read, can_write, _ = select.select(line, line if unsent else [], [], self._seconds)
            if can_write:
                unsent = unsent[self._socket.send(unsent) :]
            if can_read:
                self._read(answers, first)
            elif not can_write:
                raise TimeoutError
        return [answers[serial] for serial in range(first, self._serial + 1)]

    def _read(self, answers: dict[int, Any], first: int) -> None:
        if not (data := self._socket.recv(2**20)):
            raise ConnectionResetError
        data, start = self._unread + data, 0
        while len(data) - start >= HEADER.size:
            _, kind, _, _, length, _, fields = HEADER.unpack_from(data, start)
            body = HEADER.size + fields + -fields % 8
            if len(data) < start + body + length:
                break
            message, start = data[start : start + body + length], start + body + length
            header = dict(_value(message, 12, "a(yv)")[0])
            if kind in (RETURN, ERROR) and header[REPLY_SERIAL] >= first:
                shapes = _split_signature(header.get(SIGNATURE, "")) if kind == RETURN else ()
                answers[header[REPLY_SERIAL]] = (
                    _value(message, body, shapes[0])[0] if shapes else None
                )
        self._unread = data[start:]


def _call(serial: int, path: str, method: Method, destination: str) -> bytes:
    fields, body = _without_path(method, destination)
    fields += _field(PATH, "o", path)
    return HEADER.pack(b"l", CALL, 0, 1, len(body), serial, len(fields)) + _padded(fields, 8) + body


@cache
def _without_path(method: Method, destination: str) -> tuple[bytes, bytes]:
    interface, member, signature, arguments = method
    fields = [_field(INTERFACE, "s", interface), _field(MEMBER, "s", member)]
    fields += [_field(DESTINATION, "s", destination)] if destination else []
    fields += [bytes([SIGNATURE, 1, ord("g"), 0, len(signature)]) + signature.encode() + b"\0"]
    body = b""
    for shape, argument in zip(signature, arguments, strict=True):
        body = _padded(body, 4) + (
            _text(argument) if shape == "s" else struct.pack(f"<{NUMBERS[shape]}", argument)
        )
    return b"".join(_padded(each, 8) for each in fields), body


def _field(code: int, shape: str, text: str) -> bytes:
    return bytes([code, 1, ord(shape), 0]) + _text(text)


def _text(text: str) -> bytes:
    return len(encoded := text.encode()).to_bytes(4, "little") + encoded + b"\0"


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


@cache
def _split_signature(signature: str) -> tuple[str, ...]:
    """The complete types in a signature."""
    found, depth, start = [], 0, 0
    for place, letter in enumerate(signature):
        depth += (letter in "({") - (letter in ")}")
        if not depth and letter != "a":
            found.append(signature[start : place + 1])
            start = place + 1
    return tuple(found)


def _value(data: bytes, at: int, shape: str) -> tuple[Any, int]:
    """The value, and the position after it."""
    if shape in NUMBERS:
        size = struct.calcsize(code := f"<{NUMBERS[shape]}")
        return struct.unpack_from(code, data, at := at + -at % size)[0], at + size
    if shape in "sog":
        length, at = _value(data, at, "y" if shape == "g" else "u")
        return data[at : at + length].decode(errors="replace"), at + length + 1
    if shape == "v":
        inner, at = _value(data, at, "g")
        return _value(data, at, inner)
    values = []
    if shape[0] == "a":
        length, at = _value(data, at, "u")
        at += -at % 8 if shape[1] in "({xtd" else 0
        end = at + length
        while at < end:
            value, at = _value(data, at, shape[1:])
            values.append(value)
    else:
        at += -at % 8
        for part in _split_signature(shape[1:-1]):
            value, at = _value(data, at, part)
            values.append(value)
    return values, at
