"""Where a discriminator leaves doubt, each burst is read again by sequence detection."""

from collections.abc import Sequence

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.equaliser import neighbours
from pfdemod.core.dsp.quality import SIGNAL_CLOSURE, closure
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.dsp.verdict import BLOCK, judge
from pfdemod.core.modems.modem import Symbols, concatenated, symbols_of
from pfdemod.core.modems.phase.detection import Detection, detect
from pfdemod.core.modems.phase.models import PhaseModel
from pfdemod.core.modems.phase.signatures import Guess, guess
from pfdemod.core.survey.bursts import RISE, Burst, find_bursts

WIDEST_HZ = 7000  # the deviation, with any tone
END = 40  # symbols by which a burst's ends may be misjudged
GOOD_SHAPE, WRONG_SHAPE = 0.06, 0.5  # shares of a spectrum that a model leaves unexplained
SHORTEST_PART, MOST_PARTS = 300, 3  # symbols; and parts of a burst whose spectra are tried

FITTING = 0.015  # the most misfit of a model that fits: 7 degrees
# A discriminator's errors are clicks, which hardly show in its eye. At a modulation index of 1 that is up to
# 1.45 times less closed than the search's, and yet has more errors.
FLATTERY = 1.7
READABLE = 0.1  # a closure at which frames come through


class Rereader:
    def __init__(self, models: Sequence[PhaseModel], baud: float, period: float) -> None:
        self._models, self._period, self._reach = models, period, 2 + 2 * WIDEST_HZ / baud

    def improve(self, symbols: Symbols, samples: IQ) -> Symbols:
        """`symbols` are the discriminator's. They stay wherever the search cannot be trusted to do better."""
        if _leaves_nothing(symbols):
            return symbols
        for burst in find_bursts(samples, self._period, self._reach):
            old = self._inside(symbols, burst)
            if not len(old) or judge(old).is_beyond_doubt or not (found := self._detect(samples, burst)):
                continue
            new = _as_symbols(found)
            if _is_better(self._inside(new, burst), old, found.misfit):
                symbols = self._spliced(symbols, new)
        return symbols

    def _inside(self, symbols: Symbols, burst: Burst) -> Floats:
        ends = burst.start + END * self._period, burst.stop - END * self._period
        return symbols.rows(*np.searchsorted(symbols.times, ends).tolist()).soft

    def _detect(self, samples: IQ, burst: Burst) -> Detection | None:
        start, stop = max(burst.start - round(END * self._period), 0), burst.stop + round(END * self._period)
        spectrum = self._spectrum(samples[start:stop])
        first = self._guess(spectrum, burst)
        count = min(spectrum.duration // SHORTEST_PART, MOST_PARTS)
        if count > 1 and (not first or first.misfit > GOOD_SHAPE):  # a long preamble has a shape of its own
            parts = map(self._spectrum, np.array_split(samples[start:stop], count)[1:])
            guesses = filter(None, (first, *(self._guess(part, burst) for part in parts)))
            first = min(guesses, key=lambda each: each.misfit, default=None)
        if not first or first.misfit > WRONG_SHAPE:
            return None
        found = detect(spectrum, self._period, first.model, first.carrier)
        return found._replace(times=start + found.times) if found else None

    def _spectrum(self, samples: IQ) -> Spectrum:
        return Spectrum(samples, self._period, keep_offset=True)

    def _guess(self, spectrum: Spectrum, burst: Burst) -> Guess | None:
        return guess(spectrum, burst.strongest, self._reach, self._models)

    def _spliced(self, old: Symbols, new: Symbols) -> Symbols:
        ends = new.times[0] - self._period / 2, new.times[-1] + self._period / 2
        start, stop = np.searchsorted(old.times, ends).tolist()
        return concatenated([old.rows(0, start), new, old.rows(stop)])


def _as_symbols(found: Detection) -> Symbols:
    before, after = neighbours(found.soft, [-1, 1])
    return symbols_of(found.times, [found.soft, (after - before) / 4], found.carrier, found.envelope)


def _is_better(new: Floats, old: Floats, misfit: float) -> bool:
    """With a model that does not fit, a search can be sure and wrong."""
    ours, theirs = (float(np.median(closure(soft))) for soft in (new, old))
    return theirs > min(ours / FLATTERY if misfit < FITTING else max(ours, READABLE), SIGNAL_CLOSURE)


def _leaves_nothing(symbols: Symbols) -> bool:
    """What is heard is beyond doubt, and where nothing is heard for three blocks, the channel is quiet."""
    verdict = judge(symbols.soft)
    if not verdict.is_beyond_doubt:
        return False
    power = np.square(symbols.envelope[: len(verdict.heard) * BLOCK]).reshape(-1, BLOCK).mean(1)
    missed = ~verdict.heard & (power > 1 + RISE)
    return not (missed[2:] & missed[1:-1] & missed[:-2]).any()
