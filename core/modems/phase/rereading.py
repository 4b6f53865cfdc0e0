"""Where a discriminator leaves doubt, each burst is read again by sequence detection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.equaliser import neighbours
from pfdemod.core.dsp.presence import Presence, presence
from pfdemod.core.dsp.quality import SIGNAL_CLOSURE, closure
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.dsp.verdict import BLOCK, judge
from pfdemod.core.modems.modem import Symbols, best_of, concatenated, symbols_of
from pfdemod.core.modems.phase.bursts import RISE, Burst, find_bursts
from pfdemod.core.modems.phase.detection import detect
from pfdemod.core.modems.phase.models import Family
from pfdemod.core.modems.phase.signatures import guess

WIDEST_HZ = 7000  # the deviation, with any tone
END = 40  # symbols by which a burst's ends may be misjudged
GOOD_SHAPE, WRONG_SHAPE = 0.06, 0.5  # shares of a spectrum that a model leaves unexplained
SHORTEST_PART, MOST_PARTS = 300, 3  # symbols; and parts of a burst whose spectra are tried

MOST = 0.75  # of what was in doubt. Once the search has settled more, further discriminators are spared
# A discriminator's errors are clicks, which hardly show in its eye. At a modulation index of 1 that is up to
# 1.8 times less closed than the search's, and yet has more errors.
FLATTERY = 2.2
READABLE = 0.1  # a closure at which frames come through


class _Attempt(NamedTuple):
    burst: Burst
    symbols: Symbols
    closure: float
    fits: bool


class Rereader:
    def __init__(self, families: Sequence[Family], baud: float, period: float) -> None:
        """The spectrum chooses a model within each family, and the search between them."""
        self._families, self._period, self._reach = families, period, 2 + 2 * WIDEST_HZ / baud

    def read(self, samples: IQ, readings: Iterator[Symbols]) -> Symbols:
        """`readings` are a discriminator's, and lazy. They stay where the search cannot be trusted."""
        symbols = next(readings)
        if _leaves_nothing(symbols):
            return symbols
        bursts = find_bursts(samples, self._period, self._reach)
        doubtful = [burst for burst in bursts if self._is_in_doubt(symbols, burst)]
        attempts = list(filter(None, (self._best_attempt(samples, burst) for burst in doubtful)))
        settled = [each.burst for each in attempts if each.fits and each.closure < SIGNAL_CLOSURE]
        if _length(settled) <= MOST * _length(doubtful):
            symbols = best_of(symbols, readings)
        for burst, new, ours, fits in attempts:
            if self._is_in_doubt(symbols, burst) and (fits or not self._is_at_another_baud(symbols, burst)):
                theirs = self._closure(symbols, burst)
                # With a model that does not fit, a search can be sure and wrong.
                if theirs > min(ours / FLATTERY if fits else max(ours, READABLE), SIGNAL_CLOSURE):
                    symbols = self._spliced(symbols, new)
        return symbols

    def _is_in_doubt(self, symbols: Symbols, burst: Burst) -> bool:
        soft = self._inside(symbols, burst).soft
        return len(soft) > 0 and not judge(soft).is_beyond_doubt

    def _is_at_another_baud(self, symbols: Symbols, burst: Burst) -> bool:
        """The search's clock is a straight line, which would hide that."""
        inside = self._inside(symbols, burst)
        return presence(inside.times, inside.soft) is Presence.OTHER_RATE

    def _closure(self, symbols: Symbols, burst: Burst) -> float:
        closures = np.sort(closure(self._inside(symbols, burst).soft))
        return float(closures[len(closures) // 2])

    def _inside(self, symbols: Symbols, burst: Burst) -> Symbols:
        ends = burst.start + END * self._period, burst.stop - END * self._period
        return symbols.rows(*np.searchsorted(symbols.times, ends).tolist())

    def _best_attempt(self, samples: IQ, burst: Burst) -> _Attempt | None:
        attempts = filter(None, (self._attempt(samples, burst, family) for family in self._families))
        return min(attempts, key=lambda each: each.closure, default=None)

    def _attempt(self, samples: IQ, burst: Burst, family: Family) -> _Attempt | None:
        start, stop = max(burst.start - round(END * self._period), 0), burst.stop + round(END * self._period)
        spectrum = self._spectrum(samples[start:stop])
        first = guess(spectrum, burst.strongest, self._reach, family)
        count = min(spectrum.duration // SHORTEST_PART, MOST_PARTS)
        if count > 1 and (not first or first.misfit > GOOD_SHAPE):  # a long preamble has a shape of its own
            parts = map(self._spectrum, np.array_split(samples[start:stop], count)[1:])
            guesses = first, *(guess(part, burst.strongest, self._reach, family) for part in parts)
            first = min(filter(None, guesses), key=lambda each: each.misfit, default=None)
        if not first or first.misfit > WRONG_SHAPE:
            return None
        if not (found := detect(spectrum, self._period, first.model, first.carrier)):
            return None
        before, after = neighbours(found.soft, [-1, 1])
        values = found.soft, (after - before) / 4
        symbols = symbols_of(start + found.times, values, found.carrier, found.envelope)
        return _Attempt(burst, symbols, self._closure(symbols, burst), found.fits)

    def _spectrum(self, samples: IQ) -> Spectrum:
        return Spectrum(samples, self._period, keep_offset=True)

    def _spliced(self, old: Symbols, new: Symbols) -> Symbols:
        ends = new.times[0] - self._period / 2, new.times[-1] + self._period / 2
        start, stop = np.searchsorted(old.times, ends).tolist()
        return concatenated([old.rows(0, start), new, old.rows(stop)])


def _length(bursts: list[Burst]) -> int:
    return sum(burst.stop - burst.start for burst in bursts)


def _leaves_nothing(symbols: Symbols) -> bool:
    """What is heard is beyond doubt, and where nothing is heard for three blocks, the channel is quiet."""
    verdict = judge(symbols.soft)
    if not verdict.is_beyond_doubt:
        return False
    power = np.square(symbols.envelope[: len(verdict.heard) * BLOCK]).reshape(-1, BLOCK).mean(1)
    missed = ~verdict.heard & (power > 1 + RISE)
    return not (missed[2:] & missed[1:-1] & missed[:-2]).any()
