"""Input that is already one sample for each symbol: a decision, and perhaps a framing."""

from typing import Any

from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Decisions, Demodulator
from pfdemod.protocols.framings.framing import Found
from pfdemod.receiver.decoder import Decoder
from pfdemod.receiver.link.framer import Framer, p_star_of, stats_of
from pfdemod.receiver.link.outbox import Outbox
from pfdemod.receiver.output import Frame, Reception, frame_of
from pfdemod.receiver.settings import ReceiverSettings


class SymbolLink(Decoder):
    def __init__(
        self, settings: ReceiverSettings, demodulator: Demodulator, framer: Framer | None, index: int
    ) -> None:
        self._settings, self.demodulator, self.framer = settings, demodulator, framer
        self._origin = self._index = index
        self._outbox = Outbox()  # for what `lookahead` held when a gap came

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reception = self._received(self.demodulator.process(samples, labels))
        if not self._outbox:
            return reception
        self._outbox.put(reception)
        return self._outbox.take(self._index, self._index)

    def flush(self) -> Reception:
        self._outbox.put(self._received(self.demodulator.flush()))
        return self._outbox.take(self._index, self._index)

    def peek(self, since: int) -> list[Frame]:
        return []

    def skip(self, n: int) -> list[Frame]:
        self._outbox.put(self._received(self.demodulator.flush()))
        self.demodulator.skip(n)
        self._begin(self._index + n)
        return self._outbox.take_frames()

    def restart(self, index: int) -> list[Frame]:
        self._outbox.put(self._received(self.demodulator.flush()))
        self.demodulator.restart()
        self._begin(index)
        return self._outbox.take_frames()

    @property
    def state(self) -> str:
        return self.demodulator.state

    @property
    def p_star(self) -> float | None:
        return p_star_of(self.demodulator, self.framer)

    def stats(self) -> dict[str, Any]:
        return stats_of(self.demodulator, self.framer)

    def _received(self, out: Decisions) -> Reception:
        frames: list[Frame] = []
        if self.framer and len(out.llr):
            frames = [self._placed(found) for found in self.framer.push(out.llr)]
            if self.state == "no-signal":
                self.framer.lose_signal()
        index, self._index = self._index, self._index + len(out.bits)
        return Reception(index, index, out.bits, out.llr, out.frame_starts, frames)

    def _begin(self, index: int) -> None:
        self._origin = self._index = index
        if self.framer:
            self.framer.begin()

    def _placed(self, found: Found) -> Frame:
        index, rate = self._origin + found.start, self._settings.sample_rate
        stop, time = index + len(found.symbols), index / rate if rate else None
        return frame_of(found, index, stop, time)
