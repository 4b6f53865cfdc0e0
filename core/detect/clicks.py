"""Takes a strong station's key clicks off its neighbours.

A carrier that starts or stops at once spreads as 1/f. From 35 dB up, that is worth some twenty of a
neighbour's symbols at 25 kHz. In the neighbour's channel the click is smeared and mixed with the signal.
Across the band it is one instant with a smooth spectrum, which the empty bins on both sides pin down.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from pfdemod.core.arrays import Doubles
from pfdemod.core.detect.extents import Extent
from pfdemod.core.detect.floor import RANGE
from pfdemod.core.dsp.filter_bank import BATCH, EDGE, Step, mean_power
from pfdemod.core.dsp.smoothing import smooth

# Two widths away, a click has the energy of level / (4π)² symbols at an Es/N0 of 0 dB.
HARMFUL = 300
REACH_WIDTHS, LEAST_REACH_HZ = 3.5, 40_000
POWERS = (
    -1,
    -2,
    0,
    1,
)  # of the frequency: the step, its slope, and the error in its time to the second order
STANDS_OUT = 20  # times the mean power of the matched filter. Noise gets there once in 10^8 samples


def remove_clicks(step: Step, strong: Extent, bin_hz: float) -> int:
    """At most one in each row, by weighted least squares. Returns how many. The signal's own bins stay."""
    if strong.level < HARMFUL:
        return 0
    size, middle, width = step.spectra.shape[1], (strong.low + strong.high) // 2, strong.high - strong.low
    length = min(2 * fft.next_fast_len(round(max(REACH_WIDTHS * width, LEAST_REACH_HZ / bin_hz))), size)
    if length < 3 * width:
        return 0
    places = np.arange(middle - length // 2, middle + length // 2) % size
    shapes, power = _shapes(length, width // 8 * 8 + 8), step.mean(step.powers[:, places])
    unit = np.median(power) + RANGE * power.max() + np.finfo(float).tiny
    weights = shapes / smooth((power / unit).clip(0.1, 1e6).astype(np.float32), 3 * EDGE)
    rows = step.bins(middle - length // 2, middle + length // 2)
    # A row's own ends are a step too, but no channel keeps them.
    heights = (
        np.abs(
            fft.ifft(rows * weights[0].astype(np.float32), 2 * length)[:, length // 8 : -(length // 8)],
            dtype=float,
        )
        ** 2
    )
    if not len(hit := np.flatnonzero(heights.max(1) > STANDS_OUT * heights.mean(1))):
        return 0
    times = (heights[hit].argmax(1) + length // 8) / (2 * length)
    delays = np.exp(-2j * np.pi * np.outer(times, np.arange(length)))
    sizes = np.linalg.solve(weights @ shapes.T, weights @ (rows[hit] * delays.conj()).T)
    step.spectra[hit[:, None], places] -= sizes.T @ shapes * delays
    for batch in set((hit // BATCH).tolist()):
        rows = step.spectra[batch * BATCH :][:BATCH].take(places, axis=1)
        step.powers[batch, places[1:-1]] = mean_power(rows, size)[1:-1]
    return len(hit)


@lru_cache(maxsize=32)
def _shapes(length: int, width: int) -> Doubles:
    """They fade out towards the signal and towards the ends, or they would ring for long."""
    offsets = np.arange(length) - length // 2 + 0.5
    ramps = np.minimum(2 * np.abs(offsets) / width - 1, (length / 2 - np.abs(offsets)) / (2 * EDGE))
    taper = np.sin(np.pi / 2 * ramps.clip(0, 1)) ** 2
    shapes: Doubles = taper * (offsets / width) ** np.array(POWERS)[:, None]
    return shapes
