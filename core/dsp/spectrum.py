"""One transform of a segment, from which any band is cut: shifted, filtered and resampled in one step."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.transform import HANDS, rfft
from pfdemod.core.jit import summing_kernel

OVERSAMPLING = 4  # samples a symbol in a band, unless it asks for fewer
GUARD = 16  # symbols of padding, so that filters do not wrap one end onto the other
BAUD_TOLERANCE = 0.004  # the baud is rounded this much, to sizes that transform quickly
POWER_STEPS = 32  # to the baud, in the power spectrum


class Spectrum:
    """`samples` is (n,), real or complex. Frequencies are in bauds, and times in symbols from its start."""

    def __init__(self, samples: NDArray[Any], samples_per_symbol: float, keep_offset: bool = False) -> None:
        size, self._symbols = _sizes(len(samples), samples_per_symbol)
        self.samples_per_symbol = size / self._symbols
        self.true_baud = self.samples_per_symbol / samples_per_symbol - 1  # above the rounded one
        self.duration = int(len(samples) / self.samples_per_symbol) + 2  # so that the last symbol is whole
        self.is_real = samples.dtype.kind == "f"
        padded = np.zeros(size, samples.dtype)
        np.subtract(samples, 0 if keep_offset else samples.mean(), out=padded[: len(samples)])
        if self.is_real:
            self._bins, self._zero = rfft(padded), 0
        else:
            self._bins, self._zero = fft.fftshift(fft.fft(padded, overwrite_x=True)), size // 2

    @cached_property
    def power(self) -> tuple[Doubles, Floats]:
        """Frequencies, about `POWER_STEPS` to the baud, and the power at each."""
        group = max(1, round(self._symbols / POWER_STEPS))
        count = len(self._bins) // group
        power = _mean_squares(self._bins[: count * group].view(np.float32).reshape(count, 2 * group))
        middles = np.arange(count, dtype=np.float64) * group + (group - 1) / 2
        return (middles - self._zero) / self._symbols, power

    def mean_power(self, low: float, high: float) -> float:
        first, last = (self._zero + round(frequency * self._symbols) for frequency in (low, high))
        bins = self._bins[first : last + 1]
        return float(np.vdot(bins, bins).real) / max(len(bins), 1)

    def noise_in_band(
        self, power: float, flat: float, stop: float, oversampling: float = OVERSAMPLING
    ) -> float:
        """The root mean square that `band` gives of white noise at this level of `power`."""
        return math.sqrt(power * (flat + stop) / self.duration) / oversampling + TINY

    def nearest(self, frequency: float) -> float:
        """The frequency that `band` really moves to zero."""
        return round(frequency * self._symbols) / self._symbols

    def band(self, centre: float, flat: float, stop: float, oversampling: float = OVERSAMPLING) -> IQ:
        """The band about `centre`, moved to zero. Its gain falls as a cosine from ±`flat` to ±`stop`."""
        middle = min(max(self._zero + round(centre * self._symbols), 0), len(self._bins))
        reach = int(min(stop, oversampling / 2) * self._symbols)
        gain = _gain(self._symbols, flat, stop)
        above, below = self._bins[middle:][:reach], self._bins[:middle][::-1][: reach - 1]
        bins = np.zeros(int(oversampling * self._symbols), np.complex64)
        bins[: len(above)] = above * gain[: len(above)]
        bins[::-1][: len(below)] = below * gain[1 : len(below) + 1]
        band: IQ = fft.ifft(bins, overwrite_x=True)
        return band[: int(oversampling * self.duration)]

    def low_band(self, flat: float, stop: float) -> Floats:
        """`band` about zero, for real samples."""
        gain = _gain(self._symbols, flat, stop)[: len(self._bins)]
        band: Floats = fft.irfft(self._bins[: len(gain)] * gain, OVERSAMPLING * self._symbols)
        return band[: OVERSAMPLING * self.duration]


@summing_kernel
def _mean_squares(rows: Floats) -> Floats:
    """Of rows of complex numbers, given as pairs."""
    means = np.empty(len(rows), np.float32)
    for k in range(len(rows)):
        total = np.float32(0)
        for n in range(rows.shape[1]):
            total += rows[k, n] * rows[k, n]
        means[k] = total * np.float32(2 / rows.shape[1])
    return means


@lru_cache(maxsize=16)
def _gain(bins_per_baud: int, flat: float, stop: float) -> Floats:
    frequencies = np.arange(int(stop * bins_per_baud), dtype=np.float32) / bins_per_baud
    gain: Floats = np.cos(np.maximum(frequencies - flat, 0) * (np.pi / 2 / (stop - flat)))
    return gain


@lru_cache(maxsize=64)
def _sizes(length: int, samples_per_symbol: float) -> tuple[int, int]:
    """A padded length in samples and in symbols. The second is even, so that half the baud is a whole bin."""
    symbols = int(length / samples_per_symbol) + GUARD - 1
    while True:
        symbols = 2 * fft.next_fast_len(symbols // 2 + 1, real=True)
        ideal = symbols * samples_per_symbol
        shortest_hand = int(ideal * (1 - BAUD_TOLERANCE) / HANDS) + 1
        for only_2_3_and_5 in True, False:
            size = HANDS * fft.next_fast_len(shortest_hand, real=only_2_3_and_5)
            if length < size <= ideal * (1 + BAUD_TOLERANCE):
                return size, symbols
