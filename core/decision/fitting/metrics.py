"""Candidate metrics. Each is an estimate of the noise's covariance, under another idea of what noise is."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Doubles

_PAIRS = 12_000
_RIDGE = 1e-9  # in units of the samples' whole variance


@dataclass(frozen=True)
class Scatter:
    """Where each class lies, and how its symbols scatter about that."""

    means: Doubles  # (2, dimensions)
    covariance: Doubles

    def whitener(self) -> Doubles:
        """W with W C W' = I. Where noise cancels altogether, the classes are set 100 deviations apart."""
        signal = self.means[1] - self.means[0]
        values, vectors = np.linalg.eigh(self.covariance + 1e-4 * np.outer(signal, signal))
        return vectors.T / np.sqrt(np.maximum(values, 0) + _RIDGE)[:, None]  # type: ignore[no-any-return]

    @property
    def area(self) -> float:
        return 1 / abs(float(np.linalg.det(self.whitener())))

    @property
    def collapsed(self) -> bool:
        """Shrunk onto repeated values, such as clipping and coarse quantisers give."""
        return bool(np.linalg.eigvalsh(self.covariance)[0] < 100 * _RIDGE)

    def residuals(self, points: Doubles, bits: Bits) -> Doubles:
        return _less_class_means(points, bits, self.means)

    def squared_lengths(self, vectors: Doubles) -> Doubles:
        """Of (dimensions, n) vectors, in deviations."""
        whitened = self.whitener() @ vectors
        lengths: Doubles = np.einsum("ij,ij->j", whitened, whitened)
        return lengths

    def resembles(self, other: "Scatter") -> bool:
        """Alike in shape, whatever their sizes."""
        whitener = self.whitener()
        values = np.linalg.eigvalsh(whitener @ other.covariance @ whitener.T)
        return bool(values[-1] < 1.3 * values[0])


def pooled(points: Doubles, bits: Bits, weights: Doubles | float = 1.0) -> Scatter:
    """The within-class covariance of (dimensions, n) points: best in Gaussian noise."""
    members = np.stack([1.0 - bits, 1.0 * bits]) * weights
    means = members @ points.T / np.maximum(members.sum(1, keepdims=True), 1e-300)
    residuals = _less_class_means(points, bits, means)
    return Scatter(means, (residuals * weights) @ residuals.T / len(bits))


def robust(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The scatter of a Student-t with two degrees of freedom, which impulses hardly move."""
    scatter, previous = start, np.inf
    for _ in range(25):
        distances = scatter.squared_lengths(scatter.residuals(points, bits))
        weights = 1 / (2 + distances)
        scatter = pooled(points, bits, weights / weights.mean())
        # Dividing by the weights' mean finds the same fixed point in fewer steps.
        if abs(weights.mean() / previous - 1) < 0.02:
            break
        previous = weights.mean()
    return scatter


def outer(points: Doubles, bits: Bits, core: Scatter) -> Scatter | None:
    """The covariance of the outliers alone, if there are enough of them."""
    residuals = core.residuals(points, bits)
    distances = core.squared_lengths(residuals)
    far = np.compress(distances > 20 * np.median(distances), residuals, 1)
    return Scatter(core.means, far @ far.T / far.shape[1]) if far.shape[1] >= 30 else None


def local(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The covariance within the clusters that a neighbouring transmitter splits each class into.

    Pairs from one cluster of covariance C, weighted by a Gaussian of covariance H, differ with
    covariance M = (1 / 2C + 1 / H)^-1. So H <- 2M, from a small H, settles at 2C.
    """
    differences = pair_differences(points, bits)
    scatter = Scatter(start.means, start.covariance / 32)
    for _ in range(11):
        weights = nearness(differences, scatter)
        # Two pairs' worth of the last estimate carries it through a step that finds no pairs.
        moments = (differences * weights) @ differences.T + 2 * scatter.covariance
        scatter = Scatter(start.means, moments / (weights.sum() + 2))
    return scatter


def nearness(differences: Doubles, scatter: Scatter) -> Doubles:
    """A Gaussian of twice this covariance."""
    weights: Doubles = np.exp(-0.25 * np.minimum(scatter.squared_lengths(differences), 200))
    return weights


def pair_differences(points: Doubles, bits: Bits) -> Doubles:
    """Between some thousands of pairs, each from one class."""
    parts = [points[:, :0]]
    for bit in (0, 1):
        members = np.compress(bits == bit, points, 1)
        count = members.shape[1]
        lags = range(1, min(count, _PAIRS // (2 * count + 1) + 2, 16))
        parts += [members[:, lag:] - members[:, :-lag] for lag in lags]
    return np.hstack(parts)


def _less_class_means(points: Doubles, bits: Bits, means: Doubles) -> Doubles:
    return points - means[0, :, None] - np.outer(means[1] - means[0], bits)
