"""An input that reads a radio itself, and opens it again whenever it fails."""

import asyncio
import os
import shutil
import time
from contextlib import ExitStack
from typing import NoReturn

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.service import background
from pfdemod.daemon.service.input import AnyInput
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.settings import MIB, InputSettings, Limits
from pfdemod.daemon.service.stream import STALL_SECONDS
from pfdemod.daemon.service.table import StreamTable
from pfdemod.daemon.settings import RadioInputSettings
from pfdemod.daemon.sources.opening import open_tap
from pfdemod.daemon.sources.radio import SILENCE_SECONDS, Tap
from pfdemod.daemon.sources.shortfall import Shortfall
from pfdemod.daemon.sources.streams import RadioStreams
from pfdemod.protocols.messages import Samples

GATHER_SECONDS = 0.02  # of input in one item, however small the radio's own pieces are
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 4.0
PAUSE_SECONDS = 1.0  # a wait that ends this late means that the daemon itself was not running


class RadioInput(AnyInput):
    """Its stream is there from the start, so that a radio that never answers shows as stalled."""

    def __init__(self, settings: RadioInputSettings, limits: Limits, streams: StreamTable[Samples]) -> None:
        super().__init__(settings, limits)
        self._radio = radio = settings.radio
        if radio.command:
            program = radio.command[0]
            if not shutil.which(radio.folder / program if radio.folder and os.sep in program else program):
                raise SettingsError(f"there is no program {program!r}. Install it, or give its whole path.")
        self._streams = RadioStreams(radio, settings.stream, streams)
        self._open = ExitStack()
        self._bytes = bytearray()  # read, and not yet queued
        self._index = 0
        self._heard: float | None = None
        self._shortfall: Shortfall | None = None  # of this connection, once it has given samples
        self._is_shedding = False
        self._behind_until = 0.0  # after a pause, the radio may still hold what it took meanwhile
        self._uncounted = 0  # samples that the shortfall has yet to see

    async def run(self) -> None:
        pause = FIRST_RETRY_SECONDS
        self._streams.reserve()
        while True:
            began = time.monotonic()
            cause = f"{self.settings.endpoint}: {await self._connect_and_read()}"
            self._streams.explain_stall(cause)
            events.warning("stream %r: %s; trying again", self._streams.first.name, cause.rstrip("."))
            await background.run(self._open.pop_all().close)
            if time.monotonic() - began > SILENCE_SECONDS:
                pause = FIRST_RETRY_SECONDS
            await asyncio.sleep(pause)
            pause = min(2 * pause, LAST_RETRY_SECONDS)

    def become(self, settings: InputSettings, limits: Limits) -> None:
        self.backlog.resize(limits.max_queue_mib * MIB)

    def close(self) -> None:
        self._open.close()
        self._streams.release()

    async def _connect_and_read(self) -> str:
        """Returns why it ended."""
        try:
            tap = await self._connect()
        except DataError as error:
            return str(error)
        try:
            await self._read(tap)
        except DataError as error:
            self._streams.sender_gone()
            return str(error) + await background.run(tap.explain)

    async def _connect(self) -> Tap:
        self._open.close()
        self._bytes, self._shortfall, opened = bytearray(), None, ExitStack()
        opening = background.start(lambda: open_tap(self._radio, opened))
        try:
            tap = await asyncio.wrap_future(opening)
        except BaseException:
            opening.add_done_callback(lambda _: opened.close())  # if cancelled, the thread is still at it
            raise
        self._open = opened
        return tap

    async def _read(self, tap: Tap) -> NoReturn:
        loop, stream, failures = asyncio.get_running_loop(), self._streams.first, list[DataError]()
        last = began = looked = time.monotonic()
        silence = 0.0  # only while the daemon was listening

        def take() -> None:
            nonlocal last
            try:
                self._bytes += (data := tap.read())
                last = time.monotonic() if data else last
            except DataError as error:
                failures.append(error)
                loop.remove_reader(tap.descriptor)

        with ExitStack() as reading:
            loop.add_reader(tap.descriptor, take)
            reading.callback(loop.remove_reader, tap.descriptor)
            self._open.callback(reading.close)  # before the descriptor is closed, and its number reused
            while not failures:
                await asyncio.sleep(GATHER_SECONDS)
                now = time.monotonic()
                if now - looked > PAUSE_SECONDS:
                    events.warning("stream %r: the daemon stood still for %.0f s", stream.name, now - looked)
                    self._behind_until = now + PAUSE_SECONDS
                else:
                    silence += now - looked
                silence, looked = min(silence, now - last), now
                self._queue(last)
                if now < self._behind_until and self.backlog.bytes > self.backlog.limit / 2 and not failures:
                    loop.remove_reader(tap.descriptor)  # what has waited in the radio can wait a little more
                    await self.backlog.wait_for_room()
                    loop.add_reader(tap.descriptor, take)
                    looked = time.monotonic()
                    self._behind_until = looked + PAUSE_SECONDS
                if silence > SILENCE_SECONDS and not tap.may_pause:
                    raise DataError(f"it has sent nothing for {SILENCE_SECONDS} s")
                if silence > STALL_SECONDS / 2 and not stream.stall_cause:
                    since = "has come yet" if last == began else "is coming"
                    self._streams.explain_stall(f"{self.settings.endpoint}: nothing {since}")
                    if tap.may_pause:
                        self._streams.sender_gone()
        raise failures[0]

    def _queue(self, arrived: float) -> None:
        radio = self._radio
        if not (count := len(self._bytes) // radio.sample_bytes):
            return
        size = count * radio.sample_bytes
        data, self._bytes = self._bytes[:size], self._bytes[size:]
        self._count_losses(count, arrived)
        # One long gap costs fewer frames than many short ones.
        is_full = self.backlog.bytes > self.backlog.limit / (2 if self._is_shedding else 1)
        self._is_shedding = is_full and arrived > self._behind_until
        self._streams.give(self._index, data, arrived, None if self._is_shedding else self.backlog)
        self._index += count

    def _count_losses(self, count: int, arrived: float) -> None:
        """Between connections the gap's place is known. Within one, only its length is."""
        rate = self._radio.sample_rate
        if self._shortfall is None:
            self._shortfall, self._uncounted = Shortfall(rate), 0
            if self._heard is not None:
                self._index += max(1, round((arrived - self._heard) * rate) - count)
        self._uncounted += count
        if arrived > self._behind_until:
            if missing := self._shortfall.see(self._uncounted, arrived):
                self._streams.first.count_missing(missing)
            self._uncounted = 0
        self._heard = arrived
