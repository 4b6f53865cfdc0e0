"""Symbol timing. A signal's two band edges carry the same data, so they beat at the baud."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.lines import follow
from pfdemod.core.dsp.smoothing import TINY, local_power
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.jit import summing_kernel

MAX_CLOCK_ERROR = 0.048
GROUP = 4  # symbols to one sample of the line
LEVEL_SPAN = 32  # symbols
SPAN = 240  # symbols
HOP = 256  # symbols between measurements of the baud
SURE = 16  # a prominence that noise does not reach
EDGE_WIDTH = 0.2  # bauds
EDGE_RATE = 0.5  # samples a symbol, so two to a group


def clock_line(spectrum: Spectrum, centre: float = 0) -> IQ:
    """The beat of the two band edges, one sample for each `GROUP` symbols.

    It is divided by their level, or the loud noise beside an FM burst would rule.
    """
    upper = spectrum.band(centre + 0.5, 0, EDGE_WIDTH, EDGE_RATE)
    mirrored = spectrum.is_real and centre == 0
    lower = upper.conj() if mirrored else spectrum.band(centre - 0.5, 0, EDGE_WIDTH, EDGE_RATE)
    beat = upper * lower.conj()
    beat = beat[:-1:2] + beat[1::2]
    return beat / local_power(np.abs(beat), LEVEL_SPAN // GROUP)


def prominence(line: IQ) -> float:
    """How far the line's strongest frequency stands above the average one, in power."""
    power = np.abs(fft.fft(line, 2 * fft.next_fast_len(len(line)))) ** 2
    return float(power.max() / (power.mean() + TINY))


def symbol_times(line: IQ) -> Doubles:
    """Where the middle of each symbol lies, in nominal symbols."""
    turns = follow(line, MAX_CLOCK_ERROR * GROUP, HOP // GROUP, [SPAN // GROUP])
    # A point beyond each end carries the clock on to the first and last symbol.
    turns = np.concatenate(([2 * turns[0] - turns[1]], turns, [3 * turns[-1] - 2 * turns[-2]]))
    times = np.arange(-1, len(line) + 1) * GROUP + (GROUP - 1 / EDGE_RATE) / 2
    times[-1] += GROUP
    count = times + turns
    middles: Doubles = np.interp(np.arange(np.ceil(count[0]), count[-1]), count, times)
    return middles


@summing_kernel
def sample_at(x: NDArray[Any], times: Doubles) -> NDArray[Any]:
    """A band at these times, in symbols, by cubic interpolation. Beyond its ends it keeps its last value."""
    out = np.empty(len(times), x.dtype)
    one, half, sixth = np.float32(1), np.float32(1 / 2), np.float32(1 / 6)
    for k in range(len(times)):
        time = min(max(times[k] * OVERSAMPLING, 1.0), len(x) - 3.0)
        n = np.uint32(time - 1)  # unsigned, which spares a check on each index
        u = np.float32(time - 1 - n)
        before, after, later = u + one, u - one, u - one - one
        outer = (x[n + 3] * before - x[n] * later) * (u * after * sixth)
        inner = (x[n + 1] * after - x[n + 2] * u) * (before * later * half)
        out[k] = outer + inner
    return out
