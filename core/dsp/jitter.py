"""Timing that moves too fast for the clock's long average, as when a sound card resamples or drops samples.

A signal's size dips between unlike symbols. Where it is strong, a few dips show how far the clock is out.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.lines import unwrapped_turns
from pfdemod.core.dsp.smoothing import smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING
from pfdemod.core.jit import summing_kernel

SPAN, JUDGING_SPAN = 16, 128  # symbols
# Depths of the dips, which are about 0.4 in clean data and 0.13 in noise.
ABOVE_NOISE, STRONG = 0.17, 0.25
SURELY_LOST = 0.05
WORTH_FOLLOWING = 0.06


def retimed(band: NDArray[Any], times: Doubles, offset: Floats, gain: Floats) -> Doubles | None:
    """Better times, if there are any. At each symbol, (band - offset)·gain has a size of about 1."""
    dips = smooth(_dips(band, times, offset, gain), SPAN)
    depth = np.abs(dips)
    lost = depth - dips.real
    if smooth(lost * (depth > STRONG), 2 * JUDGING_SPAN).max() < SURELY_LOST:
        return None
    astray = (smooth(lost, JUDGING_SPAN) > WORTH_FOLLOWING) & (smooth(depth, JUDGING_SPAN) > ABOVE_NOISE)
    count = np.arange(len(times)) - unwrapped_turns(np.where(astray, dips, 1))
    better: Doubles = np.interp(np.arange(np.ceil(count[0]), count[-1]), count, times)
    return better


@summing_kernel
def _dips(band: NDArray[Any], times: Doubles, offset: Floats, gain: Floats) -> IQ:
    """The size at the four quarters of each symbol, as a phasor whose angle is how early the clock is."""
    dips, one = np.empty(len(times), np.complex64), np.float32(1)
    sizes = np.empty(OVERSAMPLING, np.float32)
    for k in range(len(times)):
        time = min(max(times[k] * OVERSAMPLING, 0.0), len(band) - OVERSAMPLING - 1.0)
        n = np.uint32(time)
        u = np.float32(time - n)
        for quarter in range(OVERSAMPLING):
            z = band[n + quarter] * (one - u) + band[n + quarter + 1] * u - offset[k]
            sizes[quarter] = min(np.sqrt(z.real * z.real + z.imag * z.imag) * gain[k], one)
        dips[k] = complex(sizes[0] - sizes[2], sizes[1] - sizes[3])
    return dips
