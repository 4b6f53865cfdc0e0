"""Following a spectral line that drifts, comes and goes. Both the clock and the carrier are such lines."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.frontend.smoothing import TINY

WINDOW = 128
HOP = WINDOW // 2
BINS = 2 * WINDOW
# Where the line fades, as at the edge of a burst, the rest of the segment says where it was.
SEGMENT_WEIGHT = 0.5

_TAPER = np.hanning(WINDOW).astype(np.float32)


def rough_turns(line: IQ, limit: float) -> Doubles:
    """The phase, in turns, of the strongest line within ±`limit` cycles a sample, but for a slow wander."""
    padded = np.zeros(len(line) + WINDOW + HOP, np.complex64)
    padded[WINDOW // 2 :][: len(line)] = line
    windows = sliding_window_view(padded, WINDOW)[::HOP] * _TAPER
    reach = int(limit * BINS) + 1
    power = np.abs(fft.fft(windows, BINS)[:, np.arange(-reach, reach + 1)]) ** 2
    score = power + SEGMENT_WEIGHT * power.mean(0)
    score[1:] += power[:-1] / 2
    score[:-1] += power[1:] / 2

    peaks, rows = score[:, 1:-1].argmax(1) + 1, np.arange(len(score))
    left, top, right = score[rows, peaks - 1], score[rows, peaks], score[rows, peaks + 1]
    vertex = np.clip((right - left) / (2 * np.abs(2 * top - left - right) + TINY), -1, 1)
    return np.cumsum(np.interp(np.arange(len(line)), rows * HOP, (peaks + vertex - reach) / BINS))


def turn_back(z: IQ, turns: Doubles) -> IQ:
    """z·exp(-2πj·turns), many times quicker than numpy's complex exponential."""
    angle = (turns - np.rint(turns)).astype(np.float32) * (-2 * np.pi)
    phasor = np.empty(len(angle), np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)
    return z * phasor


def unwrapped_turns(z: IQ) -> Doubles:
    turns = np.angle(z).astype(np.float64) / (2 * np.pi)
    turns[1:] -= np.cumsum(np.rint(np.diff(turns)))
    return turns
