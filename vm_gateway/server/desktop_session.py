"""One attempt's place at the gateway: its desktop, screen, log, recording and doors."""

import asyncio
import contextlib
import math
import shutil
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

from humangap.protocol import actions
from vm_gateway import wire
from vm_gateway.backends import RUNNABLE
from vm_gateway.capture import events
from vm_gateway.capture.recording import Recorder
from vm_gateway.errors import DesktopFault
from vm_gateway.input import input_filter
from vm_gateway.input.controls import Controls
from vm_gateway.input.delivery import Delivery
from vm_gateway.input.spare_keys import SpareKeys
from vm_gateway.observation.screenshots import Screenshots
from vm_gateway.paths import GatewayPaths
from vm_gateway.rfb import codec
from vm_gateway.rfb.screen import Screen
from vm_gateway.server.pool import Fresh, Kind
from vm_gateway.server.viewers import Onlookers
from vm_gateway.timing import starvation
from vm_gateway.timing.clock import STALL_SECONDS, Clock, Reading, awake
from vm_gateway.timing.cpu_time import Children, ProcessTree
from vm_gateway.timing.resting import Rest
from vm_gateway.tokens import Role

HELPER_GRACE_SECONDS = 30
SCREEN_SECONDS = 10
DEATH_SECONDS = 3  # by then a back end has reported a desktop that died
MAX_BROWSERS = 64
FOREIGN_CALM_SECONDS = 2  # only its picture shows that it works

AtCut = tuple[Reading, starvation.Service] | None  # None if it never began
Door = Callable[[wire.Stream], Awaitable[None]]


class Seat:
    """Lives through `connect`, `begin`, `cut` and `close`. Input passes only from begin to cut."""

    def __init__(self, attempt: str, kind: Kind, fresh: Fresh, paths: GatewayPaths) -> None:
        self.attempt = attempt
        self.fault: str | None = None
        self.screen = Screen()
        self.onlookers = Onlookers(self.screen, paths.recording(attempt))
        self._screenshots = Screenshots(self.screen)
        self.kind = kind
        self.slowness = fresh.desktop.slowness
        self.is_foreign = fresh.desktop.is_foreign
        self.system = fresh.image.system
        self._fresh = fresh
        self._desktop = fresh.desktop
        self._has_sudo = False
        self._actor_had_root = False
        self._is_wrecked = False
        self._paths = paths
        self._helper_turn = asyncio.Lock()
        self._cutting = asyncio.Lock()
        self._watchers: list[asyncio.Task[None]] = []
        self._doors: list[asyncio.Server] = []
        self._browsers: set[asyncio.StreamWriter] = set()
        self._holder: asyncio.StreamWriter | None = None
        self._controls: Controls | None = None
        self._log: events.EventLog | None = None
        self._spare_keys: SpareKeys | None = None
        self._samplers: list[asyncio.Task[None]] = []
        self.clock: Clock | None = None
        self._has_acted = False
        self._is_cut = False
        self._at_cut: AtCut = None

    async def connect(self) -> None:
        async with asyncio.timeout(SCREEN_SECONDS * self.slowness):
            await self.screen.connect(await self._desktop.connect_screen())
        processes = await asyncio.to_thread(ProcessTree, self._fresh.folder)
        self.meter = starvation.Meter(processes, self.screen)
        self.rest = Rest(self._ask, self.screen, self.meter, self.slowness)
        if not self.is_foreign:
            self._spare_keys = SpareKeys(self._ask, self.rest.full, self.slowness)
        self._watchers = [
            asyncio.create_task(self._watch_desktop()),
            asyncio.create_task(self._follow_screen()),
        ]

    async def ask_helper(self, request: wire.Message, content: bytes) -> wire.Frame:
        """Replies carry no id, so each is read even if its asker is cancelled."""
        return await asyncio.shield(self._exchange(request, content))

    async def _ask(self, request: wire.Message) -> wire.Message:
        return (await self.ask_helper(request, b""))[0]

    async def _exchange(self, request: wire.Message, content: bytes) -> wire.Frame:
        reader, writer = self._desktop.helper
        async with self._helper_turn:
            self._check_health()
            seconds = request.get("seconds", 0) + HELPER_GRACE_SECONDS * self.slowness
            if not self._is_wrecked:
                stalled = time.monotonic() - awake()
                try:
                    async with asyncio.timeout(seconds):
                        writer.write(wire.pack(request, content))
                        return await wire.receive(reader)
                except (OSError, EOFError, ValueError):
                    if time.monotonic() - awake() > stalled + STALL_SECONDS:
                        self.fault = self.fault or "The gateway stood still."
                    await self._lose("The desktop stopped answering.")
                    self._is_wrecked = True
            self._check_health()
            return {"refused": "the actor, as root, made the desktop stop answering"}, b""

    async def allow_sudo(self, allowed: bool) -> None:
        try:
            await self._desktop.allow_sudo(allowed)
        except (OSError, EOFError):
            await self._lose("The desktop stopped answering.")
            self._check_health()
        self._has_sudo = allowed

    async def settle(self, calm: float, seconds: float) -> bool:
        """Wait, for at most `seconds`, until programs and picture have rested for `calm`.

        Between an agent's steps, steady activity is overlooked. Set-up and collection overlook
        nothing, since a program that works steadily may be writing the file that they need.
        """
        with self.clock.acting() if self.clock else contextlib.nullcontext():
            if self.is_foreign:
                return await self.rest.full(max(calm, FOREIGN_CALM_SECONDS), seconds)
            if self._has_acted and not self._is_cut:
                return await self.rest.after_step(calm, seconds)
            return await self.rest.full(calm, seconds)

    async def measure(self, children: Children, scanned_at: float) -> None:
        await self.meter.sample(children, scanned_at)
        if self.clock and not self._is_cut:
            self.clock.hold("starved", self.meter.is_starved)

    async def screenshot(self) -> bytes:
        self._check_health()
        async with asyncio.timeout(SCREEN_SECONDS * self.slowness):
            return await self._screenshots.take()

    async def begin(self, time_limit: float, copyable: str, *, by_browser: bool) -> datetime:
        async with self._cutting, asyncio.timeout(SCREEN_SECONDS * self.slowness):
            self._check_health()
            if self._log or self._is_cut:
                raise DesktopFault("The attempt cannot begin again.")
            await self.screen.refresh()
            began, (width, height) = datetime.now(UTC), self.screen.size
            if self.is_foreign and (width, height) != (wanted := self.kind.spec[:2]):
                raise DesktopFault(
                    f"The machine's screen is {width}x{height}, and the task's is {wanted[0]}x"
                    f"{wanted[1]}. Set the machine's resolution, or the task's humangap.screen."
                )
            self.clock, self._copyable = Clock(time_limit, is_persons=by_browser), copyable
            self._actor_had_root = self._has_sudo and RUNNABLE[self.kind.backend].gives_root
            self._log = events.EventLog(self._paths.event_log(self.attempt))
            recording = self._paths.recording(self.attempt)
            self._recorder = Recorder(recording, self.screen, self._log.clock)
            self._log.append(events.LogStart(at=began, width=width, height=height))
            await self._open_door("viewer", partial(self._with_screen, self._watch))
            await self._open_door("tape", self.onlookers.send_tape)
            if by_browser:
                await self._open_door("actor", partial(self._with_screen, self._control))
                if self._spare_keys:
                    self._samplers.append(asyncio.create_task(self._spare_keys.keep_free()))
            else:
                self._controls = self._new_controls(self.screen.send)
                ask = None if self.is_foreign else self._ask
                self._delivery = Delivery(self._controls, self.slowness, ask, self.is_foreign)
            if not (by_browser or self.is_foreign):
                self._samplers.append(asyncio.create_task(self.rest.keep_sampling()))
            self.meter.restart()
            # Root can stop a VM's X server, and must not earn a void that way.
            late_from = starvation.STARVED_FROM_DELAY_SECONDS * self.slowness
            timing = self.meter.time_input(math.inf if self._actor_had_root else late_from)
            self._samplers.append(asyncio.create_task(timing))
        return began

    async def act(self, text: str | None, steps: list[actions.Action]) -> bool:
        """Perform an agent's step. False if the attempt's time is over."""
        self._check_health()
        controls, clock = self._controls, self.clock
        if not (self._log and clock and controls and controls.is_open) or self._holder:
            return False
        self._recorder.before_input()
        if text is not None:
            self._log.append(events.StepStart(text=text))
            self.rest.activity.begin_step()
            self._has_acted = True
        with clock.acting():
            performing = asyncio.create_task(self._delivery.perform(steps, self.screen.size))
            while not performing.done() and controls.is_open:  # the clock may stand still
                await asyncio.wait([performing], timeout=max(clock.left, 0.01))
        if not performing.cancel():
            performing.result()
        return controls.is_open

    async def cut(self) -> AtCut:
        """End input, the log and the recording."""
        async with self._cutting:
            was_cut, self._is_cut = self._is_cut, True
            if self._log and self.clock and not was_cut:
                self._at_cut = self.clock.read(), self.meter.service()
                self.meter.restart()
                for sampler in self._samplers:
                    sampler.cancel()
                for door in self._doors:
                    door.close()
                self._release_control()
                for browser in self._browsers:
                    browser.transport.abort()
                self._log.append(events.LogEnd())
                with contextlib.closing(self._log):
                    await self._recorder.stop()
        return self._at_cut

    async def flush_input(self) -> None:
        """Until the X server has passed on the last input. A starved one takes its time."""
        self._check_health()
        with contextlib.suppress(TimeoutError):  # root may have stopped it
            async with asyncio.timeout(SCREEN_SECONDS * self.slowness):
                for _ in range(2):  # the first update may have been under way already
                    await self.screen.refresh()

    async def close(self) -> None:
        try:
            await self.cut()
        finally:
            for watcher in self._watchers:
                watcher.cancel()
            await self._fresh.discard()
            shutil.rmtree(self._paths.doors / self.attempt, ignore_errors=True)

    def _check_health(self) -> None:
        if self.fault:
            raise DesktopFault(self.fault)

    async def _watch_desktop(self) -> None:
        self.fault = await asyncio.shield(self._fresh.death)

    async def _lose(self, cause: str) -> None:
        """Root can break anything inside a VM. While the VM itself runs, that is no fault."""
        await asyncio.wait([self._fresh.death], timeout=DEATH_SECONDS)
        if self._fresh.death.done() and not self._fresh.death.cancelled():
            self.fault = self._fresh.death.result()
        elif not self._actor_had_root:
            self.fault = self.fault or cause

    async def _follow_screen(self) -> None:
        try:
            while True:
                # A program on the desktop can make the server drop its clients.
                with contextlib.suppress(EOFError, ConnectionError):
                    await self.screen.follow()
                await self.screen.connect(await self._desktop.connect_screen())
        except (OSError, EOFError, codec.ProtocolError):
            await self._lose("The desktop's screen was lost.")

    async def _open_door(self, role: Role, serve: Door) -> None:
        async def admit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.ExitStack() as leaving, contextlib.suppress(ConnectionError):
                leaving.callback(writer.close)
                if role != "actor" and len(self._browsers) >= MAX_BROWSERS:
                    return
                self._browsers.add(writer)
                leaving.callback(self._browsers.discard, writer)
                if not self._is_cut:
                    await serve((reader, writer))

        path = self._paths.door(self.attempt, role)
        path.parent.mkdir(exist_ok=True)
        self._doors.append(await asyncio.start_unix_server(admit, path))

    async def _with_screen(
        self, serve: Callable[[wire.Stream, wire.Stream], Awaitable[None]], browser: wire.Stream
    ) -> None:
        desktop = await self._desktop.connect_screen()
        with contextlib.closing(desktop[1]):
            if not self._is_cut:
                await serve(browser, desktop)

    async def _watch(self, browser: wire.Stream, desktop: wire.Stream) -> None:
        await input_filter.relay(browser, desktop, on_input=None)

    async def _control(self, browser: wire.Stream, desktop: wire.Stream) -> None:
        """The newest browser holds control, so that a reload need not wait for the old page."""
        assert self._log and self.clock
        self._release_control()
        (clock := self.clock).hold("unseen", False)
        self._holder = browser[1]
        controls = self._controls = self._new_controls(desktop[1].write)

        def feed(message: codec.Input) -> None:
            clock.note_input()
            if controls.is_open and codec.is_press(message, controls.pointer):
                self._recorder.before_input()
            if not isinstance(message, codec.ClipboardInput) or message.is_part_of(self._copyable):
                controls.feed(message)

        self._log.append(events.Control(held=True))
        try:
            await input_filter.relay(browser, desktop, feed)
        finally:
            if self._holder is browser[1]:
                self._release_control()

    def _new_controls(self, forward: Callable[[bytes], None]) -> Controls:
        clock, (width, height) = self.clock, self.screen.size
        assert self._log and clock
        centre = width // 2, height // 2
        return Controls(self._log, lambda: clock.left > 0, forward, centre, self._spare_keys)

    def _release_control(self) -> None:
        if self._controls:
            self._controls.release()
        if self._holder and self._log:
            self._log.append(events.Control(held=False))
            self._holder.transport.abort()
        self._holder = self._controls = None
