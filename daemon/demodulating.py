"""One stream in the demodulator daemon: samples messages in; decisions, soft values and packets out."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.bits_output import BitsOutput
from pfdemod.daemon.outlet import Outlet
from pfdemod.daemon.receiver.output import Reception
from pfdemod.daemon.receiver.receiver import Receiver, warm_up
from pfdemod.daemon.receiver.settings import ReceiverSettings
from pfdemod.daemon.service import compiling
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.stream import Handler
from pfdemod.daemon.settings import DaemonSettings
from pfdemod.daemon.state import StateFolder, Training, meaning_of
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Buffer, Samples

# A turn is what one stream decides before the others get theirs.
TURN_SYMBOLS = 32_768
TURN_DISTANCES = 10_000_000  # for the literal rules, whose cost grows with the window

_NOTHING_YET = {"state": "untrained", "symbols": 0, "known": 0, "p_star": None, "p_star_n": 0}

# Messages that agree in these are decided in one call, and answered as one.
_likeness = attrgetter("time_ns", "dtype", "sample_rate")


@dataclass
class Surroundings:
    """What all streams share."""

    settings: Callable[[], DaemonSettings]  # as they are now: a reload changes them
    outlet: Outlet
    state: StateFolder | None = None
    bits_output: BitsOutput | None = None
    send_frame: Callable[[bytes], None] | None = None


class Demodulating(Handler[Samples]):
    def __init__(self, stream: str, around: Surroundings) -> None:
        self._stream, self._around = stream, around
        self._soft_topic = messages.topic("soft", stream)
        self._receiver: Receiver | None = None
        self._checked: tuple[int, float | None] | None = None  # the channels and rate of the last arrival
        self._made_for: tuple[DaemonSettings, int, float | None] | None = None
        self._latest: Samples | None = None  # only its header is used
        self._flushed = self.unsaved = False
        self._picture: list[Buffer] | None = None

    def check(self, item: Samples, restart: bool) -> None:
        if (item.channels, item.sample_rate) == self._checked:
            return
        if self._checked and item.channels != self._checked[0] and not restart:
            raise DataError(
                f"it has {item.channels} channels, and the stream has {self._checked[0]}. "
                "To change, send a new session or start again from index 0."
            )
        try:
            self._around.settings().receiver_for(self._stream, item.channels, item.sample_rate)
        except SettingsError as error:
            raise DataError(str(error)) from None
        self._checked = item.channels, item.sample_rate

    async def restart(self, item: Samples) -> None:
        self.flush()
        self._flushed = True

    def skip(self, lost: int) -> None:
        if self._receiver and not self._flushed:
            self._receiver.skip(lost)

    async def process(self, items: list[Samples]) -> None:
        self._around.outlet.read_subscriptions()
        for _, group in groupby(items, _likeness):
            alike = list(group)
            first = alike[0]
            receiver = await self._receiver_for(first)
            samples, labels = _join(alike)
            self._latest = Samples(first.index, 0, first.dtype, first.channels, b"", time_ns=first.time_ns)
            turn = _turn(receiver.settings)
            for start in range(0, max(len(samples), 1), turn):
                if start:
                    await asyncio.sleep(0)
                part = slice(start, start + turn)
                reception = receiver.process(samples[part], None if labels is None else labels[part])
                self.unsaved, self._picture = True, None
                self._answer(receiver, reception, even_if_empty=not len(samples))

    def flush(self) -> None:
        """Symbols are answered at once, but a front end holds the last few."""
        receiver = self._receiver
        if receiver and receiver.settings.modulation and not self._flushed:
            self._flushed = True
            self._answer(receiver, receiver.flush())

    def close(self) -> None:
        self.save()
        if self._around.bits_output:
            self._around.bits_output.release(self._stream)

    def stats(self) -> dict[str, Any]:
        return self._receiver.stats() if self._receiver else _NOTHING_YET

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

    async def _receiver_for(self, item: Samples) -> Receiver:
        """The receiver, ready for this item. A reload or the sender may have changed what it must be."""
        made_for = self._around.settings(), item.channels, item.sample_rate
        if self._receiver is None or made_for != self._made_for:
            settings = made_for[0].receiver_for(self._stream, item.channels, item.sample_rate)
            if self._receiver is None or settings != self._receiver.settings:
                self.flush()
                self._receiver, self._flushed = await self._new_receiver(settings, item.index), False
            self._made_for = made_for
        if self._flushed:
            self._receiver.restart(item.index)
            self._flushed = False
        return self._receiver

    async def _new_receiver(self, settings: ReceiverSettings, index: int) -> Receiver:
        if settings not in _warm:
            await compiling.in_background(lambda: prepare(settings))
        receiver = Receiver(settings, index)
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

    def _answer(self, receiver: Receiver, reception: Reception, even_if_empty: bool = False) -> None:
        around, stream = self._around, self._stream
        if len(reception.bits) or even_if_empty:
            fields = self._fields(receiver, reception)
            around.outlet.send(messages.encode_decisions(stream, reception.index, reception.bits, fields))
            if around.outlet.wants(self._soft_topic):
                around.outlet.send(messages.encode_soft(stream, reception.index, reception.llr))
        if len(reception.bits) and around.bits_output:
            around.bits_output.send(stream, reception.bits)
        for packet in reception.packets:
            time_ns = self._time_of(packet.input_index, receiver.settings.sample_rate)
            frames = messages.encode_packet(
                stream, packet.frame, packet.input_index, packet.repaired, time_ns
            )
            around.outlet.send(frames)
            if around.send_frame:
                around.send_frame(packet.frame)

    def _fields(self, receiver: Receiver, reception: Reception) -> dict[str, Any]:
        fields: dict[str, Any] = {"state": receiver.demodulator.state, "p_star": receiver.p_star}
        if self._latest and self._latest.time_ns is not None:
            fields["time_ns"] = self._latest.time_ns
        if receiver.settings.modulation:
            fields["input_index"] = reception.input_index
        if len(reception.frame_starts):
            fields["frame_starts"] = reception.frame_starts.tolist()
        return fields

    def _time_of(self, input_index: int, sample_rate: float | None) -> int | None:
        """When a sample was taken, counted from the latest message's time stamp."""
        if self._latest is None or self._latest.time_ns is None:
            return None
        seconds = (input_index - self._latest.index) / sample_rate if sample_rate else 0
        return max(0, min(self._latest.time_ns + round(1e9 * seconds), 2**64 - 1))


_warm: set[ReceiverSettings] = set()
_MAX_WARM = 1024  # senders choose channels and sample_rate, so the set must not grow for ever


def prepare(settings: ReceiverSettings) -> None:
    """Compile or load the kernels for these settings."""
    if settings not in _warm:
        warm_up(settings)
        if len(_warm) >= _MAX_WARM:
            _warm.clear()
        _warm.add(settings)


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
