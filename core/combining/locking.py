"""Finds the delay and the frequency at which one radio hears the same waveform as another."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.jit import summing_kernel

BIN_SECONDS = 1 / 24_000  # short enough for a sharp peak, and long enough for two clocks to keep step
SLOW = 16  # bins: slower changes, such as a burst's own, match too widely
HEIGHT = 8  # times the correlation's median, which chance reaches about once in 10^7
COHERENT = 0.1  # the least share of their power that both must hear, at the nearest whole sample
MOST_DRIFT = 3e-4
REACH, PHASES = 8, 512  # of the interpolator: samples each way, and places between two


class Lock(NamedTuple):
    """The second radio's samples in terms of the first's."""

    position: float  # the second's index at the first's index 0
    step: float  # its samples to each of the first's
    frequency: float  # by which it hears things higher, in cycles to each of its samples

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """The samples of the second that make these of the first."""
        reach = _reach(round(self.step, 2))
        first, last = (math.floor(self.position + self.step * index) for index in (start, stop))
        return first - reach, last + reach + 1

    def applied(self, samples: IQ, start: int, stop: int) -> IQ:
        """To those of `span`. The phase is arbitrary."""
        first = self.position + self.step * start - self.span(start, stop)[0]
        shifted = turn_back(samples, self.frequency * np.arange(len(samples), dtype=np.float64))
        return _interpolated(
            shifted.view(np.float32), first, self.step, stop - start, _taps(round(self.step, 2))
        )


def outline(samples: IQ, rate: float) -> IQ:
    """What a change of tuning only turns as a whole: in each bin the power, and the advance in phase.

    Noise shows in the first, as in Hanbury Brown and Twiss's interferometer, and an FM voice in the second.
    """
    changes = np.array([row - smooth(row, SLOW) for row in _binned(samples, rate * BIN_SECONDS)])
    sizes = np.abs(changes)
    limited: IQ = changes / (sizes + 2 * sizes.mean(1, keepdims=True) + np.float32(1e-30))
    return limited


def delay_of(probe: IQ, other: IQ) -> float | None:
    """The seconds after which the first of these outlines starts within the second."""
    size, lags = fft.next_fast_len(other.shape[1]), other.shape[1] - probe.shape[1] + 1
    if lags < 1:
        return None
    heights = np.abs(fft.ifft(fft.fft(other, size) * fft.fft(probe, size).conj())[:, :lags])
    heights /= np.median(heights, axis=1, keepdims=True) + TINY
    return float(heights.max(0).argmax()) * BIN_SECONDS if heights.max() > HEIGHT else None


def lag_and_frequency(probe: IQ, other: IQ) -> tuple[int, float] | None:
    """The peak of the cross-ambiguity function: where `other` holds the probe, and how much higher."""
    size, best = 2 * len(probe), (0.0, 0, 0.0)
    for lag in range(len(other) - len(probe) + 1):
        heights = np.abs(fft.fft(other[lag : lag + len(probe)] * probe.conj(), size))
        best = max(best, (float(heights.max()), lag, (int(heights.argmax()) / size + 0.5) % 1 - 0.5))
    height, lag, frequency = best
    norms = np.linalg.norm(probe) * np.linalg.norm(other[lag : lag + len(probe)])
    return (lag, frequency) if height > COHERENT**0.5 * norms else None


def _reach(step: float) -> int:
    return REACH * max(round(step + 0.4), 1)


@lru_cache(maxsize=8)
def _taps(step: float) -> Floats:
    """A windowed sinc for each place between two samples."""
    reach, width = _reach(step), max(step, 1)
    offsets = np.arange(1 - reach, reach + 1) - np.arange(PHASES + 1)[:, None] / PHASES
    window = np.i0(5 * np.sqrt(np.maximum(1 - (offsets / reach) ** 2, 0))) / np.i0(5)
    return (np.sinc(offsets / width) * window / width).astype(np.float32)


@summing_kernel
def _interpolated(reals: Floats, first: float, step: float, count: int, taps: Floats) -> IQ:
    out, length = np.empty(count, np.complex64), taps.shape[1]
    for n in range(count):
        place = first + step * n
        weights = taps[int((place - int(place)) * PHASES + 0.5)]
        near, real, imaginary = reals[2 * (int(place) + 1) - length :], np.float32(0), np.float32(0)
        for k in range(length):
            real += weights[k] * near[2 * k]
            imaginary += weights[k] * near[2 * k + 1]
        out[n] = complex(real, imaginary)
    return out


@summing_kernel
def _binned(samples: IQ, width: float) -> IQ:
    lag = max(round(width), 1)
    out = np.empty((2, max(int((len(samples) - 2 * lag) / width), 0)), np.complex64)
    for k in range(out.shape[1]):
        now, power, advance = samples[int(k * width + 0.5) :], np.float32(0), np.complex64(0)
        for n in range(lag):
            power += now[n].real * now[n].real + now[n].imag * now[n].imag
            advance += now[n + lag] * np.conj(now[n])
        out[0, k], out[1, k] = power, advance
    return out
