"""The two ways from input to decisions: symbols as they come, or signal through a front end."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Doubles, Floats, Labels
from pfdemod.core.decision.demodulator import Decisions, Demodulator
from pfdemod.core.dsp.equaliser import slicer_llr
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.modems.symbols import Symbols
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.receiver.frames import Framer
from pfdemod.receiver.front_end import FrontEnd
from pfdemod.receiver.hints import Hints
from pfdemod.receiver.output import Packet, Reception, joined, nothing
from pfdemod.receiver.settings import ReceiverSettings

BRIDGED_SYMBOLS = 32  # a gap this short is filled in, so that the clock and the carrier run on
LESSON = 256  # the symbols learned from each frame: its last, since many frames share their first


class SymbolChain:
    def __init__(
        self, settings: ReceiverSettings, demodulator: Demodulator, framer: Framer | None, index: int
    ) -> None:
        self._demodulator, self._framer = demodulator, framer
        self._origin = self._index = index

    def process(self, samples: NDArray[Any], labels: Labels | None) -> Reception:
        out = self._demodulator.process(samples, labels)
        frames = self._framer.push(out.llr) if self._framer else []
        packets = [Packet(frame.data, self._origin + frame.start, frame.repaired) for frame in frames]
        index, self._index = self._index, self._index + len(out.bits)
        return Reception(index, index, out.bits, out.llr, out.frame_starts, packets)

    def flush(self) -> Reception:
        return nothing(self._index, self._index)

    def skip(self, n: int) -> None:
        self._demodulator.skip(n)
        self._begin(self._index + n)

    def restart(self, index: int) -> None:
        self._demodulator.restart()
        self._begin(index)

    def stats(self) -> dict[str, Any]:
        return {}

    def _begin(self, index: int) -> None:
        self._origin = self._index = index
        if self._framer:
            self._framer.begin()


class SignalChain:
    """The demodulator meets whole segments, so when it learns a frame does not depend on chunking."""

    def __init__(
        self, settings: ReceiverSettings, demodulator: Demodulator, framer: Framer | None, index: int
    ) -> None:
        if not (settings.modulation and settings.baud and settings.sample_rate):
            raise SettingsError(f"modulation = {settings.modulation!r} needs sample_rate")
        self._front_end = FrontEnd(
            settings.modulation,
            settings.baud,
            settings.sample_rate,
            settings.channels,
            settings.carrier or 0,
            index,
        )
        self._demodulator, self._framer, self._hints = demodulator, framer, Hints(settings)
        self._channels, self._period = settings.channels, settings.sample_rate / settings.baud
        self._ready: deque[Reception] = deque()
        self._recent: deque[tuple[Doubles, Floats, Bits]] = deque()  # as far back as a frame can start
        self._begin(index, round(index / self._period))

    def process(self, samples: NDArray[Any], labels: Labels | None) -> Reception:
        if labels is not None and (labels >= 0).any():
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        if samples.ndim != 2 or samples.shape[1] != self._channels:
            raise DataError(f"samples of shape {samples.shape} are not (n, {self._channels})")
        if self._puzzled:
            self._hints.see_samples(samples)
        self._decide(self._front_end.push(samples))
        # A reception's symbols are consecutive, so those after a gap wait for the next call.
        run: list[Reception] = []
        while self._ready and (not run or self._ready[0].index == run[-1].index + len(run[-1].bits)):
            run.append(self._ready.popleft())
        return joined(run) if run else nothing(self._index, self._front_end.index)

    def flush(self) -> Reception:
        self._decide(self._front_end.flush())
        rest = list(self._ready)
        self._ready.clear()
        return joined(rest) if rest else nothing(self._index, self._front_end.index)

    def skip(self, n: int) -> None:
        if n <= BRIDGED_SYMBOLS * self._period:
            self._decide(self._front_end.bridge(n))
            return
        self._decide(self._front_end.flush())
        lost = round(n / self._period)
        self._demodulator.skip(lost)
        self._begin(self._front_end.index + n, self._index + lost)

    def restart(self, index: int) -> None:
        self._decide(self._front_end.flush())
        self._demodulator.restart()
        self._begin(index, round(index / self._period))

    def stats(self) -> dict[str, Any]:
        saw_flags = bool(self._framer and self._framer.p_star is not None)
        return {
            "invalid": self._front_end.invalid,
            "hint": self._hints.hint(saw_flags) if self._puzzled else None,
        }

    @property
    def _puzzled(self) -> bool:
        return not (self._framer.frames if self._framer else self._hints.saw_signal)

    def _begin(self, input_index: int, index: int) -> None:
        self._front_end.begin(input_index)
        self._origin = self._index = index
        self._recent.clear()
        if self._framer:
            self._framer.begin()

    def _decide(self, segments: list[Symbols]) -> None:
        for symbols in segments:
            if self._puzzled:
                self._hints.see_symbols(symbols)
            out = self._demodulator.process(symbols.values)
            index, self._index = self._index, self._index + len(out.bits)
            packets = self._find_packets(self._framer, symbols, out) if self._framer else []
            start = self._start_of(symbols.times[0])
            self._ready.append(Reception(index, start, out.bits, out.llr, out.frame_starts, packets))

    def _find_packets(self, framer: Framer, symbols: Symbols, out: Decisions) -> list[Packet]:
        """A frame's symbols are known once its CRC holds, so the demodulator learns them."""
        while sum(len(bits) for _, _, bits in self._recent) > 2 * hdlc.MAX_BITS:
            self._recent.popleft()
        self._recent.append((*symbols, out.bits))
        frames = framer.push(out.llr, slicer_llr(symbols.soft))
        if not frames:
            return []
        first = frames[0].start
        times, values, decided = self._last(self._index - self._origin - first)
        lessons = []
        for frame in frames:
            rows = slice(frame.start - first, frame.stop - first)
            # NRZI holds in either polarity: keep to the demodulator's.
            inverted = 2 * np.count_nonzero(decided[rows] != frame.symbols) > len(frame.symbols)
            lessons.append((values[rows][-LESSON:], frame.symbols[-LESSON:] ^ np.uint8(inverted)))
        self._demodulator.learn(*map(np.concatenate, zip(*lessons, strict=True)))
        return [
            Packet(frame.data, self._start_of(times[frame.start - first]), frame.repaired) for frame in frames
        ]

    def _last(self, count: int) -> list[NDArray[Any]]:
        """The times, values and bits of the newest symbols."""
        parts: list[tuple[Doubles, Floats, Bits]] = []
        while sum(len(bits) for _, _, bits in parts) < count:
            parts.insert(0, self._recent[-1 - len(parts)])
        return [np.concatenate(column)[-count:] for column in zip(*parts, strict=True)]

    def _start_of(self, middle: float) -> int:
        return max(0, round(middle - self._period / 2))
