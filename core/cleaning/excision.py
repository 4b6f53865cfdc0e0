"""A quick and blind cleaning, for when the signal is not known yet: lines are excised, and impulses blanked.

It takes a signal's own lines too, so what it gives is only ever tried beside what it was given.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.dsp.smoothing import TINY, deviations, fade

FADE = 1 / 32  # of the samples, at each end, which keeps a line within some thirty bins
FLOOR_BINS, LEVEL_SAMPLES = 256, 1024
LINE, IMPULSE = 5, 6  # deviations
NOTABLE = 0.2  # of the power that is left
PARTS = 6  # in each of which it must take that much. A preamble fills only some.


def excised(samples: NDArray[Any]) -> NDArray[Any] | None:
    """Of (n,) samples, real or complex. None unless there is trouble throughout."""
    count, is_real = len(samples), samples.dtype.kind == "f"
    forward, back = (fft.rfft, fft.irfft) if is_real else (fft.fft, fft.ifft)
    size = fft.next_fast_len(count, real=True)
    faded = samples * fade(count, int(FADE * count))
    bins = forward(_blanked(faded), size)  # regular clicks would pass for a comb of lines
    bins[np.abs(bins) > LINE * deviations(bins, FLOOR_BINS)] = 0
    rest = _blanked(back(bins, size)[:count])
    taken = min(map(_power, np.array_split(faded - rest, PARTS)))
    return rest if taken > NOTABLE * _power(rest) + TINY else None


def _power(x: NDArray[Any]) -> float:
    return float(np.vdot(x, x).real) / len(x)


def _blanked(samples: NDArray[Any]) -> NDArray[Any]:
    kept: NDArray[Any] = samples * (np.abs(samples) < IMPULSE * deviations(samples, LEVEL_SAMPLES))
    return kept
