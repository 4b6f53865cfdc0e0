"""The potential function, for any number of classes.

    g_c(x) = (1/N_c) Σ exp(-‖x - x_i‖² / 2h²), over the N_c training samples of class c

Distances are in units of the scatter within classes. P(c) ∝ g_c^(1 + h²), which for Gaussian classes is the
true posterior at any width h; so a wide kernel becomes the linear rule, and loses nothing.
"""

import math
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers.metric import held_out_distances, pooled_covariance, whitener
from pfdemod.core.jit import kernel, summing_kernel

WIDTHS = 2.0 ** np.arange(3, -5.5, -0.5)  # widest first
NEGLIGIBLE = 30.0  # a term under e^-30 of the largest adds nothing


@dataclass(frozen=True)
class PotentialRule:
    centre: Doubles  # (features,)
    metric: Doubles  # (features, features)
    points: Doubles  # (N, features): the training samples, centred and whitened, class by class
    counts: Indices  # (classes,)
    width: float

    def __post_init__(self) -> None:
        fitting = self.metric.shape == self.centre.shape * 2 and self.points.shape[1:] == self.centre.shape
        if not (fitting and len(self.points) == self.counts.sum() and min(*self.counts, self.width) > 0):
            raise ValueError("the points, their counts and the width do not fit each other")

    @property
    def shape(self) -> tuple[int, int]:
        return self.centre.size, self.counts.size

    def scores(self, samples: Doubles) -> Doubles:
        return _scores((samples - self.centre) @ self.metric, self.points, self.counts, self.width)


def fit_potential(
    samples: Doubles, classes: Indices, groups: Indices, width: float | None = None
) -> PotentialRule:
    """Samples of one group, such as a video's frames, are held out together while the width is chosen."""
    order = np.argsort(classes, kind="stable")
    centre, metric = samples.mean(axis=0), whitener(pooled_covariance(samples, classes))
    points = (samples[order] - centre) @ metric
    if width is None:
        width = _choose_width(points, classes[order], groups[order])
    return PotentialRule(centre, metric, points, np.bincount(classes), float(width))


def _choose_width(points: Doubles, classes: Indices, groups: Indices) -> float:
    """The widest kernel whose held-out log-loss is within one standard error of the best."""
    counts = np.bincount(classes)
    probes, squares = held_out_distances(points, classes, groups)
    # A class's only sample cannot be held out.
    usable = counts[classes[probes]] > 1
    if not usable.any():
        return float(WIDTHS[0])
    squares, truth = squares[usable], classes[probes[usable]]
    right = np.array([_posteriors(squares, counts, width)[np.arange(truth.size), truth] for width in WIDTHS])
    losses = -np.log(right + 1e-3)  # bounded, so that one wrong label cannot choose the width
    excess = losses - losses[losses.mean(axis=1).argmin()]
    good_enough = excess.mean(axis=1) <= excess.std(axis=1) / truth.size**0.5 + 1e-3
    return float(WIDTHS[good_enough.argmax()])


@summing_kernel
def _scores(samples: Doubles, points: Doubles, counts: Indices, width: float) -> Doubles:
    """One sample at a time, so that memory does not grow with samples × points."""
    scores, squares = np.empty((len(samples), counts.size)), np.empty((1, len(points)))
    for n in range(len(samples)):
        for i in range(len(points)):
            square = 0.0
            for j in range(points.shape[1]):
                square += (samples[n, j] - points[i, j]) ** 2
            squares[0, i] = square
        for c, posterior in enumerate(_posteriors(squares, counts, width)[0]):
            scores[n, c] = posterior
    return scores


@kernel
def _posteriors(squares: Doubles, counts: Indices, width: float) -> Doubles:
    """P(c) for each row of squared distances to the points."""
    posteriors = np.empty((len(squares), counts.size))
    for n in range(len(squares)):
        row, start, most, total = posteriors[n], 0, -math.inf, 0.0
        for c, count in enumerate(counts):
            row[c] = (1 + width**2) * _log_potential(squares[n, start : start + count], 0.5 / width**2)
            start, most = start + count, max(most, row[c])
        for c in range(counts.size):
            row[c] = math.exp(row[c] - most)
            total += row[c]
        for c in range(counts.size):
            row[c] /= total
    return posteriors


@kernel
def _log_potential(squares: Doubles, alpha: float) -> float:
    """ln of the mean of exp(-α d²), taken relative to the nearest point so that it never underflows.

    Points at an infinite distance are held out, and do not count.
    """
    nearest, total, count = math.inf, 0.0, 0
    for square in squares:
        nearest, count = min(nearest, square), count + (square < math.inf)
    for square in squares:
        if alpha * (square - nearest) < NEGLIGIBLE:
            total += math.exp(alpha * (nearest - square))
    return math.log(total / count) - alpha * nearest if count else -math.inf
