"""A quick and blind cleaning, for when the signal is not known yet: lines are excised, and impulses blanked.

It takes a signal's own lines too, so what it gives is only ever tried beside what it was given.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.dsp.smoothing import TINY, deviations, fade
from pfdemod.core.dsp.spectrogram import frames_of

FADE = 1 / 32  # of the samples, at each end, which keeps a line within some thirty bins
FLOOR_BINS, LEVEL_SAMPLES = 256, 1024
FRAME, RIDGE_FLOOR_BINS = 2048, 24  # samples and bins, where it goes frame by frame
LINE, IMPULSE = 5, 6  # deviations
NOTABLE = 0.2  # of the power that is left
PARTS = 6  # of the samples. A preamble fills only one or two.


def excised(samples: NDArray[Any]) -> NDArray[Any] | None:
    """Of (n,) samples, real or complex. None unless trouble is notable throughout, or mostly rules."""
    count = len(samples)
    size = fft.next_fast_len(count, real=True)
    faded = samples * fade(count, int(FADE * count))
    # Blanking goes first too, since regular clicks would pass for a comb of lines.
    lineless = _without_lines(_blanked(faded), size, FLOOR_BINS)[:count]
    rest = _blanked(_without_ridges(lineless))
    taken = sorted(map(_power, np.array_split(faded - rest, PARTS)))
    left = _power(rest) + TINY
    return rest if taken[0] > NOTABLE * left or taken[PARTS // 2 - 1] > left else None


def _without_lines(rows: NDArray[Any], size: int, floor_bins: int) -> NDArray[Any]:
    """Along the last axis, which is padded to `size`."""
    forward, back = (fft.rfft, fft.irfft) if rows.dtype.kind == "f" else (fft.fft, fft.ifft)
    bins = forward(rows, size)
    bins[np.abs(bins) > LINE * deviations(bins.ravel(), floor_bins).reshape(bins.shape)] = 0
    rest: NDArray[Any] = back(bins, size)
    return rest


def _without_ridges(samples: NDArray[Any]) -> NDArray[Any]:
    """The same frame by frame, for tones that move or are keyed. Hann's windows add up to one."""
    hop = FRAME // 2
    padded = np.pad(samples, (hop, FRAME))
    tapered = frames_of(padded[None], FRAME)[0] * np.hanning(FRAME + 1)[:-1].astype(np.float32)
    frames = _without_lines(tapered, FRAME, RIDGE_FLOOR_BINS)
    rest: NDArray[Any] = (frames[:-1, hop:] + frames[1:, :hop]).ravel()
    return rest[: len(samples)]


def _power(x: NDArray[Any]) -> float:
    return float(np.vdot(x, x).real) / len(x)


def _blanked(samples: NDArray[Any]) -> NDArray[Any]:
    """The gaps are bridged: left empty, those of regular clicks would beat as a signal's clock does."""
    is_usual = np.abs(samples) < IMPULSE * deviations(samples, LEVEL_SAMPLES)
    if is_usual.all() or not is_usual.any():
        return samples
    kept, gaps, bridged = np.flatnonzero(is_usual), np.flatnonzero(~is_usual), samples.copy()
    bridged[gaps] = np.interp(gaps, kept, samples[kept])
    return bridged
