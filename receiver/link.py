"""One radio signal: tuned, cleaned and demodulated a segment at a time, then decided and framed."""

from collections import deque
from copy import deepcopy
from typing import Any

from numpy.typing import ArrayLike

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.dsp.presence import Presence, presence
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.modems.modem import Symbols, concatenated
from pfdemod.core.modems.registry import MODEMS
from pfdemod.protocols.framings.framing import RISK, Found
from pfdemod.protocols.hints import hint_stats
from pfdemod.receiver.collisions import LONGEST, Collisions, Heard
from pfdemod.receiver.decision import Decision
from pfdemod.receiver.early import EarlyFrames
from pfdemod.receiver.framer import Framer
from pfdemod.receiver.gauges import Gauges, Measures
from pfdemod.receiver.hints import Hints
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.outbox import Outbox
from pfdemod.receiver.output import Frame, Reception, frame_of, undecided
from pfdemod.receiver.reading import SegmentReader
from pfdemod.receiver.segments import MARGIN, MIN_CORE, Piece, SegmentJoiner
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.tuner import Tuner

BRIDGED_SYMBOLS = 32  # a gap this short is filled in, so that the clock and the carrier run on


class Link:
    """The decision meets whole segments, so when it learns a frame does not depend on chunking."""

    def __init__(
        self, settings: ReceiverSettings, mode: Mode, index: int, risk: float = RISK, cleans: bool = True
    ) -> None:
        """`mode` says what to listen for, and `settings` all else. Its framings share the `risk`."""
        if not settings.sample_rate:
            raise SettingsError(f"modulation = {mode.modulation!r} needs sample_rate")
        self._settings, self.mode, self._rate = settings, mode, settings.sample_rate
        values = MODEMS[mode.modulation].values(settings.channels // 2)
        self.demodulator = demodulator = Demodulator(**vars(settings.for_decision(values)))
        framer = Framer(framing, risk) if (framing := mode.framing) else None
        self._period = self._rate / mode.baud
        self._tuner = Tuner(mode.baud, self._rate, settings.channels, settings.carrier or 0)
        self._modem = MODEMS[mode.modulation](mode.baud, self._rate / self._tuner.factor)
        reader = SegmentReader(self._modem, settings.channels, framer.framing if framer else None)
        self._joiner = SegmentJoiner(
            self._modem, settings.channels, reader.read if cleans else reader.read_quickly
        )
        self._decision, self.framer = Decision(demodulator), framer
        self._gauges, self._hints = (
            Gauges(self._modem, self._tuner.centre),
            Hints(settings, mode, self._tuner.reach),
        )
        self._early = EarlyFrames(round(MARGIN * self._period))
        self.delay = round(self._joiner.delay * self._tuner.factor)  # in input samples
        # The input samples up to which a signal was last there, and up to which a framing last knew it.
        self.heard_at: int | None = None
        self.recognised_at: int | None = None
        self._uncovered = 0
        self._vouched = 0  # symbols for which a frame or a sync word still shows that the signal is there
        self._present: bool | None = None  # whether the newest symbols hold a signal
        self._outbox = Outbox()
        self._recent: deque[Symbols] = deque()  # as far back as a frame can start
        self._begin(index, round(index / self._period))

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, self._settings.channels)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        self._hints.silence.see(reals, len(reals) / self._rate)
        self._input_index += len(reals)
        for band in self._tuner.push(reals):
            self._decide(self._joiner.push(band))
        return self._outbox.take(self._index, self._input_index)

    def peek(self) -> list[Frame]:
        """A copy of the link is flushed, so that nothing is committed."""
        frames = self._outbox.take_frames()
        if self.framer and self._early.looked_to < self._input_index:
            twin = deepcopy(self)
            early = self._early.offer(twin.flush().frames, self._input_index)
            self.heard_at, self.recognised_at = twin.heard_at, twin.recognised_at
            if early:
                self._present = True
                self._hints.see_success(0)
            frames += early
        return frames

    def flush(self) -> Reception:
        self._drain()
        return self._outbox.take(self._index, self._input_index)

    def skip(self, n: int) -> None:
        if n <= BRIDGED_SYMBOLS * self._period and self._input_index > self._input_origin:
            self._input_index += n
            self._decide(self._joiner.push(self._tuner.silence(n)))
            return
        self._drain()
        lost = round(n / self._period)
        self.demodulator.skip(lost)
        self._begin(self._input_index + n, self._index + lost)

    def restart(self, index: int) -> None:
        self._drain()
        self.demodulator.restart()
        self._begin(index, round(index / self._period))

    @property
    def state(self) -> str:
        """Only known symbols let the demodulator tell a signal from anything else with two levels."""
        if self._settings.sync:
            return self.demodulator.state
        return "untrained" if self._present is None else "locked" if self._present else "no-signal"

    def stats(self, tuned: float = 0) -> dict[str, Any]:
        return self._gauges.stats(tuned) | {
            **self._decision.stats(),
            "uncovered": self._uncovered,
            "invalid": self._tuner.invalid,
            **hint_stats(self._hints.hint()),
        }

    def _begin(self, input_index: int, index: int) -> None:
        """The next sample and the next symbol have these indices, and do not follow on from the last."""
        self._input_origin = self._input_index = input_index
        self._origin = self._index = index
        self._recent.clear()
        self._early.begin(input_index)
        if self.framer:
            self.framer.begin()
            self._collisions = Collisions(self._modem, self.framer.framing, self.framer.risk)

    def _drain(self) -> None:
        """Answer all that is held. Symbols go on being counted, but no frame spans a drain."""
        self._decide(self._joiner.push(self._tuner.flush()) + self._joiner.flush(), are_last=True)
        count = round((self._input_index - self._input_origin) / self._period)
        if count and self._index == self._origin:  # too few to be read
            self._outbox.put(undecided(self._index, self._input_origin, count))
            self.demodulator.skip(count)
            self._index += count
        self._begin(self._input_index, self._index)

    def _decide(self, pieces: list[Piece], are_last: bool = False) -> None:
        for piece in pieces:
            out = self._decision.decide(piece.symbols)
            index, self._index = self._index, self._index + len(out.bits)
            self._remember(piece.symbols)
            is_last = are_last and piece is pieces[-1]
            heard = self._find_frames(self.framer, piece, out.llr, is_last) if self.framer else []
            measures = [self._gauges.measure(each.symbols) for each in heard]
            self._judge(piece.symbols, heard)
            self._gauges.see(piece, measures[-1] if measures else None, bool(self._present))
            start, stop = self._start_of(piece.symbols), self._start_of(piece.symbols.rows(-1))
            self.heard_at = stop if self._present else self.heard_at
            if self.framer and (heard or self.framer.saw_idle or self.framer.saw_sync):
                self.recognised_at = stop
            # A frame can still be found beneath another, long after its end.
            settled = start - round(2 * LONGEST * self._period)
            frames = self._early.commit(list(map(self._described, heard, measures)), settled)
            self._outbox.put(Reception(index, start, out.bits, out.llr, out.frame_starts, frames))

    def _remember(self, symbols: Symbols) -> None:
        reach = self.framer.framing.longest if self.framer else 0
        while (
            len(self._recent) > 1
            and sum(len(each.times) for each in self._recent) - len(self._recent[0].times) > reach
        ):
            self._recent.popleft()
        self._recent.append(symbols)

    def _judge(self, symbols: Symbols, heard: list[Heard]) -> None:
        """Whether the signal is there now, and if so why it gives nothing."""
        seconds, framer = len(symbols.times) * self._period / self._rate, self.framer
        self._vouched -= len(symbols.times)
        if heard:
            # Under a code the eye may be shut, and the next frame must be whole before it can vouch.
            last = heard[-1].found
            self._vouched = len(last.symbols) * (last.corrected > 0 and not last.repaired)
            self._present = True
            self._hints.see_success(seconds)
            return
        if len(symbols.times) < MIN_CORE // 2:  # the end of a stream, too short to judge alone
            symbols = concatenated(list(self._recent)[-2:]).rows(-MIN_CORE)
        found = presence(symbols.times, symbols.soft)
        saw_idle, saw_sync = (framer.saw_idle, framer.saw_sync) if framer else (False, False)
        self._present = saw_idle or saw_sync or self._vouched > 0 or found is Presence.SIGNAL
        if self._vouched > 0 or (self._present and not framer):
            self._hints.see_success(seconds)
        else:
            self._hints.see_failure(seconds, symbols.soft, found, saw_idle, saw_sync)
        if framer and not self._present:
            framer.lose_signal()

    def _find_frames(self, framer: Framer, piece: Piece, llr: Floats, is_last: bool) -> list[Heard]:
        heard = [Heard(found, self._symbols_of(found)) for found in framer.push(llr, is_last)]
        if heard:
            self._decision.learn([(each.symbols, each.found.symbols) for each in heard])
        beneath = self._collisions.uncover(piece, heard)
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
        start, stop = (
            self._start_of(heard.symbols),
            self._start_of(heard.symbols.rows(-1)) + round(self._period),
        )
        return frame_of(heard.found, start, stop, start / self._rate, self.mode.modulation, *measures)

    def _start_of(self, symbols: Symbols) -> int:
        middle = self._input_origin + float(symbols.times[0]) * self._tuner.factor
        return max(0, round(middle - self._period / 2))
