"""A signal's baud, from its cyclic line: its two band edges carry the same data, so they beat at that rate.

`core/dsp/clock.py` follows that line once the baud is known. Here it is sought at every baud, by a bank of
bands half an octave apart. Frequencies are in Hz.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.smoothing import TINY, local_power
from pfdemod.core.jit import inline_kernel, summing_kernel

USUAL_BAUD = 1200  # in the middle of a band, as are its multiples by two
STEP = math.sqrt(2)  # from one band to the next
HALF_WIDTH = 0.3  # of a band, in its own bauds
WINDOWS = 384, 2304  # samples of the beat, at about 0.6 to a symbol: for a short burst, and for a weak one
FEWEST_SAMPLES = 96
LEVEL_SPAN = 24
NEIGHBOURS, NEAREST = 32, 3  # bins on each side of a line, of which the nearest hold its own skirt


class Line(NamedTuple):
    baud: float
    prominence: float  # its power over that of its surroundings. Noise's is exponential, with a mean of 1.


class Whitened:
    """The transform of some samples, with only the phase of each bin kept.

    A tone then counts for no more than any other bin, and neither does the colour of the noise.
    """

    def __init__(self, samples: NDArray[Any], rate: float) -> None:
        self.is_real, self.rate = samples.dtype.kind == "f", rate
        size = fft.next_fast_len(len(samples), real=True)
        self.bins: IQ = fft.rfft(samples, size) if self.is_real else fft.fftshift(fft.fft(samples, size))
        self.spacing: float = rate / size
        self._zero: int = 0 if self.is_real else size // 2
        self._phases = self.bins * (1 / (np.abs(self.bins) + np.float32(TINY)))

    def band(self, centre: float, half_width: float, size: int, whitened: bool = True) -> IQ:
        """`size` samples of the band about `centre`, which is moved to their middle frequency."""
        middle, reach = self._zero + round(centre / self.spacing), int(half_width / self.spacing)
        reach = min(reach, size // 2 - 1)
        low, high = max(middle - reach, 0), min(middle + reach + 1, len(self.bins))
        bins, offset = np.zeros(size, np.complex64), size // 2 - middle
        if low < high:
            taper = _taper(reach, whitened)[low - middle + reach :][: high - low]
            bins[low + offset : high + offset] = (self._phases if whitened else self.bins)[low:high] * taper
        band: IQ = fft.ifft(bins, overwrite_x=True)
        return band

    def mean_power(self, low: float, high: float) -> float:
        bins = self.bins[self._zero + int(low / self.spacing) : self._zero + int(high / self.spacing) + 1]
        return float(np.vdot(bins, bins).real) / max(len(bins), 1)

    def holds(self, frequency: float) -> bool:
        return 0 < self._zero + frequency / self.spacing < len(self.bins)

    def nearest(self, frequency: float) -> float:
        return round(frequency / self.spacing) * self.spacing


def clock_lines(spectrum: Whitened, centre: float, lowest: float, highest: float) -> Iterator[Line]:
    """The strongest line in each band, for a signal that is symmetric about `centre`."""
    is_baseband = spectrum.is_real and not centre
    first, last = (round(math.log(baud / USUAL_BAUD, STEP)) for baud in (lowest, highest))
    for baud in USUAL_BAUD * STEP ** np.arange(first, last + 1):
        size = 2 * fft.next_fast_len(int(HALF_WIDTH * baud / spectrum.spacing) + 2, real=True)
        upper, lower = (spectrum.nearest(centre + side * baud / 2) for side in (1, -1))
        if size < FEWEST_SAMPLES or not (spectrum.holds(upper) and (is_baseband or spectrum.holds(lower))):
            continue
        beat = spectrum.band(upper, HALF_WIDTH * baud, size)
        beat *= beat if is_baseband else spectrum.band(lower, HALF_WIDTH * baud, size).conj()
        beat *= 1 / local_power(np.abs(beat), LEVEL_SPAN)  # or the loud noise beside an FM burst would rule
        prominence, offset = max(_peak(beat, window) for window in {min(each, size) for each in WINDOWS})
        yield Line(upper - lower + offset * size * spectrum.spacing, prominence)


def _peak(beat: IQ, window: int) -> tuple[float, float]:
    """The prominence of the highest peak in any window, and its frequency in cycles a sample."""
    size = fft.next_fast_len(window, real=True)
    spectra = fft.fft(_windows(beat, window, size), overwrite_x=True)
    prominence, place = _highest(spectra, int(size * (STEP**0.5 - 1) / (2 * HALF_WIDTH)) + 1)
    return prominence, place / size


@summing_kernel
def _windows(x: IQ, length: int, size: int) -> IQ:
    """They overlap by about half, and are padded to `size`."""
    count = -(-2 * len(x) // length) - 1
    windows = np.zeros((count, size), np.complex64)
    for k in range(count):
        part = x[(len(x) - length) * k // max(count - 1, 1) :]
        for n in range(length):
            windows[k, n] = part[n]
    return windows


@summing_kernel
def _highest(spectra: IQ, reach: int) -> tuple[float, float]:
    """A constant false-alarm rate detector: each bin against the mean of its neighbours, less the nearest.

    A line between two bins shows in their difference (interbinning), so the transform needs no padding.
    """
    span, best, place = reach + NEIGHBOURS, 0.0, 0.0
    bins, sums = np.empty(2 * span + 1, np.complex64), np.zeros(2 * span + 2)
    heights, middle = np.empty(2 * reach + 1, np.float32), bins[NEIGHBOURS:]
    far_above, above = sums[2 * NEIGHBOURS + 1 :], sums[NEIGHBOURS + NEAREST + 1 :]
    below = sums[NEIGHBOURS - NEAREST :]
    for row in spectra:
        negative, positive, total, highest = row[len(row) - span :], bins[span:], 0.0, np.int32(0)
        for k in range(span):
            bins[k] = negative[k]
        for k in range(span + 1):
            positive[k] = row[k]
        for k in range(len(bins)):
            sums[k + 1] = total = total + float(_power(bins[k]))
        for k in range(len(heights)):  # the loops are apart so that they vectorise
            around = np.float32(far_above[k] - above[k] + below[k] - sums[k])
            noise = around * np.float32(0.5 / (NEIGHBOURS - NEAREST)) + np.float32(1e-9)
            heights[k] = max(_power(middle[k]), _power(middle[k] - middle[k + 1]) * np.float32(0.5)) / noise
        for bits in heights.view(np.int32):  # in the same order as the floats, and quicker to compare
            highest = max(highest, bits)
        if np.int32(highest).view(np.float32) > best:
            k = 0
            while heights.view(np.int32)[k] != highest:
                k += 1
            is_between = _power(middle[k] - middle[k + 1]) > 2 * _power(middle[k])
            best, place = float(heights[k]), k - reach + (0.5 if is_between else 0)
    return best, place


@inline_kernel
def _power(z: np.complex64) -> np.float32:
    return z.real * z.real + z.imag * z.imag


@lru_cache(maxsize=64)
def _taper(reach: int, rounded: bool) -> Floats:
    along = np.linspace(-1, 1, 2 * reach + 1, dtype=np.float32)
    taper: Floats = np.cos(np.pi / 2 * (along if rounded else np.maximum(3 * np.abs(along) - 2, 0)))
    return taper
