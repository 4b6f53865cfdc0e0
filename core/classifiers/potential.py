"""The potential function, for any number of classes.

    g_c(x) = (1/N_c) Σ exp(-‖x - x_i‖² / 2h²), over the N_c training samples of class c

Distances are in units of the scatter within classes. P(c) ∝ g_c^(1 + h²), which for Gaussian classes is the
true posterior at any width h; so a wide kernel becomes the linear rule, and loses nothing.
"""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers.metric import (
    held_out_distances,
    pooled_covariance,
    softmax,
    squared_distances,
    whitener,
)

WIDTHS = 2.0 ** np.arange(3, -5.5, -0.5)  # widest first
MAX_PAIRS = 1 << 18  # distances held at once


@dataclass(frozen=True)
class PotentialRule:
    centre: Doubles  # (features,)
    metric: Doubles  # (features, features)
    points: Doubles  # (N, features): the training samples, centred and whitened, class by class
    counts: Indices  # (classes,)
    width: float

    def scores(self, samples: Doubles) -> Doubles:
        whitened = (samples - self.centre) @ self.metric
        rows = max(1, MAX_PAIRS // len(self.points))
        scores = np.empty((len(samples), len(self.counts)))
        for start in range(0, len(samples), rows):
            squares = squared_distances(whitened[start : start + rows], self.points)
            scores[start : start + rows] = _posteriors(squares, self.counts, self.counts, self.width)
        return scores


def fit_potential(
    samples: Doubles, classes: Indices, groups: Indices, width: float | None = None
) -> PotentialRule:
    """Samples of one group, such as a video's frames, are held out together while the width is chosen."""
    order = np.argsort(classes, kind="stable")
    centre, metric = samples.mean(axis=0), whitener(pooled_covariance(samples, classes))
    points = (samples[order] - centre) @ metric
    if width is None:
        width = _choose_width(points, classes[order], groups[order])
    return PotentialRule(centre, metric, points, np.bincount(classes), width)


def _choose_width(points: Doubles, classes: Indices, groups: Indices) -> float:
    """The widest kernel whose held-out log-loss is within one standard error of the best."""
    counts = np.bincount(classes)
    probes, squares = held_out_distances(points, classes, groups)
    remaining = np.add.reduceat(np.isfinite(squares), np.cumsum(counts) - counts, axis=1, dtype=np.int64)
    usable = remaining.all(axis=1)
    if not usable.any():
        return float(WIDTHS[0])
    squares, remaining, truth = squares[usable], remaining[usable], classes[probes[usable]]
    rows = np.arange(truth.size)
    right = np.array([_posteriors(squares, counts, remaining, width)[rows, truth] for width in WIDTHS])
    losses = -np.log(right + 1e-3)  # bounded, so that one wrong label cannot choose the width
    excess = losses - losses[losses.mean(axis=1).argmin()]
    good_enough = excess.mean(axis=1) <= excess.std(axis=1) / truth.size**0.5 + 1e-3
    return float(WIDTHS[good_enough.argmax()])


def _posteriors(squares: Doubles, counts: Indices, divisors: Indices, width: float) -> Doubles:
    """Each class's sum is taken relative to its nearest sample, so that it never underflows."""
    starts, alpha = np.cumsum(counts) - counts, 0.5 / width**2
    nearest = np.minimum.reduceat(squares, starts, axis=1)
    terms = np.exp(alpha * (np.repeat(nearest, counts, axis=1) - squares))
    log_potentials = np.log(np.add.reduceat(terms, starts, axis=1) / divisors) - alpha * nearest
    return softmax((1 + width**2) * log_potentials)
