"""One radio signal: a front end, a decision and a framing."""

from collections import deque
from typing import Any

from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.modems.modem import Symbols, concatenated
from pfdemod.protocols.framings.framing import Found
from pfdemod.receiver.decision import Decision
from pfdemod.receiver.framer import Framer
from pfdemod.receiver.front_end import FrontEnd
from pfdemod.receiver.hints import Hints
from pfdemod.receiver.measures import measure
from pfdemod.receiver.output import Frame, Reception, joined, nothing
from pfdemod.receiver.settings import ReceiverSettings

BRIDGED_SYMBOLS = 32  # a gap this short is filled in, so that the clock and the carrier run on


class Link:
    """The decision meets whole segments, so when it learns a frame does not depend on chunking."""

    def __init__(
        self, settings: ReceiverSettings, demodulator: Demodulator, framer: Framer | None, index: int
    ) -> None:
        if not (settings.modulation and settings.baud and settings.sample_rate):
            raise SettingsError(f"modulation = {settings.modulation!r} needs sample_rate")
        self._settings, self._baud, self._rate = settings, settings.baud, settings.sample_rate
        self._period = self._rate / self._baud
        self._front_end = FrontEnd(
            settings.modulation, self._baud, self._rate, settings.channels, settings.carrier or 0, index
        )
        self._decision, self._framer, self._hints = Decision(demodulator), framer, Hints(settings)
        self._ready: deque[Reception] = deque()
        self._recent: deque[Symbols] = deque()  # as far back as a frame can start
        self._begin(index, round(index / self._period))

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, self._settings.channels)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but with a modulation the input is samples")
        if self._needs_hint:
            self._hints.see_samples(reals)
        self._decide(self._front_end.push(reals))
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
        self._decision.demodulator.skip(lost)
        self._begin(self._front_end.index + n, self._index + lost)

    def restart(self, index: int) -> None:
        self._decide(self._front_end.flush())
        self._decision.demodulator.restart()
        self._begin(index, round(index / self._period))

    def stats(self) -> dict[str, Any]:
        saw_flags = bool(self._framer and self._framer.p_star is not None)
        return {
            "invalid": self._front_end.invalid,
            "hint": self._hints.hint(saw_flags) if self._needs_hint else None,
        }

    @property
    def _needs_hint(self) -> bool:
        return not (self._framer.frames if self._framer else self._hints.saw_signal)

    def _begin(self, input_index: int, index: int) -> None:
        self._front_end.begin(input_index)
        self._origin = self._index = index
        self._recent.clear()
        if self._framer:
            self._framer.begin()

    def _decide(self, segments: list[Symbols]) -> None:
        for symbols in segments:
            if self._needs_hint:
                self._hints.see_symbols(symbols)
            out = self._decision.decide(symbols)
            index, self._index = self._index, self._index + len(out.bits)
            frames = []
            if self._framer:
                while sum(len(each.times) for each in self._recent) > 2 * self._framer.framing.longest:
                    self._recent.popleft()
                self._recent.append(symbols)
                frames = self._take(self._framer.push(out.llr))
            start = self._start_of(symbols)
            self._ready.append(Reception(index, start, out.bits, out.llr, out.frame_starts, frames))

    def _take(self, found: list[Found]) -> list[Frame]:
        if not found:
            return []
        first = found[0].start
        since = self._last(self._index - self._origin - first)
        heard = [since.rows(each.start - first, each.stop - first) for each in found]
        self._decision.learn([(symbols, each.symbols) for symbols, each in zip(heard, found, strict=True)])
        return list(map(self._described, found, heard))

    def _described(self, found: Found, heard: Symbols) -> Frame:
        settings, index = self._settings, self._start_of(heard)
        return Frame(
            found.data,
            index,
            index / self._rate,
            str(settings.framing),
            found.corrected,
            settings.modulation,
            *measure(heard, self._rate, self._baud),
        )

    def _last(self, count: int) -> Symbols:
        parts: list[Symbols] = []
        while sum(len(each.times) for each in parts) < count:
            parts.insert(0, self._recent[-1 - len(parts)])
        return concatenated(parts).rows(-count)

    def _start_of(self, symbols: Symbols) -> int:
        return max(0, round(float(symbols.times[0]) - self._period / 2))
