"""Foretelling a sample from those on both sides of it, by an autoregression."""

from typing import Any

import numpy as np
import scipy  # its linalg is slow to load, and does so on first use
from numpy.typing import NDArray

from pfdemod.core.dsp.smoothing import TINY, fade
from pfdemod.core.jit import summing_kernel

ORDER = 32
LOADING = 1e-5  # white noise added to the model, so that an empty band does not rule it
PIECE = 1024  # samples filtered at a time, so that they stay in the cache


def precision_of(x: NDArray[Any]) -> NDArray[Any]:
    """A row of the inverse covariance, lags -ORDER to ORDER, with 1 in the middle (Yule-Walker).

    As a filter, it leaves of each sample what the others do not foretell.
    """
    faded = (x * fade(len(x), len(x) // 16)).astype(np.result_type(x, np.float64))
    lags = np.array([np.vdot(faded[: len(x) - lag], faded[lag:]) for lag in range(ORDER + 1)])
    lags[0] = lags[0] * (1 + LOADING) + TINY
    whitener = np.r_[1, -scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])]
    row = np.convolve(whitener, whitener[::-1].conj())
    precision: NDArray[Any] = row / row[ORDER].real
    return precision


def convolve(x: NDArray[Any], taps: NDArray[Any]) -> NDArray[Any]:
    """With an odd number of taps, centred. Where they reach beyond an end, the result is zero."""
    return _correlate(x, taps[::-1].astype(x.dtype))


@summing_kernel
def _correlate(x: NDArray[Any], taps: NDArray[Any]) -> NDArray[Any]:
    out, reach = np.zeros_like(x), len(taps) // 2
    for start in range(0, len(x) - 2 * reach, PIECE):
        part = out[reach + start : min(reach + start + PIECE, len(x) - reach)]
        grouped = len(taps) // 4 * 4  # four taps to a pass, which spares loads and stores
        for lag in range(0, grouped, 4):
            a, b, c, d, source = taps[lag], taps[lag + 1], taps[lag + 2], taps[lag + 3], x[start + lag :]
            for n in range(len(part)):
                part[n] += a * source[n] + b * source[n + 1] + c * source[n + 2] + d * source[n + 3]
        for lag in range(grouped, len(taps)):
            tap, source = taps[lag], x[start + lag :]
            for n in range(len(part)):
                part[n] += tap * source[n]
    return out
