"""Finding a BPSK signal in a band, and following its carrier."""

import numpy as np

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.clock import SURE, clock_line, prominence
from pfdemod.core.dsp.equaliser import neighbours
from pfdemod.core.dsp.lines import follow_sweep
from pfdemod.core.dsp.smoothing import TINY, local_mean, smooth, unit
from pfdemod.core.dsp.spectrum import POWER_STEPS, Spectrum

MAX_OFFSET = 0.25  # bauds from the centre, beyond which the squared symbols alias
HUMP_SPAN = POWER_STEPS * 3 // 4
RIVALS = 2
FLOOR = 0.03  # of the highest hump: how deep a filter's stop band lies is of no interest
HOP = 32  # symbols between measurements of the frequency
PHASE_SPANS = (256, 64, 16, 4)  # symbols


def find_signal(spectrum: Spectrum) -> tuple[float, IQ]:
    """The signal's centre and its clock line. A tone or a hill of noise may be louder, but has no clock."""
    loudest, *rivals = _humps(spectrum)
    best = loudest, clock_line(spectrum, loudest)
    to_beat = prominence(best[1])
    if to_beat > SURE:  # this is the signal, but a tilt may have drawn its highest point to one side
        rivals = [centre for centre in rivals if abs(centre - loudest) < 1]
    for centre in rivals:
        line = clock_line(spectrum, centre)
        if (found := prominence(line)) > max(SURE, to_beat):
            best, to_beat = (centre, line), found
    return best


def _humps(spectrum: Spectrum) -> list[float]:
    """The middles of humps a baud wide: the highest, then those that stand out most."""
    frequencies, power = spectrum.power
    amplitude = np.sqrt(power)  # in which a tone counts for little
    height = smooth(amplitude, HUMP_SPAN)
    # In logarithms a tilt is a straight line, which both averages follow.
    logs = np.log(amplitude + FLOOR * height.max() + TINY)
    near, far = (local_mean(logs, np.ones_like(logs), span) for span in (HUMP_SPAN, 2 * HUMP_SPAN))
    relief = near - far
    before, after = neighbours(relief, [-1, 1])
    tops = np.flatnonzero((relief >= before) & (relief >= after))
    tops = tops[np.abs(tops - height.argmax()) > POWER_STEPS // 8]
    chosen = [height.argmax(), *tops[np.argsort(-relief[tops])[:RIVALS]]]
    return [spectrum.nearest(frequency) for frequency in frequencies[chosen].tolist()]


def carrier_turns(symbols: IQ) -> Doubles:
    """The carrier's phase at each symbol, in turns, or half a turn from it. Squaring removes the data."""
    return follow_sweep(symbols * unit(symbols), 2 * MAX_OFFSET, HOP, PHASE_SPANS) / 2
