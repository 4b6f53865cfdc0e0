"""A service's life: start, tick, reload, stop."""

import asyncio
import contextlib
import gc
import os
import secrets
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar, Generic, TypeVar

import zmq

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.heap import keep_freed_memory
from pfdemod.daemon.outlet import PARTING_MS, Outlet
from pfdemod.daemon.service import compiling, logs, systemd
from pfdemod.daemon.service.gate import Gate
from pfdemod.daemon.service.input import AnyInput, Input
from pfdemod.daemon.service.logs import events, log
from pfdemod.daemon.service.settings import InputSettings, ServiceSettings
from pfdemod.daemon.service.stream import Handler, Item
from pfdemod.daemon.service.table import StreamTable
from pfdemod.protocols import messages
from pfdemod.protocols.formats import Format

Settings = TypeVar("Settings", bound=ServiceSettings)

TICK_SECONDS = 0.5
STREAMS_IN_STATUS = 4
REJOIN_SECONDS = 0.5  # libzmq's subscribers try again within 0.2 s
RECEIPT_SECONDS = 0.05  # for the last receipts to leave


class Service(ABC, Generic[Settings, Item]):
    """Inputs, streams, an output, keys, stats and systemd. A daemon gives `format_of` and `make_handler`.

    `load_settings` is called on each SIGHUP. Handlers answer through `self.outlet.send`.
    """

    name: ClassVar[str]
    # A reload cannot change these: sockets stay bound and files stay where they are.
    fixed_settings: ClassVar[tuple[str, ...]] = ("output", "insecure")

    def __init__(self, settings: Settings, load_settings: Callable[[], Settings]) -> None:
        self.settings, self._load_settings = settings, load_settings
        self.context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self.streams = StreamTable(self.make_handler, self.settings.limits)
        keys = self.settings.keys
        self.outlet = Outlet(self.context, self.settings.output, keys, insecure=self.settings.insecure)
        self._gate: Gate | None = None
        self._inputs: dict[AnyInput, asyncio.Task[None]] = {}
        self._rejected = self._overruns_logged = 0
        self._session = secrets.randbits(32)
        self._hangup = asyncio.Event()
        self._closed_in_time = True
        self._tasks = asyncio.TaskGroup()

    # What a daemon supplies

    @abstractmethod
    def format_of(self, source: InputSettings) -> Format[Item]: ...

    @abstractmethod
    def make_handler(self, stream: str) -> Handler[Item]: ...

    def make_input(self, source: InputSettings, settings: Settings) -> AnyInput:
        return Input(
            self.context, source, settings, self.format_of(source), self.streams, self._count_rejection
        )

    def health(self) -> Mapping[str, Any]:
        """Further keys for its health messages."""
        return {}

    def prepare(self, settings: Settings) -> None:
        """Compile or load what these settings need, in a thread, before they apply. Raise to refuse them."""

    async def open(self, closing: contextlib.AsyncExitStack) -> None:
        """Open further sockets, and `spawn` further tasks. `closing` unwinds after the streams close."""

    def summary(self, stats: Mapping[str, Any]) -> str:
        """One stream in a few words, for `systemctl status`."""
        return str(stats["state"])

    # Its life

    def run(self) -> None:
        """Serve until SIGTERM or SIGINT."""
        logs.adapt_to_journal()
        keep_freed_memory()  # or libzmq would fault in each large message's memory afresh
        with compiling.announced():
            asyncio.run(self._serve())
        self.context.destroy()
        log.info("stopped")
        if compiling.under_way() or not self._closed_in_time:
            os._exit(0)  # a thread cannot be interrupted, and LLVM would crash if Python shut down around it

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run until the service stops. If it fails, so does the service."""
        return self._tasks.create_task(work)

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        living = asyncio.create_task(self._live())
        loop.add_signal_handler(signal.SIGHUP, self._hangup.set)
        for number in signal.SIGTERM, signal.SIGINT:
            loop.add_signal_handler(number, lambda: living.cancelling() or living.cancel())
        try:
            await living
        except asyncio.CancelledError:
            pass
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _live(self) -> None:
        async with contextlib.AsyncExitStack() as closing:
            closing.callback(self.outlet.close, PARTING_MS)
            if self.settings.keys:
                self._gate = Gate(self.context, self.settings.keys.allowed)
                closing.callback(self._gate.close)
            try:
                async with self._tasks:
                    await self.open(closing)
                    starting = self.spawn(self._say_starting())
                    await compiling.in_background(lambda: self.prepare(self.settings))
                    starting.cancel()
                    gc.freeze()  # or each full collection would pause the streams to walk numba's objects
                    self._open_inputs(self.settings)
                    self.spawn(self._reload_on_hangup())
                    inputs = ", ".join(source.endpoint for source in self.settings.inputs)
                    log.info("ready: input from %s, output on %s", inputs, self.outlet.endpoint)
                    systemd.notify("READY=1")
                    await self._tick_forever()
            finally:
                systemd.notify("STOPPING=1")
                self.outlet.send(messages.encode("stopping", self.name, {}))
                await self.streams.finish()
                owed_receipts = any(stream.ledger for stream in self.streams)
                self._closed_in_time = await self.streams.close()
                await asyncio.sleep(RECEIPT_SECONDS * owed_receipts)
                for source in self._inputs:
                    source.close()

    def _open_inputs(self, settings: Settings) -> None:
        """Open those that are new, and close those that are gone. If one cannot open, nothing changes."""
        kept = {old: new for old in self._inputs for new in settings.inputs if old.can_become(new)}
        opened = []
        with contextlib.ExitStack() as undo:
            for source in (source for source in settings.inputs if source not in kept.values()):
                opened.append(self.make_input(source, settings))
                undo.callback(opened[-1].close)
            undo.pop_all()
        for gone in self._inputs.keys() - kept.keys():
            self._inputs.pop(gone).cancel()
            gone.close()
        for old, new in kept.items():
            old.become(new, settings.limits)
        self._inputs |= {source: self.spawn(source.run()) for source in opened}

    async def _check_keys_again(self) -> None:
        """Keys are checked when a client connects, so all must connect again."""
        sockets = {source: task for source, task in self._inputs.items() if isinstance(source, Input)}
        for task in sockets.values():
            task.cancel()
        await asyncio.gather(*sockets.values(), return_exceptions=True)
        await self.streams.wait_for_queues()
        await asyncio.sleep(PARTING_MS / 1000)
        await self.outlet.hang_up()
        await asyncio.sleep(REJOIN_SECONDS)  # the input waits, or its answers would reach nobody
        for source in sockets:
            source.check_key_again()
            self._inputs[source] = self.spawn(source.run())

    def _count_rejection(self) -> None:
        self._rejected += 1

    # Ticks

    async def _say_starting(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self.outlet.send(messages.encode("starting", self.name, {}))

    async def _tick_forever(self) -> None:
        """Runs on the loop that does the work, so the watchdog is fed only while that loop turns."""
        period = min(TICK_SECONDS, systemd.watchdog_seconds() / 3)
        while True:
            await self.streams.retire_idle()
            for stream in self.streams:
                if stream.ledger:
                    stream.ledger.reassure()
            stats = self.streams.stats()
            self._publish(stats)
            systemd.notify("WATCHDOG=1", f"STATUS={self._status(stats)}")
            await asyncio.sleep(period)

    def _publish(self, stats: Mapping[str, Mapping[str, Any]]) -> None:
        self.outlet.read_subscriptions()
        for name, header in stats.items():
            if self.outlet.wants(messages.topic("stats", name)):
                self.outlet.send(messages.encode("stats", name, header))
        health = {
            "session": self._session,
            "streams": len(self.streams),
            "rejected": self._rejected,
            "refused_clients": self._gate.refused if self._gate else 0,
            "overruns": self.outlet.overruns,
            "queued_bytes": sum(source.backlog.bytes for source in self._inputs),
            **self.health(),
        }
        self.outlet.send(messages.encode("health", self.name, health))
        if self.outlet.overruns > self._overruns_logged:
            self._overruns_logged = self.outlet.overruns
            events.warning("a subscriber reads too slowly, and is losing messages; the others are not")

    def _status(self, stats: Mapping[str, dict[str, Any]]) -> str:
        parts = [
            f"{name}: {self.summary(each | {'state': 'ended'} if each['ended'] else each)}"
            for name, each in islice(stats.items(), STREAMS_IN_STATUS)
        ]
        if others := len(stats) - len(parts):
            parts.append(f"{others} more")
        return "; ".join(parts) or "Waiting for input"

    # Reloading

    async def _reload_on_hangup(self) -> None:
        while True:
            await self._hangup.wait()
            self._hangup.clear()
            systemd.notify("RELOADING=1")
            try:
                await self._reload()
                log.info("reloaded the settings")
            except (SettingsError, DataError, OSError) as error:
                log.error("reload failed, so the old settings stand: %s", error)
            systemd.notify("READY=1")

    async def _reload(self) -> None:
        old, new = self.settings, self._load_settings()
        fixed = [name for name in self.fixed_settings if getattr(new, name) != getattr(old, name)]
        if (old.keys and old.keys.secret) != (new.keys and new.keys.secret):
            fixed.append("keys")
        if fixed:
            log.warning("a change to %s takes a restart", " or ".join(fixed).replace("_", "-"))
            new = replace(new, **{name: getattr(old, name) for name in fixed})
        await compiling.in_background(lambda: self.prepare(new))
        self._open_inputs(new)
        self.settings, self.streams.limits = new, new.limits
        if self._gate and new.keys:
            self._gate.allowed = new.keys.allowed
            if old.keys and old.keys.allowed - new.keys.allowed:
                await self._check_keys_again()
