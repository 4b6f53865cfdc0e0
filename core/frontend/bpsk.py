"""BPSK, on an audio carrier or as I/Q."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ
from pfdemod.core.frontend.carrier import carrier_turns, find_signal
from pfdemod.core.frontend.clock import sample_at, symbol_times
from pfdemod.core.frontend.equaliser import LEVEL_SPAN, equalise, in_doubt, interference, neighbours
from pfdemod.core.frontend.lines import turn_back
from pfdemod.core.frontend.smoothing import level
from pfdemod.core.frontend.spectrum import Spectrum
from pfdemod.core.frontend.symbols import Symbols

FLAT, STOP = 0.3, 0.85  # bauds


def recover(samples: NDArray[Any], samples_per_symbol: float, other_beam: IQ | None = None) -> Symbols:
    """Gives I and Q for each symbol, and then the other beam's, which shares the timing and the carrier."""
    spectrum = Spectrum(samples - samples.mean(), samples_per_symbol)
    centre, clock = find_signal(spectrum)
    band = spectrum.band(centre, FLAT, STOP)
    times = symbol_times(clock)
    middles, edges = sample_at(band, times), sample_at(band, times + 0.5)
    gain = 1 / level(np.abs(middles) ** 2, LEVEL_SPAN)
    turns = carrier_turns(middles * gain)
    middles, edges = turn_back(middles * gain, turns), turn_back(edges * gain, turns + np.gradient(turns) / 2)

    taps = neighbours(middles.real, [-1, 1]) + neighbours(edges.real, [-1, 0])
    rest = [middles.imag]
    if other_beam is not None:
        band = Spectrum(other_beam - other_beam.mean(), samples_per_symbol).band(centre, FLAT, STOP)
        other = turn_back(sample_at(band, times) * gain, turns)
        taps += [other.real, other.imag]
        other /= 4 * level(np.abs(other) ** 2, LEVEL_SPAN)
        rest += [other.real, other.imag]

    soft = equalise(middles.real.copy(), taps)
    if in_doubt(soft):
        taps += neighbours(middles.real, [-3, -2, 0, 2, 3]) + neighbours(edges.real, [-2, 1])
        # A filter that is lopsided about the carrier moves part of each pulse into Q.
        taps += neighbours(middles.imag, [-1, 1]) + neighbours(edges.imag, [-1, 0])
        soft = equalise(soft, taps + interference(soft))
    return Symbols(times * spectrum.samples_per_symbol, np.stack([soft, *rest], axis=1))
