"""Following a spectral line that drifts, comes and goes. Both the clock and the carrier are such lines."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.frontend.smoothing import TINY, smooth, unit

# Where the line fades, as at the edge of a burst, the rest of the segment says where it was.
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
    return turns + _unwrapped_turns(steady)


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
    reach = int(limit * bins) + 1
    power = np.abs(fft.fft(windows, bins)).take(np.arange(-reach, reach + 1), axis=1) ** 2
    score = power + SEGMENT_WEIGHT * power.mean(0)
    score[1:] += power[:-1] / 2
    score[:-1] += power[1:] / 2

    peaks, rows = score[:, 1:-1].argmax(1) + 1, np.arange(len(score))
    left, top, right = score[rows, peaks - 1], score[rows, peaks], score[rows, peaks + 1]
    vertex = np.clip((right - left) / (2 * np.abs(2 * top - left - right) + TINY), -1, 1)
    return np.cumsum(np.interp(np.arange(len(line)), rows * hop, (peaks + vertex - reach) / bins))


def turn_back(z: IQ, turns: Doubles) -> IQ:
    """z·exp(-2πj·turns), many times quicker than numpy's complex exponential."""
    angle = (turns - np.rint(turns)).astype(np.float32) * (-2 * np.pi)
    phasor = np.empty(len(angle), np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)
    return z * phasor


def _unwrapped_turns(z: IQ) -> Doubles:
    turns = np.angle(z).astype(np.float64) / (2 * np.pi)
    turns[1:] -= np.cumsum(np.rint(np.diff(turns)))
    return turns


@cache
def _taper(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)
