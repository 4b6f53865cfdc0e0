"""Sparks, clicks and crackle: the potential says how far to trust each sample, and the others fill in.

All else in the samples, tones and neighbours included, is modelled as an autoregression. An impulse shows in
what that cannot foretell, and is fitted by least squares (Godsill and Rayner, Digital Audio Restoration).
Impulses are taken a few at a time, the clearest first, as in orthogonal matching pursuit.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # its linalg is slow to load, and does so on first use
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats, Indices
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.cleaning.ringing import NONE, REACH, Ringing, learn_ringing
from pfdemod.core.dsp.prediction import convolve, precision_of
from pfdemod.core.dsp.smoothing import deviations
from pfdemod.core.jit import kernel

ROUNDS = 10
WIDE = 3.5  # samples to an impulse, beyond which its ringing is worth learning
REFITS = (0, 1, 2, 4)  # the rounds in which the autoregression and the potential are fitted
LEVEL_SPAN = 32  # symbols
# In deviations.
CREST = 6.5  # Gaussian noise gets there once in 10^9 samples
GO_ON = 5.0  # what some sample must still reach, for another round
ORDINARY = 3.0  # within which nothing is suspect
SUSPECT = 0.5  # the gain below which a sample is refitted
MOST_SUSPECTS = 0.08  # of the samples: any more are no impulses, and would take long to fit
LEAST_GAIN = 1e-6


class Mended(NamedTuple):
    samples: NDArray[Any]
    doubt: Floats  # (n,), how much of each sample was replaced


def remove_impulses(samples: NDArray[Any], period: float) -> Mended | None:
    rows = [_mend(row, max(round(LEVEL_SPAN * period), 64)) for row in samples]
    doubt = np.max([row.doubt for row in rows], 0)
    return Mended(np.stack([row.samples for row in rows]), doubt) if doubt.any() else None


def _mend(x: NDArray[Any], span: int) -> Mended:
    """Sample by sample first. That shows what lies under the impulses, so their ringing can be learned."""
    mended, doubt = _pursue(x, x, NONE, span, CREST)
    if not doubt.any():
        return Mended(x, doubt)
    precision = precision_of(mended)
    surprise = convolve(x, precision)
    levels = deviations(surprise, span)
    peaks = _clearest(np.abs(surprise), CREST * levels, REACH)
    if np.count_nonzero(doubt) > WIDE * len(peaks) and (
        ringing := learn_ringing(surprise, precision, peaks, levels)
    ):
        mended, doubt = _pursue(x, mended, ringing, span, GO_ON)
    # The ends have too few neighbours to be judged by, and are only blanked where they stand out.
    sizes, ends = np.abs(mended), len(precision)
    return Mended(np.where(sizes > sizes[ends:-ends].max(initial=0), 0, mended), doubt)


def _pursue(x: NDArray[Any], usual: NDArray[Any], ringing: Ringing, span: int, least: float) -> Mended:
    """`usual` is the best guess so far at the samples without impulses."""
    mended, doubt, suspects = x, np.zeros(len(x), np.float32), np.empty(0, np.int64)
    is_suspect = np.zeros(len(x), bool)
    impulses = np.zeros((len(ringing.shapes), len(x)), x.dtype)
    for turn in range(ROUNDS):
        if turn in REFITS:
            fit = _Fit(x, precision_of(mended if turn else usual), ringing)
        surprise = convolve(mended, fit.matched) if turn else fit.heard[0]
        sizes = np.abs(surprise)
        if turn in REFITS:
            levels = deviations(surprise, span)
        if not (sizes > (GO_ON if turn else least) * levels).any():
            break
        if turn in REFITS:
            potential = Potential(surprise + impulses[0], levels)
        fresh = _clearest(sizes, ORDINARY * levels, 2)
        fresh = fresh[potential.gains(surprise[fresh], levels[fresh]) < SUSPECT]
        # What is only just suspect counts beside an impulse, where it may be a part of it.
        beside = doubt.take(fresh + np.arange(-2, 3)[:, None], mode="clip").any(0)
        fresh = fresh[beside | (sizes[fresh] > GO_ON * levels[fresh])]
        if not len(fresh) or len(suspects) + len(fresh) > MOST_SUSPECTS * len(x):
            break
        is_suspect[fresh] = True
        suspects = np.flatnonzero(is_suspect)
        # With its own impulse put back, each sample is judged as though the others were mended.
        gain = potential.gains(surprise[suspects] + impulses[0, suspects], levels[suspects])
        kept = gain.clip(LEAST_GAIN, 1 - LEAST_GAIN)
        impulses[:, suspects], doubt[suspects] = fit.likeliest(suspects, kept), 1 - kept
        mended = x - sum(map(convolve, impulses, ringing.shapes))
    return Mended(mended, doubt)


def _clearest(sizes: Floats, least: Floats, reach: int) -> Indices:
    """The peaks above `least` that are the highest within `reach`, and no mere side lobes of another."""
    places = np.flatnonzero(sizes > least)
    around = sizes.take(places + np.arange(-REACH, REACH + 1)[:, None], mode="clip")
    near = around[REACH - reach : REACH + reach + 1]
    return places.compress((sizes[places] == near.max(0)) & (2 * sizes[places] > around.max(0)))


class _Fit:
    """Generalised least squares for impulses of the ringing's shapes, in noise of this precision."""

    def __init__(self, x: NDArray[Any], precision: NDArray[Any], ringing: Ringing) -> None:
        filters = np.array([np.convolve(precision, shape[::-1].conj()) for shape in ringing.shapes])
        overlaps = np.array([[np.convolve(each, shape) for shape in ringing.shapes] for each in filters])
        by_lag = overlaps[..., overlaps.shape[2] // 2 :]
        scale = by_lag[0, 0, 0].real
        self._overlaps = by_lag / scale
        self._shares, self.matched = ringing.shares, filters[0] / scale
        self.heard = np.stack([convolve(x, each / scale) for each in filters])

    def likeliest(self, places: Indices, kept: Floats) -> NDArray[Any]:
        """(shapes, places), if each has a variance of 1/kept - 1. A lone impulse is (1 - kept)·heard."""
        bands = _banded(self._overlaps, places)
        bands[0] += np.outer(kept / (1 - kept), 1 / self._shares).ravel()
        sizes: NDArray[Any] = scipy.linalg.solveh_banded(
            bands, self.heard[:, places].T.ravel(), overwrite_ab=True, lower=True, check_finite=False
        )
        return sizes.reshape(len(places), -1).T


@kernel
def _banded(overlaps: NDArray[Any], places: Indices) -> NDArray[Any]:
    """LAPACK's lower bands of the overlaps (shapes, shapes, lags) between impulses at these rising places."""
    count, lags = overlaps.shape[1:]
    near = 1
    for k in range(len(places)):
        while k + near < len(places) and places[k + near] - places[k] < lags:
            near += 1
    columns = np.zeros((count * len(places), max(count * near, 3)), overlaps.dtype)
    for k in range(len(places)):
        for later in range(k, min(k + near, len(places))):
            lag = places[later] - places[k]
            if lag >= lags:
                break
            for shape in range(count):
                for other in range(shape if later == k else 0, count):
                    columns[count * k + shape, count * (later - k) + other - shape] = overlaps[
                        other, shape, lag
                    ]
    return columns.T
