"""Finding a BPSK signal in a band, and following its carrier."""

import numpy as np

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.frontend.clock import clock_line, prominence
from pfdemod.core.frontend.equaliser import neighbours
from pfdemod.core.frontend.lines import follow
from pfdemod.core.frontend.smoothing import TINY, local_mean, smooth, unit
from pfdemod.core.frontend.spectrum import POWER_STEPS, Spectrum

MAX_OFFSET = 0.245  # bauds from the centre; squaring doubles it, and half the baud would alias
RIVALS = 2
SURE = 16  # a prominence that noise does not reach
RIVAL_MARGIN = 2
HOP = 32  # symbols between measurements of the frequency
PHASE_SPANS = (64, 16, 5)  # symbols


def find_signal(spectrum: Spectrum) -> tuple[float, IQ]:
    """The signal's centre and its clock line. A tone or a hill of noise may be louder, but has no clock."""
    loudest, *others = [(centre, clock_line(spectrum, centre)) for centre in _humps(spectrum)]
    if not others:
        return loudest
    rival = max(others, key=lambda found: prominence(found[1]))
    return rival if prominence(rival[1]) > max(SURE, RIVAL_MARGIN * prominence(loudest[1])) else loudest


def _humps(spectrum: Spectrum) -> list[float]:
    """The middles of humps a baud wide: the highest, then those that stand out most."""
    frequencies, power = spectrum.power()
    amplitude = np.sqrt(power)  # in which a tone counts for little
    height = smooth(amplitude, POWER_STEPS * 3 // 4)
    relief = height / (local_mean(amplitude, np.ones_like(amplitude), 2 * POWER_STEPS) + TINY)
    before, after = neighbours(relief, [-1, 1])
    tops = np.flatnonzero((relief >= before) & (relief >= after))
    tops = tops[np.abs(tops - height.argmax()) > POWER_STEPS // 4]
    chosen = [height.argmax(), *tops[np.argsort(-relief[tops])[:RIVALS]]]
    return [spectrum.nearest(frequency) for frequency in frequencies[chosen].tolist()]


def carrier_turns(symbols: IQ) -> Doubles:
    """The carrier's phase at each symbol, in turns, or half a turn from it. Squaring removes the data."""
    return follow(symbols * unit(symbols), 2 * MAX_OFFSET, HOP, PHASE_SPANS) / 2
