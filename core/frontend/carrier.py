"""Finding a BPSK signal in a band, and following its carrier."""

import numpy as np

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.frontend.lines import rough_turns, turn_back, unwrapped_turns
from pfdemod.core.frontend.smoothing import smooth, smooth_others, unit
from pfdemod.core.frontend.spectrum import POWER_STEPS, Spectrum

MAX_OFFSET = 0.245  # bauds from the centre; squaring doubles it, and half the baud would alias
PHASE_SPANS = (12, 32, 96)  # symbols: from an oscillator that jitters to one that is steady


def find_centre(spectrum: Spectrum) -> float:
    """The middle of the strongest hump a baud wide. Amplitudes are summed, so a tone counts for little."""
    frequencies, power = spectrum.power()
    hump = smooth(np.sqrt(power), POWER_STEPS * 3 // 4)
    return spectrum.nearest(float(frequencies[hump.argmax()]))


def carrier_turns(symbols: IQ) -> Doubles:
    """The carrier's phase at each symbol, in turns, or half a turn from it. Squaring removes the data."""
    line = symbols * unit(symbols)
    turns = rough_turns(line, 2 * MAX_OFFSET)
    line = turn_back(line, turns)
    presence = np.abs(smooth(line, PHASE_SPANS[1])) ** 2

    def foretells(span: int) -> float:
        return float(np.vdot(unit(smooth_others(line, span)), line * presence).real)

    return (turns + unwrapped_turns(smooth(line, max(PHASE_SPANS, key=foretells)))) / 2
