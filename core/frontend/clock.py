"""Symbol timing. A signal's two band edges carry the same data, so they beat at the baud."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.frontend.lines import rough_turns, turn_back, unwrapped_turns
from pfdemod.core.frontend.smoothing import level, smooth
from pfdemod.core.frontend.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.jit import summing_kernel

MAX_CLOCK_ERROR = 0.046
GROUP = 4  # symbols to one sample of the line
LEVEL_SPAN = 32  # symbols
SPAN = 200  # symbols
EDGE_WIDTH = 0.3  # bauds


def clock_line(spectrum: Spectrum, centre: float = 0) -> IQ:
    """The beat of the two band edges, one sample for each `GROUP` symbols.

    It is divided by their level, or the loud noise beside an FM burst would rule.
    """
    upper = spectrum.band(centre + 0.5, 0, EDGE_WIDTH, oversampling=1)
    mirrored = spectrum.is_real and centre == 0
    lower = upper.conj() if mirrored else spectrum.band(centre - 0.5, 0, EDGE_WIDTH, oversampling=1)
    beat = _grouped(upper * lower.conj())
    return beat / level(np.abs(beat), LEVEL_SPAN // GROUP) ** 2


def symbol_times(line: IQ) -> Doubles:
    """Where the middle of each symbol lies, in nominal symbols."""
    turns = rough_turns(line, MAX_CLOCK_ERROR * GROUP)
    turns += unwrapped_turns(smooth(turn_back(line, turns), SPAN // GROUP))
    # A point beyond each end carries the clock on to the first and last symbol.
    turns = np.concatenate(([2 * turns[0] - turns[1]], turns, [3 * turns[-1] - 2 * turns[-2]]))
    times = np.arange(-1, len(line) + 1) * GROUP + (GROUP - 1) / 2
    times[-1] += GROUP
    count = times + turns
    middles: Doubles = np.interp(np.arange(np.ceil(count[0]), count[-1]), count, times)
    return middles


def _grouped(x: IQ) -> IQ:
    return x[: len(x) - len(x) % GROUP].reshape(-1, GROUP) @ np.ones(GROUP, np.complex64)


@summing_kernel
def sample_at(x: NDArray[Any], times: Doubles) -> NDArray[Any]:
    """A band at these times, in symbols, by cubic interpolation. Beyond its ends it keeps its last value."""
    out = np.empty(len(times), x.dtype)
    for k in range(len(times)):
        time = min(max(times[k] * OVERSAMPLING, 1.0), len(x) - 3.0)
        n = int(time)
        u = time - n
        outer = (x[n + 2] * (u + 1) - x[n - 1] * (u - 2)) * (u * (u - 1) * (1 / 6))
        inner = (x[n] * (u - 1) - x[n + 1] * u) * ((u + 1) * (u - 2) * 0.5)
        out[k] = outer + inner
    return out
