"""One burst's band, cut into symbols. Frequencies are in bauds, and times in nominal symbols."""

import math

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.modems.occupancy import noise_near
from pfdemod.core.modems.phase.products import product

FLAT, STOP = 0.4, 1.0  # beyond the signal's half width


class Channel:
    """`steps` samples stand for a symbol. Without its modulation, those of a strong signal sum to 1."""

    def __init__(self, spectrum: Spectrum, period: float, centre: float, half_width: float) -> None:
        """`period` is the nominal one, in samples. The spectrum's own is rounded."""
        stretch = period / spectrum.samples_per_symbol
        self.centre, self.length = spectrum.nearest(centre) * stretch, int(spectrum.duration / stretch)
        self.steps = max(math.ceil(2 * half_width + FLAT + STOP), 4)  # so that the noise hardly aliases
        rate = fft.next_fast_len(2 * self.steps)
        band = spectrum.band(centre, half_width + FLAT, half_width + STOP, rate)
        size = math.sqrt(np.vdot(band, band).real / len(band)) + TINY
        self._band, self._scale = band * (1 / (size * self.steps)), stretch * rate / OVERSAMPLING
        density = noise_near(spectrum, centre, half_width + 2 * STOP)
        self.noise = spectrum.noise_in_band(density, 0.5, 0.5, rate) / size  # in a symbol's sum

    def symbols(self, times: Doubles) -> IQ:
        """(symbols, steps), for those that have these middles."""
        places = np.add.outer((np.arange(self.steps) + 0.5) / self.steps - 0.5, times).T.ravel()
        return sample_at(self._band, places * self._scale).reshape(-1, self.steps)


def lowered(symbols: IQ, offsets: Doubles) -> IQ:
    """By a frequency for each symbol."""
    steps = symbols.shape[1]
    return turn_back(symbols.ravel(), (offsets / steps).repeat(steps).cumsum()).reshape(-1, steps)


def correlated(symbols: IQ, phasors: IQ) -> tuple[IQ, IQ]:
    """Each symbol with each waveform; and the phasor at which each waveform ends."""
    return product(symbols, phasors[:, :-1].conj().T.copy()), phasors[:, -1].copy()
