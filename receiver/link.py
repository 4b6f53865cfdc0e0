"""One radio signal: tuned, cleaned and demodulated a segment at a time, then decided and framed."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.modems.modem import Symbols, concatenated
from pfdemod.core.modems.registry import MODEMS
from pfdemod.protocols.framings.framing import Found
from pfdemod.receiver.collisions import Collisions, Heard
from pfdemod.receiver.decision import Decision
from pfdemod.receiver.framer import Framer
from pfdemod.receiver.gauges import Gauges, Measures
from pfdemod.receiver.hints import Hints
from pfdemod.receiver.output import Frame, Reception, joined, nothing
from pfdemod.receiver.reading import Reader
from pfdemod.receiver.segments import Piece, SegmentJoiner
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.tuner import Tuner

BRIDGED_SYMBOLS = 32  # a gap this short is filled in, so that the clock and the carrier run on


class Link:
    """The decision meets whole segments, so when it learns a frame does not depend on chunking."""

    def __init__(
        self, settings: ReceiverSettings, demodulator: Demodulator, framer: Framer | None, index: int
    ) -> None:
        if not (settings.modulation and settings.baud and settings.sample_rate):
            raise SettingsError(f"modulation = {settings.modulation!r} needs sample_rate")
        self._settings, self._rate = settings, settings.sample_rate
        self._period = self._rate / settings.baud
        self._tuner = Tuner(settings.baud, self._rate, settings.channels, settings.carrier or 0)
        self._modem = MODEMS[settings.modulation](settings.baud, self._rate / self._tuner.factor)
        reader = Reader(self._modem, settings.channels, framer.framing if framer else None)
        self._joiner = SegmentJoiner(self._modem, settings.channels, reader.read)
        self._decision, self._framer = Decision(demodulator), framer
        self._gauges, self._hints = (
            Gauges(self._modem, self._tuner.centre),
            Hints(settings, self._tuner.reach),
        )
        self._uncovered = 0
        self._ready: deque[Reception] = deque()
        self._recent: deque[Symbols] = deque()  # as far back as a frame can start
        self._begin(index, round(index / self._period))

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, self._settings.channels)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        if self._needs_hint:
            self._hints.see_samples(reals)
        self._push(reals)
        # A reception's symbols are consecutive, so those after a gap wait for the next call. Frames need not.
        run: list[Reception] = []
        while self._ready and (not run or self._ready[0].index == run[-1].index + len(run[-1].bits)):
            run.append(self._ready.popleft())
        reception = joined(run) if run else nothing(self._index, self._input_index)
        for waiting in self._ready:
            reception.frames.extend(waiting.frames)
            waiting.frames.clear()
        return reception

    def flush(self) -> Reception:
        self._drain()
        rest = list(self._ready)
        self._ready.clear()
        return joined(rest) if rest else nothing(self._index, self._input_index)

    def skip(self, n: int) -> None:
        if n <= BRIDGED_SYMBOLS * self._period:
            self._push(np.zeros((n, self._settings.channels), np.float32))
            return
        self._drain()
        lost = round(n / self._period)
        self._decision.demodulator.skip(lost)
        self._begin(self._input_index + n, self._index + lost)

    def restart(self, index: int) -> None:
        self._drain()
        self._decision.demodulator.restart()
        self._begin(index, round(index / self._period))

    def stats(self) -> dict[str, Any]:
        saw_flags = bool(self._framer and self._framer.p_star is not None)
        return self._gauges.stats() | {
            "uncovered": self._uncovered,
            "invalid": self._tuner.invalid,
            "hint": self._hints.hint(saw_flags) if self._needs_hint else None,
        }

    @property
    def _needs_hint(self) -> bool:
        return not (self._framer.frames if self._framer else self._hints.saw_signal)

    def _begin(self, input_index: int, index: int) -> None:
        """The next sample and the next symbol have these indices, and do not follow on from the last."""
        self._input_origin = self._input_index = input_index
        self._origin = self._index = index
        self._recent.clear()
        if self._framer:
            self._framer.begin()
            self._collisions = Collisions(self._modem, self._framer.framing)

    def _push(self, samples: NDArray[Any]) -> None:
        self._input_index += len(samples)
        for band in self._tuner.push(samples):
            self._decide(self._joiner.push(band))

    def _drain(self) -> None:
        """Answer all that is held. Symbols go on being counted, but no frame spans a drain."""
        self._decide(self._joiner.push(self._tuner.flush()) + self._joiner.flush())
        self._begin(self._input_index, self._index)

    def _decide(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if self._needs_hint:
                self._hints.see_symbols(piece.symbols)
            out = self._decision.decide(piece.symbols)
            index, self._index = self._index, self._index + len(out.bits)
            heard = self._find_frames(self._framer, piece, out.llr) if self._framer else []
            measures = [self._gauges.measure(each.symbols) for each in heard]
            self._gauges.see(piece, measures[-1] if measures else None)
            frames = list(map(self._described, heard, measures))
            start = self._start_of(piece.symbols)
            self._ready.append(Reception(index, start, out.bits, out.llr, out.frame_starts, frames))

    def _find_frames(self, framer: Framer, piece: Piece, llr: Floats) -> list[Heard]:
        while sum(len(each.times) for each in self._recent) > 2 * framer.framing.longest:
            self._recent.popleft()
        self._recent.append(piece.symbols)
        heard = [Heard(found, self._symbols_of(found)) for found in framer.push(llr)]
        if heard:
            self._decision.learn([(each.symbols, each.found.symbols) for each in heard])
        beneath = self._collisions.uncover(piece, heard)
        framer.count([each.found for each in beneath])
        self._uncovered += len(beneath)
        return sorted(heard + beneath, key=lambda each: each.symbols.times[0])

    def _symbols_of(self, found: Found) -> Symbols:
        parts: list[Symbols] = []
        first = self._index - self._origin
        while first > found.start:
            parts.insert(0, self._recent[-1 - len(parts)])
            first -= len(parts[0].times)
        return (concatenated(parts) if len(parts) > 1 else parts[0]).rows(
            found.start - first, found.stop - first
        )

    def _described(self, heard: Heard, measures: Measures) -> Frame:
        settings, found, index = self._settings, heard.found, self._start_of(heard.symbols)
        return Frame(
            found.data,
            index,
            index / self._rate,
            str(settings.framing),
            found.corrected,
            settings.modulation,
            *measures,
        )

    def _start_of(self, symbols: Symbols) -> int:
        middle = self._input_origin + float(symbols.times[0]) * self._tuner.factor
        return max(0, round(middle - self._period / 2))
