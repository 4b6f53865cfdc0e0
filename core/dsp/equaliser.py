"""Opening a two-level eye without labels: an equaliser fitted to its own decisions."""

from collections.abc import Iterable, Sequence

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.quality import trust
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.jit import summing_kernel

IDLE_SPAN = 24  # symbols
IDLE_WEIGHT = 0.05
ENOUGH_TO_FIT = 3000  # symbols
RIDGE = 0.003


def decide(soft: Floats) -> Floats:
    return np.copysign(np.float32(1), soft)


def neighbours(x: Floats, offsets: Iterable[int]) -> list[Floats]:
    """For each offset of at most 8, x[n + offset], with zeros beyond the ends."""
    padded = np.zeros(len(x) + 16, np.float32)
    padded[8:-8] = x
    return [padded[8 + offset : 8 + offset + len(x)] for offset in offsets]


def interference(soft: Floats) -> list[Floats]:
    """The symbols before and after, as far as they are sure. Unlike samples, these taps add no noise."""
    return neighbours(np.tanh(4 * soft), [-1, 1])


def equalise(soft: Floats, taps: Sequence[Floats]) -> Floats:
    """`soft` plus the mix of `taps` that brings it nearest to its own decisions, by least squares."""
    decisions = decide(soft)
    rows = np.array([soft, *taps, decisions - soft])
    weights = trust(soft) * _variety(decisions)
    fitted = np.flatnonzero(weights > weights.max() / 16)
    fitted = fitted[:: len(fitted) // ENOUGH_TO_FIT | 1]  # an odd step favours no part of a pattern
    products = _products(rows.take(fitted, axis=1) * np.sqrt(weights[fitted]))
    products.flat[:: len(rows) + 1] = (1 + RIDGE) * products.diagonal() + TINY
    covariance, wanted = products[:-1, :-1], products[:-1, -1]
    correction = np.linalg.solve(covariance, wanted).astype(np.float32)
    equalised: Floats = soft + correction @ rows[:-1]
    return equalised


@summing_kernel
def _products(rows: Floats) -> Doubles:
    """rows @ rows.T, at which BLAS is slow for so few and such long rows."""
    products = np.empty((len(rows), len(rows)))
    for a in range(len(rows)):
        for b in range(a + 1):
            total = np.float32(0)
            for n in range(rows.shape[1]):
                total += rows[a, n] * rows[b, n]
            products[a, b] = products[b, a] = total
    return products


def _variety(decisions: Floats) -> Floats:
    """Little weight for an idle pattern, or the fit would learn to foretell it and then fail on data."""
    (byte_before,) = neighbours(decisions, [-8])
    repeats = smooth(decisions * byte_before, IDLE_SPAN)
    weights: Floats = np.maximum(1 - 1.5 * repeats * repeats, IDLE_WEIGHT)
    return weights
