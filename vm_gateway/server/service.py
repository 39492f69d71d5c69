"""The gateway: owns this host's desktops and answers workers' requests on a unix socket."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import shutil
import signal
import uuid
from typing import Any

from pydantic import ValidationError

from humangap.common import logs
from humangap.common.errors import Refusal
from vm_gateway import operations as op
from vm_gateway import wire
from vm_gateway.errors import DesktopFault
from vm_gateway.paths import GatewayPaths
from vm_gateway.rfb.codec import ProtocolError
from vm_gateway.server.desktop_session import DesktopSession
from vm_gateway.server.pool import DesktopType, Pool
from vm_gateway.timing import cpu_time, starvation
from vm_gateway.timing.clock import Clock, awake

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(self, paths: GatewayPaths, spares: int = 0) -> None:
        self._pool = Pool(paths.desktops, spares)
        self._paths = paths
        self._sessions: dict[str, DesktopSession] = {}

    async def serve(self) -> None:
        """Run until SIGTERM."""
        for folder in (self._paths.desktops, self._paths.browser_sockets):
            shutil.rmtree(folder, ignore_errors=True)  # left by a killed gateway
            folder.mkdir(parents=True)
        gc.freeze()  # a collection stops everyone's input, so it skips what imports made
        stopping = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
        server = await asyncio.start_unix_server(self._on_connect, self._paths.api, limit=2**22)
        async with asyncio.TaskGroup() as group:
            measuring = group.create_task(self._measure_cpu())
            await stopping.wait()
            measuring.cancel()
        server.close()
        await asyncio.gather(self._pool.close(), *(it.close() for it in self._sessions.values()))

    async def _measure_cpu(self) -> None:
        while True:
            await asyncio.sleep(starvation.SAMPLE_SECONDS)
            if sessions := list(self._sessions.values()):
                children, now = await asyncio.to_thread(cpu_time.host_processes), awake()
                for session in sessions:
                    await session.measure(children, now)

    async def _on_connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            message, content = await wire.receive(reader)
            request = op.decode(op.REQUESTS[message["op"]], message, content)
            with logs.about(message["attempt"]):
                writer.write(await self._answer_or_fault(message["attempt"], request))
            await writer.drain()

    async def _answer_or_fault(self, attempt: str, request: op.Request[Any]) -> bytes:
        try:
            return op.encode(request.answer_type, await self._answer(attempt, request))
        except (DesktopFault, Refusal) as error:
            return wire.pack({"fault": str(error)})
        except (OSError, EOFError, ProtocolError) as error:
            failure = f"The gateway failed at {type(request).__name__}"
            logger.exception("%s.", failure)
            cause = getattr(error, "strerror", None) or "the desktop did not answer"
            return wire.pack({"fault": f"{failure}: {cause}."})

    async def _answer(self, attempt: str, request: op.Request[Any]) -> object:
        match request:
            case op.GetStatus():
                return self._status()
            case op.StartSpares(backend, image, spec):
                await self._pool.refill(DesktopType(backend, image, spec))
            case op.Open(backend, image, spec):
                return await self._open(str(uuid.UUID(attempt)), DesktopType(backend, image, spec))
            case op.Close():
                await self._close(attempt)
            case _ if session := self._sessions.get(attempt):
                return await self._answer_for(session, request)
            case _:
                raise DesktopFault("The gateway no longer has this desktop.")
        return None

    async def _answer_for(self, session: DesktopSession, request: op.Request[Any]) -> object:
        match request:
            case op.GetDetails():
                return session.details
            case op.AllowSudo(allowed):
                await session.allow_sudo(allowed)
            case op.AskHelper(message, content):
                return _checked(*await session.ask_helper(message, content))
            case op.Begin():
                began = await session.begin(request)
                await self._pool.refill(session.kind)  # earlier, it would slow the set-up
                return began
            case op.Act(text, actions):
                return await session.act(text, actions)
            case op.Settle(seconds, idle):
                return await session.settle(idle, seconds)
            case op.AwaitLowCpu(seconds):
                return await session.settler.await_low_cpu(seconds)
            case op.GetScreenshot():
                return await session.screenshot()
            case op.GetThumbnail():
                return await session.previews.thumbnail()
            case op.AdjustClock(charged, paused):
                return _clock_of(session).adjust(charged, paused)
            case op.SetDisconnected(is_disconnected):
                _clock_of(session).set_paused("disconnected", is_disconnected)
            case op.GetCpuReport():
                return session.meter.cpu_report()
            case op.StopInput():
                return await session.finish()
            case _:
                raise NotImplementedError(request)
        return None

    def _status(self) -> op.Status:
        sessions = self._sessions.items()
        return op.Status(
            desktops={attempt: it.fault for attempt, it in sessions},
            clocks={attempt: it.clock.read() for attempt, it in sessions if it.clock},
            spares=[f"{it.backend} {it.spec.width}x{it.spec.height}" for it in self._pool.ready],
            pool_fault=self._pool.fault,
        )

    async def _open(self, attempt: str, kind: DesktopType) -> str:
        started = await self._pool.take(kind)
        session = DesktopSession(attempt, kind, started, self._paths)
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(session.close)
            await session.connect()
            on_failure.pop_all()
        self._sessions[attempt] = session
        return started.desktop.kind

    async def _close(self, attempt: str) -> None:
        if session := self._sessions.pop(attempt, None):
            await session.close()
            await asyncio.to_thread(_release_memory)


def _clock_of(session: DesktopSession) -> Clock:
    if not session.clock:
        raise DesktopFault("The attempt has not begun.")
    return session.clock


def _checked(reply: wire.Message, content: bytes) -> op.HelperReply:
    try:
        return op.HelperReply.model_validate(reply | {"content": content})
    except ValidationError as error:
        raise DesktopFault("The desktop's helper sent a malformed reply.") from error


def _release_memory() -> None:
    """A closed desktop's pixels sit in reference cycles, and then leave holes in glibc's heaps."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
