"""The gateway: owns this host's desktops and answers workers on a unix socket."""

import asyncio
import contextlib
import gc
import logging
import shutil
import signal
import uuid
from collections.abc import Awaitable, Callable

from humangap.common import logs
from humangap.common.errors import Refusal
from humangap.protocol.actions import ACTIONS
from vm_gateway import wire
from vm_gateway.backends.interface import Spec
from vm_gateway.errors import DesktopFault
from vm_gateway.paths import GatewayPaths
from vm_gateway.rfb.codec import ProtocolError
from vm_gateway.server import malloc_trim
from vm_gateway.server.desktop_session import Seat
from vm_gateway.server.pool import Kind, Pool
from vm_gateway.timing import cpu_time, starvation
from vm_gateway.timing.clock import Clock, awake
from vm_gateway.wire import Frame, Message

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(self, paths: GatewayPaths, spares: int = 0) -> None:
        self._pool = Pool(paths.desktops, spares)
        self._paths = paths
        self._seats: dict[str, Seat] = {}
        self._operations: dict[str, Callable[[Message, bytes], Awaitable[Frame]]] = {
            "status": self._status,
            "warm": self._warm,
            "open": self._open,
            "traits": self._traits,
            "sudo": self._sudo,
            "helper": self._helper,
            "settle": self._settle,
            "screenshot": self._screenshot,
            "thumbnail": self._thumbnail,
            "begin": self._begin,
            "act": self._act,
            "account": self._account,
            "hold": self._hold,
            "service": self._service,
            "hard work": self._hard_work,
            "cut": self._cut,
            "close": self._close,
        }

    async def serve(self) -> None:
        """Run until SIGTERM."""
        for folder in (self._paths.desktops, self._paths.doors):
            shutil.rmtree(folder, ignore_errors=True)  # left by a killed gateway
            folder.mkdir(parents=True)
        gc.freeze()  # a collection stops everyone's input, so it skips what imports made
        stopping = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
        server = await asyncio.start_unix_server(self._answer, self._paths.control, limit=2**22)
        async with asyncio.TaskGroup() as group:
            measuring = group.create_task(self._measure())
            await stopping.wait()
            measuring.cancel()
        server.close()
        await asyncio.gather(self._pool.close(), *(seat.close() for seat in self._seats.values()))

    async def _measure(self) -> None:
        while True:
            await asyncio.sleep(starvation.SAMPLE_SECONDS)
            if seats := list(self._seats.values()):
                children, now = await asyncio.to_thread(cpu_time.host_processes), awake()
                for seat in seats:
                    await seat.measure(children, now)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            request, content = await wire.receive(reader)
            with logs.about(request.get("attempt", "-")):
                writer.write(wire.pack(*await self._reply(request, content)))
            await writer.drain()

    async def _reply(self, request: Message, content: bytes) -> Frame:
        try:
            return await self._operations[request["op"]](request, content)
        except (DesktopFault, Refusal) as error:
            return {"fault": str(error)}, b""
        except (OSError, EOFError, ProtocolError) as error:
            logger.exception("The gateway could not %s.", request["op"])
            cause = getattr(error, "strerror", None) or "the desktop did not answer"
            return {"fault": f"The gateway failed at {request['op']}: {cause}."}, b""

    def _seat(self, request: Message) -> Seat:
        if seat := self._seats.get(request["attempt"]):
            return seat
        raise DesktopFault("The gateway no longer has this desktop.")

    def _clock(self, request: Message) -> Clock:
        if clock := self._seat(request).clock:
            return clock
        raise DesktopFault("The attempt has not begun.")

    async def _status(self, _request: Message, _content: bytes) -> Frame:
        desktops = {attempt: seat.fault for attempt, seat in self._seats.items()}
        spares = [
            f"{kind.backend} {kind.spec.width}x{kind.spec.height}" for kind in self._pool.ready
        ]
        clocks = {
            attempt: seat.clock.read().model_dump(mode="json")
            for attempt, seat in self._seats.items()
            if seat.clock
        }
        pool = {"spares": spares, "pool_fault": self._pool.fault}
        return {"desktops": desktops, "clocks": clocks, **pool}, b""

    async def _warm(self, request: Message, _: bytes) -> Frame:
        await self._pool.refill(_kind(request))
        return {}, b""

    async def _open(self, request: Message, _: bytes) -> Frame:
        attempt, kind = str(uuid.UUID(request["attempt"])), _kind(request)
        fresh = await self._pool.take(kind)
        seat = Seat(attempt, kind, fresh, self._paths)
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(seat.close)
            await seat.connect()
            on_failure.pop_all()
        self._seats[attempt] = seat
        return {"backend": fresh.desktop.kind}, b""

    async def _traits(self, request: Message, _: bytes) -> Frame:
        seat = self._seat(request)
        return {"slowness": seat.slowness, "backend": seat.kind.backend, "system": seat.system}, b""

    async def _sudo(self, request: Message, _: bytes) -> Frame:
        await self._seat(request).allow_sudo(request["allowed"])
        return {}, b""

    async def _helper(self, request: Message, content: bytes) -> Frame:
        reply, content = await self._seat(request).ask_helper(request["request"], content)
        return {"reply": reply}, content

    async def _settle(self, request: Message, _: bytes) -> Frame:
        settled = await self._seat(request).settle(request["calm"], request["seconds"])
        return {"settled": settled}, b""

    async def _screenshot(self, request: Message, _: bytes) -> Frame:
        return {}, await self._seat(request).screenshot()

    async def _thumbnail(self, request: Message, _: bytes) -> Frame:
        return {}, await self._seat(request).onlookers.thumbnail()

    async def _begin(self, request: Message, _: bytes) -> Frame:
        seat = self._seat(request)
        began = await seat.begin(
            request["seconds"], request["copyable"], by_browser=request["by_browser"]
        )
        await self._pool.refill(seat.kind)  # not earlier, when it would slow the set-up
        return {"began": began.isoformat()}, b""

    async def _act(self, request: Message, _: bytes) -> Frame:
        actions = ACTIONS.validate_python(request["actions"])
        return {"in_time": await self._seat(request).act(request["text"], actions)}, b""

    async def _account(self, request: Message, _: bytes) -> Frame:
        (clock := self._clock(request)).account(request["charged"], request["excused"])
        return {"left": clock.left}, b""

    async def _hold(self, request: Message, _: bytes) -> Frame:
        self._clock(request).hold("cut-off", request["is_held"])
        return {}, b""

    async def _service(self, request: Message, _: bytes) -> Frame:
        return self._seat(request).meter.service().model_dump(), b""

    async def _hard_work(self, request: Message, _: bytes) -> Frame:
        return {"settled": await self._seat(request).rest.after_hard_work(request["seconds"])}, b""

    async def _cut(self, request: Message, _: bytes) -> Frame:
        if not (at_cut := await (seat := self._seat(request)).cut()):
            raise DesktopFault("The attempt has not begun.")
        await seat.flush_input()
        clock, service = (part.model_dump(mode="json") for part in at_cut)
        return {"clock": clock, "service": service}, b""

    async def _close(self, request: Message, _: bytes) -> Frame:
        if seat := self._seats.pop(request["attempt"], None):
            await seat.close()
            await asyncio.to_thread(malloc_trim.give_back)
        return {}, b""


def _kind(request: Message) -> Kind:
    return Kind(request["backend"], request["image"], Spec(*request["spec"]))
