"""The shapes in which a receiver's filters leave an impulse, learned from the impulses themselves.

A spark that falls between two samples spreads over a dozen, yet has only a few degrees of freedom. Fitting
those few takes far less of the signal than replacing the dozen.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # its linalg is slow to load, and does so on first use
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.dsp.smoothing import TINY

REACH = 12  # samples to each side
MOST_SHAPES = 4
FEWEST_IMPULSES, MOST_IMPULSES = 6, 200
ABOVE_NOISE = 2  # a shape's energy in the median impulse
TYPICAL = 0.8  # of the impulses
UNEXPLAINED = 0.01  # of their energy


class Ringing(NamedTuple):
    shapes: NDArray[Any]  # (shapes, taps), the strongest first
    shares: Doubles  # the energy in each, over that in the first


NONE = Ringing(np.ones((1, 1)), np.ones(1))


def learn_ringing(
    surprise: NDArray[Any], precision: NDArray[Any], peaks: Indices, levels: Floats
) -> Ringing | None:
    """Principal components of the whitened samples about the peaks. Crackle has too many."""
    if len(peaks) < FEWEST_IMPULSES:
        return None
    peaks = peaks[:: len(peaks) // MOST_IMPULSES + 1]
    lower = scipy.linalg.cholesky(
        scipy.linalg.toeplitz(precision[len(precision) // 2 :][: 2 * REACH + 1]), lower=True
    )
    around = surprise.take(peaks + np.arange(-REACH, REACH + 1)[:, None], mode="clip")
    events = scipy.linalg.solve_triangular(lower, around, lower=True)
    noise = np.mean(levels[peaks] ** 2) * (1 + (surprise.dtype.kind == "c"))
    sizes = np.linalg.norm(events, axis=0)
    # Impulses that overlap are like no other, and would each add a shape.
    likeness = np.abs((events / sizes).conj().T @ (events / sizes)) - np.eye(len(peaks))
    typical = np.argsort(-likeness.max(0))[: int(TYPICAL * len(peaks))]
    for _ in range(3):
        axes = np.linalg.svd(events[:, typical], full_matrices=False)[0]
        energies = np.abs(axes.conj().T @ events) ** 2
        count = max(np.count_nonzero(np.median(energies[:MOST_SHAPES], 1) > ABOVE_NOISE * noise), 1)
        misfits = sizes**2 - energies[:count].sum(0)
        typical = np.flatnonzero(misfits <= 2 * abs(np.median(misfits)))
    if np.median(misfits) > UNEXPLAINED * np.median(sizes) ** 2 + 2 * len(events) * noise:
        return None
    shapes = scipy.linalg.solve_triangular(lower, axes[:, :count], lower=True, trans="C").T
    shares = energies[:count, typical].sum(1) + TINY
    return Ringing(shapes, shares / shares[0])
