"""Distances in units of the classes' own scatter."""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Indices

MAX_PROBES = 400  # samples that are held out in turn: enough to choose by, and linear in the training set


def by_class(samples: Doubles, classes: Indices) -> list[Doubles]:
    """The samples of class 0, of class 1, and so on."""
    return [samples[classes == index] for index in range(classes.max() + 1)]


def class_means(samples: Doubles, classes: Indices) -> Doubles:
    return np.array([members.mean(axis=0) for members in by_class(samples, classes)])


def pooled_covariance(samples: Doubles, classes: Indices) -> Doubles:
    """The covariance within classes. The fewer the samples, the less its correlations are believed."""
    count, features = samples.shape
    residuals = samples - class_means(samples, classes)[classes]
    freedom = max(count - int(classes.max()) - 1, 1)
    covariance = residuals.T @ residuals / freedom
    overall = samples.var(axis=0)
    # The overall variance steps in where the classes show none of their own, as with one sample each.
    variances = covariance.diagonal() + np.where(overall > 0, overall, 1) / freedom**2
    doubt = features / (features + 4 * freedom)
    shrunk: Doubles = (1 - doubt) * covariance + doubt * np.diag(variances)
    return shrunk


def whitener(covariance: Doubles) -> Doubles:
    """W, such that samples @ W have unit covariance. Takes a stack of covariances too."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).mT.astype(np.float64)


def squared_distances(a: Doubles, b: Doubles) -> Doubles:
    """(..., n, features) and (..., m, features) to (..., n, m)."""
    lengths = np.einsum("...j,...j->...", a, a)[..., None] + np.einsum("...j,...j->...", b, b)[..., None, :]
    squares: Doubles = np.maximum(lengths - 2 * a @ b.mT, 0)
    return squares


def held_out_distances(points: Doubles, classes: Indices, groups: Indices) -> tuple[Indices, Doubles]:
    """Evenly spread probes among the points, and their squared distances to all the points.

    A probe is infinitely far from the rest of its group. If that group is all that its class has, only the
    probe itself is held out.
    """
    probes = np.linspace(0, len(points) - 1, min(len(points), MAX_PROBES)).astype(np.int64)
    squares = squared_distances(points[probes], points)
    same_group: NDArray[np.bool_] = groups[probes, None] == groups
    has_others = ((classes[probes, None] == classes) & ~same_group).any(axis=1, keepdims=True)
    squares[same_group & has_others] = np.inf
    squares[np.arange(probes.size), probes] = np.inf
    return probes, squares


def softmax(logits: Doubles) -> Doubles:
    """Along the last axis. scipy has one, but importing it would double a command's start-up time."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Doubles = odds / odds.sum(axis=-1, keepdims=True)
    return shares
