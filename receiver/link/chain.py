"""The receive chain of one mode: tuned, cleaned and demodulated by segments, then decided and framed."""

from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.combining.soft import Soft
from pfdemod.core.decision.demodulator import Decisions
from pfdemod.core.dsp.presence import Presence, presence
from pfdemod.core.dsp.quality import REDEEMABLE_CLOSURE, Quality
from pfdemod.core.modems.modem import Symbols, concatenated
from pfdemod.protocols.framings.framing import RISK, Found
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.collisions import Collisions, Heard
from pfdemod.receiver.link.decision import Decision
from pfdemod.receiver.link.framer import Framer
from pfdemod.receiver.link.gauges import Gauges, Measures
from pfdemod.receiver.link.reading import Effort, SegmentReader
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.link.segments import MIN_CORE, Piece, SegmentJoiner
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, frame_of
from pfdemod.receiver.settings import ReceiverSettings


class Stretch(NamedTuple):
    """What one segment came to."""

    start: int  # input samples
    stop: int
    piece: Piece
    decisions: Decisions
    frames: list[Frame]
    presence: Presence  # by the eye alone
    is_vouched: bool  # by a frame in it, or by a coded one just before
    saw_idle: bool
    saw_sync: bool

    @property
    def is_recognised(self) -> bool:
        return self.is_vouched or self.saw_idle or self.saw_sync

    @property
    def is_present(self) -> bool:
        return self.is_recognised or self.presence is Presence.SIGNAL


class Chain:
    """The decision meets whole segments, so when it learns a frame does not depend on chunking."""

    def __init__(
        self, settings: ReceiverSettings, mode: Mode, rate: float, index: int, effort: Effort = Effort.FULL
    ) -> None:
        """`mode` says what to listen for. In a search, `rate` is that of a channel that is tuned already."""
        self._mode, self._rate = mode, rate
        self.period, modem = self._rate / mode.baud, FAMILIES[mode.modulation].modem
        is_tuned = settings.channels == 1 or (settings.searches and settings.channels == 2)
        carrier = None if is_tuned else settings.carrier
        self.tuner = Tuner(mode.baud, rate, settings.channels, carrier or 0)
        self._modem = modem(mode.baud, self._rate / self.tuner.factor, Effort.THOROUGH in effort)
        # In a search a damaged frame meets only its own framing, so each may risk as much as if alone.
        risk = RISK * (len(mode.framings) if settings.searches else 1)
        self.framer = Framer(framing, risk) if (framing := mode.framing) else None
        self.reader = SegmentReader(self._modem, settings.channels, framing, effort, carrier is not None)
        self._joiner = SegmentJoiner(self._modem, settings.channels, self.reader.read)
        values = modem.values(settings.channels // 2)
        self.decision = Decision(settings.for_decision(values), is_shown=not settings.searches)
        self.gauges = Gauges(self._modem, self.tuner.centre)
        self.delay = round(self._joiner.delay * self.tuner.factor)  # in input samples
        self.needs_an_eye = False  # as when the signal is known to be strong
        self._uncovered = 0
        self._vouched = 0  # symbols for which a frame still shows that the signal is there
        self._recent: deque[Symbols] = deque()  # as far back as a frame can start
        self.begin(index)

    def begin(self, index: int) -> None:
        """The next sample has this index, and does not follow on from the last."""
        self._origin, self._count, self._reading = index, 0, object()
        self._recent.clear()
        if self.framer:
            self.framer.begin()
            self._collisions = Collisions(self._modem, self.framer.framing, self.framer.risk)

    def push(self, samples: NDArray[Any]) -> list[Stretch]:
        return [each for band in self.tuner.push(samples) for each in self._read(self._joiner.push(band))]

    def bridge(self, count: int) -> list[Stretch]:
        """Zeros fill a short gap, so that the clock and the carrier run on."""
        return list(self._read(self._joiner.push(self.tuner.silence(count))))

    def drain(self) -> list[Stretch]:
        """All that is held. `begin` must come next."""
        return list(self._read(self._joiner.push(self.tuner.flush()) + self._joiner.flush(), are_last=True))

    def foresee(self) -> list[Stretch]:
        """What `drain` would give."""
        return deepcopy(self).drain()

    def span_of(self, symbols: Symbols) -> range:
        """In input samples."""
        first, last = (self._origin + float(symbols.times[k]) * self.tuner.factor for k in (0, -1))
        return range(max(0, round(first - self.period / 2)), round(last + self.period / 2))

    def run_of(self, stretch: Stretch) -> Run:
        """For a stretch that has come since the last `begin`."""
        symbols, rate = stretch.piece.symbols, self._rate
        times = (self._origin + symbols.times * self.tuner.factor) / rate
        soft = Soft(times, stretch.decisions.llr, self.tuner.centre + self._mode.baud * symbols.carrier)
        return Run(self._reading, self._mode, soft, self.delay / rate, stretch.is_present)

    def stats(self, tuned: float = 0) -> dict[str, Any]:
        return self.gauges.stats(tuned) | self.decision.stats() | {"uncovered": self._uncovered}

    def _read(self, pieces: list[Piece], are_last: bool = False) -> Iterator[Stretch]:
        for piece in pieces:
            out, framer, span = self.decision.decide(piece.symbols), self.framer, self.span_of(piece.symbols)
            self._remember(piece.symbols)
            is_last = are_last and piece is pieces[-1]
            is_shut = self.needs_an_eye and Quality(piece.symbols.soft).closure.min() > REDEEMABLE_CLOSURE
            llr = np.zeros_like(out.llr) if is_shut else out.llr  # in which no framing finds anything to try
            heard = self._find_frames(framer, piece, llr, is_last) if framer else []
            measures = [self.gauges.measure(each.symbols) for each in heard]
            frames = list(map(self._described, heard, measures))
            signs = (framer.saw_idle, framer.saw_sync) if framer else (False, False)
            judged = self._judge(piece.symbols, heard)
            stretch = Stretch(span.start, span.stop, piece, out, frames, *judged, *signs)
            self.gauges.see(piece, measures[-1] if measures else None, stretch.is_present)
            if framer and not stretch.is_present:
                framer.lose_signal()
            yield stretch

    def _remember(self, symbols: Symbols) -> None:
        reach = self.framer.framing.longest if self.framer else 0
        while (
            len(self._recent) > 1
            and sum(len(each.times) for each in self._recent) - len(self._recent[0].times) > reach
        ):
            self._recent.popleft()
        self._recent.append(symbols)
        self._count += len(symbols.times)

    def _judge(self, symbols: Symbols, heard: list[Heard]) -> tuple[Presence, bool]:
        self._vouched -= len(symbols.times)
        if heard:
            # Under a code the eye may be shut, and the next frame must be whole before it can vouch.
            last = heard[-1].found
            self._vouched = len(last.symbols) * (last.corrected > 0 and not last.repaired)
            return Presence.SIGNAL, True
        if len(symbols.times) < MIN_CORE // 2:  # the end of a stream, too short to judge alone
            symbols = concatenated(list(self._recent)[-2:]).rows(-MIN_CORE)
        return presence(symbols.times, symbols.soft), self._vouched > 0

    def _find_frames(self, framer: Framer, piece: Piece, llr: Floats, is_last: bool) -> list[Heard]:
        heard = [Heard(found, self._symbols_of(found)) for found in framer.push(llr, is_last)]
        if heard:
            self.decision.learn([(each.symbols, each.found.symbols) for each in heard])
        beneath = self._collisions.uncover(piece, heard)
        self._uncovered += len(beneath)
        return sorted(heard + beneath, key=lambda each: each.symbols.times[0])

    def _symbols_of(self, found: Found) -> Symbols:
        parts: list[Symbols] = []
        first = self._count
        while first > found.start:
            parts.insert(0, self._recent[-1 - len(parts)])
            first -= len(parts[0].times)
        return (concatenated(parts) if len(parts) > 1 else parts[0]).rows(
            found.start - first, found.stop - first
        )

    def _described(self, heard: Heard, measures: Measures) -> Frame:
        span = self.span_of(heard.symbols)
        return frame_of(
            heard.found, span.start, span.stop, span.start / self._rate, self._mode.modulation, *measures
        )
