"""One stream in the demodulator daemon: checks its messages, and takes them through its receiver."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.answers import Answers, Outputs
from pfdemod.daemon.groups import Groups
from pfdemod.daemon.handover import Handover
from pfdemod.daemon.lane import Lane
from pfdemod.daemon.naming import naming_for
from pfdemod.daemon.peeking import rest_after
from pfdemod.daemon.service import compiling
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.stream import Handler
from pfdemod.daemon.service.turnstile import Turnstile
from pfdemod.daemon.settings import DaemonSettings
from pfdemod.daemon.spectra import Spectra
from pfdemod.daemon.state import StateFolder, Training, meaning_of
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Buffer, Samples
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.warm_up import warm_up

Result = TypeVar("Result")

# A turn is what one stream decides before the others get theirs.
TURN_SYMBOLS = 32_768
TURN_DISTANCES = 10_000_000  # for the literal rules, whose cost grows with the window
STATS_SECONDS = 0.25  # between those that a busy lane notes

# Messages that agree in these are decided in one call. Signal and frames take their time from one stamp.
_ALIKE = attrgetter("dtype", "sample_rate")
_ALIKE_IN_TIME = attrgetter("dtype", "sample_rate", "time_ns", "frequency")


@dataclass
class Surroundings:
    """What all streams share."""

    settings: Callable[[], DaemonSettings]  # as they are now: a reload changes them
    outputs: Outputs
    state: StateFolder | None = None
    groups: Groups = field(default_factory=Groups)
    new_receivers: Turnstile = field(default_factory=Turnstile)


class Demodulating(Handler[Samples]):
    """Symbols are decided on the event loop, in short turns. A signal's receiver runs only in its lane."""

    def __init__(self, stream: str, around: Surroundings) -> None:
        self._stream, self._around = stream, around
        self._lane = Lane()
        self._answers = Answers(stream, around.outputs, self._lane.post)
        self._spectra = Spectra(stream, around.outputs.outlet)
        self._receiver: Receiver | None = None
        self._handover = Handover()
        self._channels: int | None = None  # of the last arrival
        self._centre: float | None = None  # Hz. Audio has none: its frequencies are pitches
        self._settings = ReceiverSettings()
        self._settings_from: tuple[DaemonSettings, int, float | None] | None = None
        self._flushed = self._after_gap = self.unsaved = False
        self._picture: list[Buffer] | None = None
        self._noted_stats: dict[str, Any] = {}
        self._stats_due = 0.0

    @property
    def holds_input(self) -> bool:
        """Symbols are answered at once, but a front end or a look ahead holds the last ones."""
        settings = self._receiver.settings if self._receiver else None
        return bool(settings and (settings.takes_signal or settings.lookahead) and not self._flushed)

    def check(self, item: Samples, may_restart: bool) -> bool:
        other_channels = item.channels != self._channels
        if other_channels and not may_restart:
            raise DataError(
                f"it has {item.channels} channels, and the stream has {self._channels}. "
                "To change, send a new session or start again from index 0."
            )
        settings = self._settings_for(item)
        if settings.takes_signal and item.labels and bytes(item.labels).strip(b"\xff"):
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        self._channels, item.arrived_ns = item.channels, item.arrived_ns or time.time_ns()
        return other_channels

    async def restart(self, item: Samples) -> None:
        await self.flush()
        self._flushed, self._handover = True, Handover()
        self._answers.forget_dates()

    async def skip(self, lost: int) -> None:
        if self._receiver and not self._flushed:
            await self._work(self._skip, self._receiver, lost)
        self._after_gap = True

    async def process(self, items: list[Samples]) -> None:
        settings = self._settings_for(items[0])
        likeness = _ALIKE_IN_TIME if settings.takes_signal or settings.framing else _ALIKE
        for _, group in groupby(items, likeness):
            alike = list(group)
            if alike[0] is not items[0]:
                await asyncio.sleep(0)
            receiver = await self._receiver_for(alike[0])
            self._answers.expect(alike)
            if receiver.settings.finds_frames:
                self._answers.date(alike, receiver.settings.sample_rate)
            samples, labels = _join(alike)
            self._centre = alike[0].frequency if alike[0].channels > 1 else None
            self._spectra.see(samples, receiver.settings)
            turn = _turn(receiver.settings)
            for start in range(0, max(len(samples), 1), turn):
                if start:
                    await asyncio.sleep(0)
                part = slice(start, start + turn)
                await self._work(
                    self._take_turn, receiver, samples[part], None if labels is None else labels[part]
                )

    async def peek(self) -> None:
        if self._receiver and self.holds_input:
            await self._work(self._peek, self._receiver)

    async def flush(self) -> None:
        if self._receiver:
            await self._work(self._flush, self._receiver)

    async def close(self) -> None:
        await self.save()
        await self._work(self._around.groups.leave, self._stream)
        self._answers.close()
        self._lane.close()

    def stats(self) -> dict[str, Any]:
        if self._takes_signal:
            return self._noted_stats | {"centre": self._centre}
        return (self._receiver or _unused_receiver()).stats()

    async def save(self) -> None:
        if self._around.state and self._receiver and self.unsaved:
            await self._work(self._save, self._receiver, self._around.state)

    async def picture(self) -> list[Buffer] | None:
        if self._picture is None and self._receiver:
            await self._work(self._draw, self._receiver)
        return self._picture

    @property
    def _takes_signal(self) -> bool:
        return self._receiver is not None and self._receiver.settings.takes_signal

    async def _work(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await self._lane.run(work, *arguments) if self._takes_signal else work(*arguments)

    # The work itself, in the lane or not

    def _take_turn(self, receiver: Receiver, samples: NDArray[Any], labels: Labels | None) -> None:
        self._send_earlier(receiver, self._handover.process(samples, labels))
        reception = receiver.process(samples, labels)
        self.unsaved, self._picture = True, None
        self._send(receiver, reception)
        if time.monotonic() > self._stats_due:
            self._note_stats(receiver)

    def _skip(self, receiver: Receiver, lost: int) -> None:
        self._send_earlier(receiver, self._handover.finish())
        if self.holds_input and not receiver.settings.takes_signal:
            self._send(receiver, receiver.flush())  # while their time stamps are at hand
        receiver.skip(lost)

    def _peek(self, receiver: Receiver) -> None:
        began = time.monotonic()
        self._send_frames(receiver, self._handover.peek() + receiver.peek())
        self.peek_seconds = rest_after(time.monotonic() - began, receiver.settings.searches)
        self._note_stats(receiver)

    def _flush(self, receiver: Receiver) -> None:
        self._send_earlier(receiver, self._handover.finish())
        if self.holds_input:
            self._flushed = True
            self._send(receiver, receiver.flush())
            self._note_stats(receiver)

    def _save(self, receiver: Receiver, state: StateFolder) -> None:
        self.unsaved = False
        training = receiver.demodulator.training()
        if len(training["bits"]):
            state.save(self._stream, receiver.settings, training)

    def _draw(self, receiver: Receiver) -> None:
        if picture := receiver.demodulator.picture():
            self._picture = messages.encode_picture(self._stream, picture)

    def _note_stats(self, receiver: Receiver) -> None:
        self._stats_due = time.monotonic() + STATS_SECONDS
        if receiver.settings.takes_signal:
            self._noted_stats = self._answers.with_places(
                receiver.stats() | self._around.groups.stats(self._stream), receiver.settings
            )

    def _send(self, receiver: Receiver, reception: Reception) -> None:
        self._answers.send_symbols(receiver, reception)
        self._send_frames(receiver, reception.frames)

    def _send_earlier(self, receiver: Receiver, receptions: list[Reception]) -> None:
        for reception in receptions:
            if len(reception.bits):
                self._answers.send_symbols(receiver, reception)
            self._send_frames(receiver, reception.frames)

    def _send_frames(self, receiver: Receiver, frames: list[Frame]) -> None:
        if frames:
            self._answers.send_frames(receiver, list(filter(self._handover.is_news, frames)))

    # Receivers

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
            receiver = await self._new_receiver(settings, item.index)
            await self._take_leave(settings, item.index)
            await self.save()  # the new one may give the window another meaning
            self._note_stats(receiver)
            self._receiver = receiver
        elif self._flushed:
            await self._work(self._receiver.restart, item.index)
        self._flushed = self._after_gap = False
        return self._receiver

    async def _take_leave(self, settings: ReceiverSettings, index: int) -> None:
        """Of the old receiver, before one with these settings takes the samples from `index` on."""
        old, follows_on = self._receiver, not (self._flushed or self._after_gap)
        if old and old.settings.finds_frames and follows_on and _same_signal(old.settings, settings):
            self._handover.add(old, index)
        else:
            await self.flush()

    async def _new_receiver(self, settings: ReceiverSettings, index: int) -> Receiver:
        if _kind(settings) not in _warm:
            await compiling.in_background(lambda: prepare(settings))
        training = await self._training_for(settings)
        await self._around.new_receivers.wait()
        if settings.takes_signal:
            return await self._lane.run(self._trained, settings, index, training)
        return self._trained(settings, index, training)

    def _trained(self, settings: ReceiverSettings, index: int, training: Training | None) -> Receiver:
        group = self._around.settings().group_of(self._stream)
        self.is_awaited = group is not None and settings.can_be_combined
        receiver = self._around.groups.receiver(
            self._stream, group, settings, index, lambda frames: self._send_frames(receiver, frames)
        )
        if training:
            try:
                receiver.demodulator.restore(training)
            except DataError as error:
                events.warning(
                    "stream %r: cannot use its training (%s); starting afresh", self._stream, error
                )
        return receiver

    async def _training_for(self, settings: ReceiverSettings) -> Training | None:
        if (old := self._receiver) and meaning_of(old.settings) == meaning_of(settings):
            return await self._work(old.demodulator.training)
        return await self._around.state.load(self._stream, settings) if self._around.state else None


_warm: set[ReceiverSettings] = set()


def prepare(settings: ReceiverSettings) -> None:
    """Compile or load the kernels for these settings."""
    if (kind := _kind(settings)) not in _warm:
        naming_for(settings.rtl_433)  # which may refuse its options
        warm_up(kind)
        _warm.add(kind)


def _same_signal(old: ReceiverSettings, new: ReceiverSettings) -> bool:
    return meaning_of(old) == meaning_of(new) and old.sample_rate == new.sample_rate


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
