"""The last seconds of a band, from which any place can be cut once a burst there is over."""

import math
from typing import NamedTuple

from scipy import fft

from pfdemod.core.arrays import IQ
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.filter_bank import GRID, Downconverter, Passband, Step
from pfdemod.receiver.band.delivery import Spectra

MOST_STEPS, FEWEST_STEPS, MOST_BYTES = 6, 2, 100e6
FLAT = 0.6  # of the way from a cut's centre to its stop band


class Cut(NamedTuple):
    samples: IQ
    rate: float
    noise: float  # a sample's power, were it white
    start: int  # the input sample of its first
    centre: float  # Hz


class Recent:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._steps: list[Step] = []

    def add(self, spectra: Spectra) -> None:
        self._newest, step = spectra, spectra.step
        self._most = min(max(int(MOST_BYTES / step.spectra.nbytes), FEWEST_STEPS), MOST_STEPS)
        self._steps = [*self._steps, step][-self._most :]

    def keep_from(self, index: int) -> None:
        """And the newest step, in which a burst may have begun unseen."""
        self._steps = [each for each in self._steps[:-1] if self._index(each.stop) > index] + self._steps[-1:]

    def is_slipping_away(self, index: int) -> bool:
        return len(self._steps) == self._most and index < self._index(self._steps[0].stop)

    def cut(self, emission: Emission, reach: float, oversampling: float) -> Cut:
        """Up to `reach` Hz from its centre."""
        _, floor, origin, hop = self._newest
        wide = len(floor)
        bin_hz = self.rate / wide
        bins = min(reach / bin_hz, wide / 2)
        size = min(2 * GRID * fft.next_fast_len(math.ceil(oversampling * bins / GRID)), wide)
        middle = (emission.centre or 0) / bin_hz + wide // 2
        tuner = Downconverter(size, middle)
        start = max((emission.start - origin) // hop, self._steps[0].start)
        stop = max(min(-((origin - emission.stop) // hop), self._steps[-1].stop), start + 1)
        slope = (1 - FLAT) * bins
        band = Passband(middle - FLAT * bins, middle + FLAT * bins, slope, slope, 0)
        samples = tuner.take(self._steps, start, stop, band)
        noise = float(floor[min(round(middle), wide - 1)]) * size / wide
        return Cut(samples, size * bin_hz, noise, self._index(start), (tuner.centre - wide // 2) * bin_hz)

    def _index(self, row: int) -> int:
        return self._newest.origin + row * self._newest.hop
