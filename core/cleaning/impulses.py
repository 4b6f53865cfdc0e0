"""Sparks, clicks and crackle: the potential says how far to trust each sample, and the others fill in.

All else in the samples, tones and neighbours included, is modelled as an autoregression. An impulse shows in
what that cannot foretell, and is fitted by least squares (Godsill and Rayner, Digital Audio Restoration).
Impulses are taken a few at a time, the clearest first, as in orthogonal matching pursuit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from pfdemod.core.arrays import Floats, Indices
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.dsp.prediction import convolve, precision_of
from pfdemod.core.dsp.smoothing import TINY, deviations

ROUNDS = 10
REFITS = (0, 1, 2, 4)  # the rounds in which the autoregression is fitted
RINGING = 12  # samples to each side, over which a receiver's filter may spread an impulse
LEVEL_SPAN = 32  # symbols
CREST = 6.5  # deviations: Gaussian noise gets there once in 10^9 samples
ORDINARY = 3.0  # deviations, within which nothing is suspect
GO_ON = 5.0  # deviations that some sample must still reach, for another round
SUSPECT = 0.5  # the gain below which a sample is refitted
LEAST_GAIN = 1e-6


class Mended(NamedTuple):
    samples: NDArray[Any]
    doubt: Floats  # (n,), how much of each sample was replaced


def remove_impulses(samples: NDArray[Any], period: float) -> Mended | None:
    rows = [_mend(row, max(round(LEVEL_SPAN * period), 64)) for row in samples]
    doubt = np.max([row.doubt for row in rows], 0)
    return Mended(np.stack([row.samples for row in rows]), doubt) if doubt.any() else None


def _mend(x: NDArray[Any], span: int) -> Mended:
    mended, doubt, impulses = x, np.zeros(len(x), np.float32), np.zeros_like(x)
    precision = precision_of(x)
    surprise = convolve(x, precision)
    peaks = _clearest(np.abs(surprise), CREST * deviations(surprise, span), RINGING)
    if not len(peaks):
        return Mended(mended, doubt)
    ringing = _ringing(surprise, precision, peaks)
    suspects = peaks[:0]
    for turn in range(ROUNDS):
        if turn in REFITS:
            matched = np.convolve(precision_of(mended) if turn else precision, ringing[::-1].conj())
            overlap = np.convolve(matched, ringing)
            matched, overlap = (each / overlap[len(overlap) // 2].real for each in (matched, overlap))
            heard = convolve(x, matched)
        surprise = convolve(mended, matched) if turn else heard
        if turn in REFITS:
            levels = deviations(surprise, span)
            potential = Potential(surprise + impulses, levels)
        fresh = _clearest(np.abs(surprise), ORDINARY * levels, 2)
        fresh = fresh[potential.gains(surprise[fresh], levels[fresh]) < SUSPECT]
        if not (np.abs(surprise[fresh]) > GO_ON * levels[fresh]).any():
            break
        suspects = np.union1d(suspects, fresh)
        # With its own impulse put back, each sample is judged as though the others were mended.
        gain = potential.gains(surprise[suspects] + impulses[suspects], levels[suspects])
        kept = gain.clip(LEAST_GAIN, 1 - LEAST_GAIN)
        impulses[suspects] = _likeliest(heard[suspects], overlap, suspects, kept)
        mended, doubt[suspects] = x - convolve(impulses, ringing), 1 - kept
    # The ends have too few neighbours to be judged by, and are only blanked where they stand out.
    sizes, ends = np.abs(mended), len(overlap)
    return Mended(np.where(sizes > sizes[ends:-ends].max(initial=0), 0, mended), doubt)


def _clearest(sizes: Floats, least: Floats, reach: int) -> Indices:
    """The peaks above `least` that are the highest within `reach`, and no mere side lobes of another."""
    places = np.flatnonzero(sizes > least)
    around = sizes.take(places + np.arange(-RINGING, RINGING + 1)[:, None], mode="clip")
    near = around[RINGING - reach : RINGING + reach + 1]
    return places.compress((sizes[places] == near.max(0)) & (2 * sizes[places] > around.max(0)))


def _ringing(surprise: NDArray[Any], precision: NDArray[Any], peaks: Indices) -> NDArray[Any]:
    """What the impulses have in common, by generalised least squares. Crackle has only its peak."""
    lags = precision[len(precision) // 2 :][: 2 * RINGING + 1]
    around = surprise.take(peaks + np.arange(-RINGING, RINGING + 1)[:, None], mode="clip")
    shapes = linalg.solve_toeplitz(lags, around)
    sizes = shapes[RINGING]
    weights = sizes.conj() / (np.vdot(sizes, sizes) + TINY)
    common: NDArray[Any] = shapes @ weights
    variance = np.abs(shapes - np.outer(common, sizes)) ** 2 @ np.abs(weights) ** 2
    common[np.abs(common) ** 2 < 9 * variance + (len(peaks) < 4)] = 0
    common[RINGING] = 1
    reach = np.abs(np.flatnonzero(common) - RINGING).max()
    return common[RINGING - reach : RINGING + reach + 1]


def _likeliest(heard: NDArray[Any], overlap: NDArray[Any], places: Indices, kept: Floats) -> NDArray[Any]:
    """The impulses at these places, if each has a variance of 1/kept - 1. Alone, it is (1 - kept)·heard."""
    reach = len(overlap) // 2
    width = int((np.searchsorted(places, places + reach, "right") - np.arange(len(places))).max())
    table, bands = np.append(overlap[reach:], 0), np.zeros((max(width, 3), len(places)), overlap.dtype)
    for band in range(width):
        lags = places[band:] - places[: len(places) - band]
        bands[band, : len(lags)] = table[np.minimum(lags, reach + 1)]
    bands[0] += kept / (1 - kept)
    sizes: NDArray[Any] = linalg.solveh_banded(bands, heard, lower=True)
    return sizes
