"""Where a few symbols of one radio lie among those of another, by cross-correlation.

It is done on a grid of time, and not symbol by symbol: between bursts, each radio counts its own noise.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.combining.soft import Soft, limited

STEPS = 2  # of the grid, to a symbol
NEAR = 64  # symbols within which a peak must have no rival. Idle flags and preambles match at many lags
OWN_WIDTH = 2  # symbols, of the peak itself
# In deviations of the correlation. Noise reaches the first at one lag in 10^9.
HEIGHT, LEAD = 6, 2.5
WHOLE = 0.6  # an agreement that frames with only the same header do not reach


class Match(NamedTuple):
    offset: float  # the other's time, less the probe's
    agreement: float  # 1 if all symbols agree, each as far as both are sure of it
    strength: float  # about the count of sure symbols that agree, beyond chance

    @property
    def is_whole(self) -> bool:
        return self.agreement > WHOLE


def match(probe: Soft, other: Soft, baud: float, offsets: tuple[float, float]) -> Match | None:
    """The best of the offsets in this range, either way up, if it is beyond doubt."""
    step, start = 1 / (STEPS * baud), probe.times[0]
    length, lags = int((probe.times[-1] - start) / step) + 1, int((offsets[1] - offsets[0]) / step) + 1
    grid = start + step * np.arange(length + lags - 1)
    ours, theirs = _on(grid[:length], probe), _on(grid + offsets[0], other)
    size = fft.next_fast_len(len(theirs), real=True)
    heights = np.abs(fft.irfft(fft.rfft(theirs, size) * fft.rfft(ours, size).conj(), size)[:lags])
    lag = int(heights.argmax())
    products, height = ours * theirs[lag : lag + length], float(heights[lag])
    deviation = float(STEPS * products @ products) ** 0.5
    heights[max(lag - STEPS * OWN_WIDTH, 0) : lag + STEPS * OWN_WIDTH + 1] = 0
    rival = float(heights[max(lag - STEPS * NEAR, 0) : lag + STEPS * NEAR + 1].max())
    if height <= HEIGHT * deviation or height - rival <= LEAD * deviation:
        return None
    weighted = products * np.abs(products)
    agreement = abs(float(weighted.sum())) / float(np.abs(weighted).sum())
    return Match(offsets[0] + lag * step, agreement, (agreement * height / deviation) ** 2)


def _on(grid: Doubles, soft: Soft) -> Floats:
    return np.interp(grid, soft.times, limited(soft.llr), left=0, right=0).astype(np.float32)
