"""The FFT of one long real signal, quicker than scipy's.

scipy vectorises across transforms but not within one, so the signal is dealt into four that run together.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.jit import summing_kernel

HANDS = 4


def rfft(x: Floats) -> IQ:
    """As `scipy.fft.rfft`, for a length that `HANDS` divides."""
    return _combine(fft.rfft(x.reshape(-1, HANDS), axis=0), _twiddles(len(x)), len(x) // HANDS)


@lru_cache(maxsize=8)
def _twiddles(length: int) -> IQ:
    turns = np.arange(length // HANDS // 2 + 1) / length
    twiddles: IQ = np.exp(-2j * np.pi * turns).astype(np.complex64)
    return twiddles


@summing_kernel
def _combine(hands: IQ, twiddles: IQ, quarter: int) -> IQ:
    """One radix-4 step, X[k] = Σ_p w^p·hands[k, p] with w = twiddles[k]. Symmetry gives the other bins."""
    bins, j = np.empty(2 * quarter + 1, np.complex64), np.complex64(1j)
    for k in range(len(hands)):
        w = twiddles[k]
        a, b, c, d = hands[k, 0], hands[k, 1] * w, hands[k, 2] * (w * w), hands[k, 3] * (w * w * w)
        bins[k] = (a + c) + (b + d)
        bins[quarter + k] = (a - c) - j * (b - d)
        bins[quarter - k] = np.conj((a - c) + j * (b - d))
        bins[2 * quarter - k] = np.conj((a + c) - (b + d))
    return bins
