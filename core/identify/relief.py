"""Where a signal of unknown width lies: the band that stands highest above both of its sides. In Hz."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.jit import kernel

RESOLUTION_HZ = 40
FRAMES = 8  # to a slice of time, so that a short burst shows
DEPTH = 1e-4  # of the highest bin: how deep a filter's stop band lies is of no interest
NARROWEST, WIDER = 6, 1.2  # bins, and the step from one width to the next


class Hump(NamedTuple):
    centre: float
    width: float


def slices(samples: NDArray[Any], size: int, frames: int) -> Floats:
    """The mean power spectrum of each run of `frames` transforms, from the lowest frequency up."""
    count = max(len(samples) // (frames * size), 1)
    windows = samples[: len(samples) // (count * size) * count * size].reshape(count, -1, size)
    windows = windows * np.hanning(size).astype(np.float32)
    bins = fft.rfft(windows) if samples.dtype.kind == "f" else fft.fft(windows, overwrite_x=True)
    power: Floats = np.square(np.abs(bins)).mean(1)
    return power if samples.dtype.kind == "f" else fft.fftshift(power, 1)


def find_hump(samples: NDArray[Any], rate: float) -> Hump:
    size = 1 << int(np.log2(min(max(rate / RESOLUTION_HZ, 64), len(samples))))
    power = slices(samples, size, FRAMES)
    power = np.vstack((power.mean(0), power), dtype=np.float64)
    start, width = _highest(np.log(power + DEPTH * power.max(1, keepdims=True) + TINY))
    zero = 0 if samples.dtype.kind == "f" else size // 2
    return Hump((start + (width - 1) / 2 - zero) * rate / size, width * rate / size)


@kernel
def _highest(logs: Doubles) -> tuple[int, int]:
    """A matched filter for a box. The first row is the whole time's, and so the least noisy."""
    count, best, place = logs.shape[1], -np.inf, (0, logs.shape[1])
    sums = np.zeros(count + 1)
    for row in range(len(logs)):
        for k in range(count):
            sums[k + 1] = sums[k] + logs[row, k]
        width = NARROWEST
        while width < 0.85 * count:
            for start in range(0, count - width + 1, width // 16 + 1):
                stop = start + width
                low, high = max(start - width // 2, 0), min(stop + width // 2, count)
                left = (sums[start] - sums[low]) / (start - low) if low < start else -np.inf
                right = (sums[high] - sums[stop]) / (high - stop) if stop < high else -np.inf
                height = (sums[stop] - sums[start]) / width - max(left, right)
                score = height * np.sqrt(width) * (1.0 if row else 1.5)
                if score > best:
                    best, place = score, (start, width)
            width = int(width * WIDER) + 1
    return place
