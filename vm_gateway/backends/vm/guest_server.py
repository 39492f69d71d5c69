"""Translates requests for our helper into HTTP calls to OSWorld's server in a user's own VM."""

import asyncio
import contextlib
import json
from typing import Any

import httpx

from vm_gateway import wire
from vm_gateway.wire import Frame

ANSWER_SECONDS = 25


class _Refused(Exception):
    def __init__(self, cause: str, *, missing: bool = False) -> None:
        self.reply = {"refused": cause, "missing": missing}


class GuestServer:
    def __init__(self, socket: str, system: str, slowness: float) -> None:
        transport = httpx.AsyncHTTPTransport(uds=socket)
        self._http = httpx.AsyncClient(transport=transport, base_url="http://guest", timeout=None)  # noqa: S113
        self._system, self._seconds = system, ANSWER_SECONDS * slowness

    async def is_up(self) -> bool:
        with contextlib.suppress(_Refused, TimeoutError):
            return bool(await self._send("/screen_size", ANSWER_SECONDS / 5))
        return False

    async def answer(self, content: bytes, op: str, **arguments: Any) -> Frame:
        """The actor can end the server, so its silence is a refusal and not a fault."""
        try:
            reply: Frame = await getattr(self, f"_{op}")(content, **arguments)
        except _Refused as refusal:
            return refusal.reply, b""
        except TimeoutError:
            return {"refused": "the desktop's server took too long"}, b""
        return reply

    async def _run(self, _: bytes, argv: list[str], seconds: float, limit: int) -> Frame:
        try:
            answer = await self._send("/execute", seconds, json=self._command(argv))
        except TimeoutError:
            return {"code": None}, b""
        with contextlib.suppress(ValueError, RecursionError):
            match json.loads(answer):
                case {"returncode": int(code), "output": str(output), "error": str(error)}:
                    stdout, stderr = (it.encode(errors="replace")[:limit] for it in (output, error))
                    return {"code": code, "split": len(stdout)}, stdout + stderr
        raise _Refused("the desktop's server sent a malformed reply")

    async def _launch(self, _: bytes, argv: list[str]) -> Frame:
        await self._send("/setup/launch", self._seconds, json=self._command(argv))
        return {}, b""

    async def _read(self, _: bytes, path: str, limit: int) -> Frame:
        return {}, await self._send("/file", self._seconds, data={"file_path": path})

    async def _write(self, content: bytes, path: str) -> Frame:
        file = {"file_data": ("file", content)}
        await self._send("/setup/upload", self._seconds, data={"file_path": path}, files=file)
        return {}, b""

    async def _route(self, _: bytes, path: str, seconds: float, **request: Any) -> Frame:
        return {}, await self._send(path, seconds, **request)

    async def _await_idle(self, _: bytes, idle: float, seconds: float) -> Frame:
        """The server cannot tell when programs are busy, so the gateway judges by the screen."""
        await asyncio.sleep(min(idle, seconds))
        return {}, b""

    async def _await_input(self, _: bytes, **_arguments: Any) -> Frame:
        """The server cannot tell when input has been handled."""
        return {}, b""

    def _command(self, argv: list[str]) -> dict[str, Any]:
        match argv:
            case ["sh", "-c", line]:
                return {"command": line, "shell": True}
            case ["python3" | "/usr/bin/python3", *rest] if self._system == "windows":
                argv = ["python", *rest]
        return {"command": argv, "shell": False}

    async def _send(self, path: str, seconds: float, method: str = "POST", **body: Any) -> bytes:
        content = bytearray()
        try:
            async with asyncio.timeout(seconds), self._http.stream(method, path, **body) as answer:
                async for chunk in answer.aiter_raw():
                    content += chunk
                    if len(content) > wire.MAX_FILE_BYTES:
                        raise _Refused(f"it is larger than {wire.MAX_FILE_BYTES >> 20} MB")
        except httpx.HTTPError as error:
            raise _Refused("the desktop's server does not answer") from error
        if answer.status_code != httpx.codes.OK:
            text = content[:300].decode(errors="replace").strip()
            is_missing = answer.status_code == httpx.codes.NOT_FOUND or "No such file" in text
            raise _Refused(f"its server answers {answer.status_code}: {text}", missing=is_missing)
        return bytes(content)
