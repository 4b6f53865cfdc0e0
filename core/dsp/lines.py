"""Following a spectral line that drifts, comes and goes. Both the clock and the carrier are such lines."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.smoothing import TINY, smooth, unit
from pfdemod.core.jit import kernel

# Where the line fades, as at the edge of a burst, the segment's strongest stretch says where it was.
SEGMENT_WEIGHT = 0.5

# A shorter span is noisier, so near each sample it must foretell the line this much better to be chosen.
HANDICAP = 1.15
JUDGING_SPAN = 64


def follow(line: IQ, limit: float, hop: int, spans: Sequence[int]) -> Doubles:
    """The phase, in turns, of the strongest line within ±`limit` cycles a sample.

    Its frequency is measured every `hop` samples. Its phase is smoothed over the first of `spans`, or over a
    later and shorter one where it jumps or jitters.
    """
    turns = _rough_turns(line, limit, hop)
    line = turn_back(line, turns)
    steady = smooth(line, spans[0]) if len(spans) == 1 else _best_smoothing(line, spans)
    return turns + unwrapped_turns(steady)


def _best_smoothing(line: IQ, spans: Sequence[int]) -> IQ:
    steady = np.zeros_like(line)
    best_fit = np.full(len(line), -np.inf, np.float32)
    for span in spans:
        smoothed = smooth(line, span)
        foretold = unit(smoothed - line * (1 / span))  # by the other samples alone
        fit = smooth((line * foretold.conj()).real.copy(), JUDGING_SPAN)
        np.copyto(steady, smoothed, where=fit > HANDICAP * best_fit)
        np.maximum(best_fit, fit, out=best_fit)
    return steady


def _rough_turns(line: IQ, limit: float, hop: int) -> Doubles:
    bins = 4 * hop
    blocks = np.zeros((len(line) // hop + 3, hop), np.complex64)
    blocks.ravel()[hop : hop + len(line)] = line
    windows = np.concatenate((blocks[:-1], blocks[1:]), axis=1) * _taper(2 * hop)
    return _integrate_peaks(np.abs(fft.fft(windows, bins)), int(limit * bins) + 1, hop, len(line))


@kernel
def _integrate_peaks(spectra: Floats, reach: int, hop: int, length: int) -> Doubles:
    """The running sum of a frequency that goes in straight lines from each spectrum's peak to the next."""
    count, bins = spectra.shape
    power = np.zeros((count + 2, 2 * reach + 1))  # from bin -reach up, with a blank row at each end
    usual, score = np.zeros(2 * reach + 1), np.zeros(2 * reach + 1)
    for row in range(count):
        for k in range(len(usual)):
            power[row + 1, k] = spectra[row, k - reach] ** 2
            usual[k] = max(usual[k], SEGMENT_WEIGHT * power[row + 1, k])

    turns = np.empty(count * hop)
    total = previous = 0.0
    for row in range(count):
        for k in range(len(score)):
            score[k] = usual[k] + power[row + 1, k] + (power[row, k] + power[row + 2, k]) / 2
        peak = reach
        for k in range(1, 2 * reach):
            if score[k] > score[peak]:
                peak = k
        left, top, right = score[peak - 1], score[peak], score[peak + 1]
        vertex = (right - left) / (2 * abs(2 * top - left - right) + TINY)
        frequency = (peak - reach + min(max(vertex, -1.0), 1.0)) / bins
        for n in range(hop):
            total += previous + (frequency - previous) * (n / hop)
            turns[row * hop + n] = total
        previous = frequency
    return turns[hop : hop + length]


def turn_back(z: IQ, turns: Doubles) -> IQ:
    """z·exp(-2πj·turns), many times quicker than numpy's complex exponential."""
    angle = (turns - np.rint(turns)).astype(np.float32) * (-2 * np.pi)
    phasor = np.empty(len(angle), np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)
    return z * phasor


def unwrapped_turns(z: IQ) -> Doubles:
    turns = np.angle(z).astype(np.float64) / (2 * np.pi)
    turns[1:] -= np.rint(turns[1:] - turns[:-1]).cumsum()
    return turns


@cache
def _taper(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)
