"""One stream in the demodulator daemon: checks its messages, and takes them through its receiver."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.answers import Answers, Outputs
from pfdemod.daemon.service import compiling
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.stream import Handler
from pfdemod.daemon.settings import DaemonSettings
from pfdemod.daemon.state import StateFolder, Training, meaning_of
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Buffer, Samples
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.warm_up import warm_up

# A turn is what one stream decides before the others get theirs.
TURN_SYMBOLS = 32_768
TURN_DISTANCES = 10_000_000  # for the literal rules, whose cost grows with the window

# Messages that agree in these are decided in one call. Signal and frames take their time from one stamp.
_ALIKE = attrgetter("dtype", "sample_rate")
_ALIKE_IN_TIME = attrgetter("dtype", "sample_rate", "time_ns")


@dataclass
class Surroundings:
    """What all streams share."""

    settings: Callable[[], DaemonSettings]  # as they are now: a reload changes them
    outputs: Outputs
    state: StateFolder | None = None


class Demodulating(Handler[Samples]):
    def __init__(self, stream: str, around: Surroundings) -> None:
        self._stream, self._around = stream, around
        self._answers = Answers(stream, around.outputs)
        self._receiver: Receiver | None = None
        self._channels: int | None = None  # of the last arrival
        self._settings = ReceiverSettings()
        self._settings_from: tuple[DaemonSettings, int, float | None] | None = None
        self._flushed = self.unsaved = False
        self._picture: list[Buffer] | None = None

    def check(self, item: Samples, may_restart: bool) -> bool:
        other_channels = item.channels != self._channels
        if other_channels and not may_restart:
            raise DataError(
                f"it has {item.channels} channels, and the stream has {self._channels}. "
                "To change, send a new session or start again from index 0."
            )
        if self._settings_for(item).modulation and item.labels and bytes(item.labels).strip(b"\xff"):
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        self._channels = item.channels
        return other_channels

    async def restart(self, item: Samples) -> None:
        self.flush()
        self._flushed = True

    def skip(self, lost: int) -> None:
        if self._receiver and not self._flushed:
            self._receiver.skip(lost)

    async def process(self, items: list[Samples]) -> None:
        settings = self._settings_for(items[0])
        for _, group in groupby(items, _ALIKE_IN_TIME if settings.modulation or settings.framing else _ALIKE):
            alike = list(group)
            receiver = await self._receiver_for(alike[0])
            self._answers.expect(alike)
            samples, labels = _join(alike)
            turn = _turn(receiver.settings)
            for start in range(0, max(len(samples), 1), turn):
                if start:
                    await asyncio.sleep(0)
                part = slice(start, start + turn)
                reception = receiver.process(samples[part], None if labels is None else labels[part])
                self.unsaved, self._picture = True, None
                self._answers.send(receiver, reception)

    def flush(self) -> None:
        """Symbols are answered at once, but a front end holds its last ones."""
        receiver = self._receiver
        if receiver and receiver.settings.modulation and not self._flushed:
            self._flushed = True
            self._answers.send(receiver, receiver.flush())

    def close(self) -> None:
        self.save()
        self._answers.close()

    def stats(self) -> dict[str, Any]:
        return (self._receiver or _unused_receiver()).stats()

    def save(self) -> None:
        if self._around.state and self._receiver and self.unsaved:
            self.unsaved = False
            training = self._receiver.demodulator.training()
            if len(training["bits"]):
                self._around.state.save(self._stream, self._receiver.settings, training)

    def picture(self) -> list[Buffer] | None:
        if self._picture is None and self._receiver and (picture := self._receiver.demodulator.picture()):
            self._picture = messages.encode_picture(self._stream, picture)
        return self._picture

    def _settings_for(self, item: Samples) -> ReceiverSettings:
        """Worked out again only when a reload or the sender has changed something."""
        sources = self._around.settings(), item.channels, item.sample_rate
        if sources != self._settings_from:
            try:
                self._settings = sources[0].receiver_for(self._stream, item.channels, item.sample_rate)
            except SettingsError as error:
                raise DataError(str(error)) from None
        self._settings_from = sources  # even if equal: the same object compares at once
        return self._settings

    async def _receiver_for(self, item: Samples) -> Receiver:
        """The receiver, ready for this item."""
        settings = self._settings_for(item)
        if self._receiver is None or settings != self._receiver.settings:
            self.flush()
            self._receiver = await self._new_receiver(settings, item.index)
        elif self._flushed:
            self._receiver.restart(item.index)
        self._flushed = False
        return self._receiver

    async def _new_receiver(self, settings: ReceiverSettings, index: int) -> Receiver:
        if _kind(settings) not in _warm:
            await compiling.in_background(lambda: prepare(settings))
        receiver = Receiver(index=index, **vars(settings))
        if training := await self._training_for(settings):
            try:
                receiver.demodulator.restore(training)
            except DataError as error:
                events.warning(
                    "stream %r: cannot use its training (%s); starting afresh", self._stream, error
                )
        return receiver

    async def _training_for(self, settings: ReceiverSettings) -> Training | None:
        if old := self._receiver:
            return old.demodulator.training() if meaning_of(old.settings) == meaning_of(settings) else None
        return await self._around.state.load(self._stream, settings) if self._around.state else None


_warm: set[ReceiverSettings] = set()


def prepare(settings: ReceiverSettings) -> None:
    """Compile or load the kernels for these settings."""
    if (kind := _kind(settings)) not in _warm:
        warm_up(kind)
        _warm.add(kind)


def _kind(settings: ReceiverSettings) -> ReceiverSettings:
    """Kernels are the same at any rate."""
    return replace(settings, sample_rate=None)


@cache
def _unused_receiver() -> Receiver:
    """Its stats, with every key, stand for a stream that has had no sound message yet."""
    return Receiver()


def _turn(settings: ReceiverSettings) -> int:
    if settings.method == "field":
        return TURN_SYMBOLS
    return max(16, min(TURN_SYMBOLS, TURN_DISTANCES // (settings.window * settings.channels)))


def _join(items: Sequence[Samples]) -> tuple[NDArray[Any], Labels | None]:
    first = items[0]
    samples = _array([item.data for item in items], first.dtype).reshape(-1, first.channels)
    if all(item.labels is None for item in items):
        return samples, None
    return samples, _array([item.labels or b"\xff" * item.count for item in items], np.dtype(np.int8))


def _array(parts: Sequence[Buffer], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Without a copy if possible, but aligned and writable: numba would compile anew for any other kind."""
    array = np.frombuffer(parts[0] if len(parts) == 1 else bytearray().join(parts), dtype)
    return array if array.flags.behaved else array.copy()
