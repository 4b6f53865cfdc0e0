"""Where a discriminator leaves doubt, each burst is read again by sequence detection."""

from collections.abc import Sequence

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.equaliser import neighbours
from pfdemod.core.dsp.quality import SIGNAL_CLOSURE, closure
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.dsp.verdict import BLOCK, judge
from pfdemod.core.modems.modem import Symbols, concatenated, symbols_of
from pfdemod.core.modems.phase_models import PhaseModel
from pfdemod.core.modems.sequence import detect
from pfdemod.core.modems.signatures import guess
from pfdemod.core.survey.bursts import RISE, Burst, find_bursts

WIDEST_HZ = 7000  # the deviation, with any tone
END = 40  # symbols by which a burst's ends may be misjudged
MISFIT = 0.5  # of a spectrum, beyond which no model is worth a search
# A discriminator's errors are clicks, which hardly show in its eye. At a modulation index of 1 that is up to
# 1.45 times less closed than the search's, and yet has several times the errors.
FLATTERY = 1.6


class Rereader:
    def __init__(self, models: Sequence[PhaseModel], baud: float, period: float) -> None:
        self._models, self._period, self._reach = models, period, 2 + 2 * WIDEST_HZ / baud

    def improve(self, symbols: Symbols, samples: IQ) -> Symbols:
        """The discriminator's symbols stay where they show a signal, and show it more clearly."""
        if _leaves_nothing(symbols):
            return symbols
        for burst in find_bursts(samples, self._period, self._reach):
            old = self._inside(symbols, burst)
            if not len(old) or judge(old).is_beyond_doubt:
                continue
            new = self._read(samples, burst)
            if new and not _is_clearer(old, self._inside(new, burst)):
                symbols = self._spliced(symbols, new)
        return symbols

    def _inside(self, symbols: Symbols, burst: Burst) -> Floats:
        ends = burst.start + END * self._period, burst.stop - END * self._period
        return symbols.rows(*np.searchsorted(symbols.times, ends).tolist()).soft

    def _read(self, samples: IQ, burst: Burst) -> Symbols | None:
        start, stop = max(burst.start - round(END * self._period), 0), burst.stop + round(END * self._period)
        spectrum = Spectrum(samples[start:stop], self._period, keep_offset=True)
        first = guess(spectrum, burst.strongest, self._reach, self._models)
        if not first or first.misfit > MISFIT:
            return None
        period = self._period / spectrum.samples_per_symbol
        if not (found := detect(spectrum, period, first.model, first.carrier)):
            return None
        before, after = neighbours(found.soft, [-1, 1])
        times = start + found.times * spectrum.samples_per_symbol
        carrier = (found.carrier * period).astype(np.float32)
        return symbols_of(times, [found.soft, (after - before) / 4], carrier, found.envelope)

    def _spliced(self, old: Symbols, new: Symbols) -> Symbols:
        ends = new.times[0] - self._period / 2, new.times[-1] + self._period / 2
        start, stop = np.searchsorted(old.times, ends).tolist()
        return concatenated([old.rows(0, start), new, old.rows(stop)])


def _is_clearer(old: Floats, new: Floats) -> bool:
    return bool(np.median(closure(old)) < min(np.median(closure(new)) / FLATTERY, SIGNAL_CLOSURE))


def _leaves_nothing(symbols: Symbols) -> bool:
    """What is heard is beyond doubt, and where nothing is heard for two blocks, the channel is quiet."""
    verdict = judge(symbols.soft)
    if not verdict.is_beyond_doubt:
        return False
    power = np.square(symbols.envelope[: len(verdict.heard) * BLOCK]).reshape(-1, BLOCK).mean(1)
    missed = ~verdict.heard & (power > 1 + RISE)
    return not (missed[2:] & missed[1:-1] & missed[:-2]).any()
