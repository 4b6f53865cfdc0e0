"""Power by time and frequency, and how far each cell stands above its neighbours in frequency."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.jit import summing_kernel

FLOOR_WIDTH = 1 / 8  # bauds in each block of the floor: a signal's own spectrum is about level over a few
FEWEST_BINS, MOST_BINS = 4, 32  # in such a block: more than a line's main lobe, and enough for a fair mean
DEEPEST = 6 << 23  # 18 dB, in a float's bits: a line on a floor further below the highest harms nothing
GEOMETRIC_MEAN = float(np.exp(-np.euler_gamma))  # of noise's power, over its mean


def frames_of(samples: NDArray[Any], length: int) -> NDArray[Any]:
    """(antennas, frames, length), overlapping by half."""
    return sliding_window_view(samples, length, axis=-1)[:, :: length // 2]


def power_of(frames: NDArray[Any]) -> Floats:
    """(frames, bins), lowest frequency first, summed over antennas. White noise gives its variance."""
    tapered = frames * _taper(frames.shape[-1], frames.dtype.kind == "c")
    spectra = (fft.fft if frames.dtype.kind == "c" else fft.rfft)(tapered, overwrite_x=True)
    each = np.square(np.abs(spectra))
    power: Floats = each[0] if len(each) == 1 else each.sum(0)
    return power


def frequencies_of(frames: NDArray[Any]) -> Doubles:
    """Of `power_of`'s bins, in cycles a sample."""
    length: int = frames.shape[-1]
    first, last = (-length // 2, length // 2) if frames.dtype.kind == "c" else (0, length // 2 + 1)
    return np.arange(first, last, dtype=np.float64) / length


def prominence(power: Floats, symbols: float) -> Floats:
    """Each cell over the noise beside it, in frames this many symbols long: greatest-of CFAR.

    The mean is geometric, so that other lines hardly raise it. Taking the higher side keeps the edge of a
    filter from standing out.
    """
    return _over_the_floor(power, min(max(int(symbols * FLOOR_WIDTH), FEWEST_BINS), MOST_BINS))


def even_length(at_most: float) -> int:
    """A length that transforms quickly."""
    return 2 * int(fft.prev_fast_len(max(int(at_most) // 2, 1), real=True))


@summing_kernel
def _over_the_floor(power: Floats, width: int) -> Floats:
    out, blocks = np.zeros_like(power), power.shape[1] // width
    logs = np.full(blocks + 4, -np.inf, np.float32)
    for row in range(len(power)):
        cells, ratios = power[row], out[row]
        bits = cells.view(np.int32)  # a float's bits are its logarithm, to within 0.2 dB
        for block in range(blocks):
            total = np.float32(0)
            for n in range(width):
                total += np.float32(bits[np.uint32(block * width + n)])
            logs[block + 2] = total / width
        lowest = logs.max() - DEEPEST
        for block in range(blocks):
            higher = max(logs[block] + logs[block + 1], logs[block + 3] + logs[block + 4], 2 * lowest) / 2
            scale = np.float32(GEOMETRIC_MEAN) / (
                np.int32(max(higher, 0)).view(np.float32) + np.float32(1e-20)
            )
            for n in range(block * width, len(cells) if block == blocks - 1 else (block + 1) * width):
                ratios[np.uint32(n)] = cells[np.uint32(n)] * scale
    return out


@lru_cache(maxsize=16)
def _taper(length: int, centred: bool) -> Floats:
    """Hann's window. Changing every other sign moves 0 Hz to the middle."""
    taper = np.hanning(length + 1)[:-1] * np.sqrt(8 / 3 / length)
    taper[1::2] *= -1 if centred else 1
    return np.asarray(taper, np.float32)
