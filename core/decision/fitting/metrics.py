"""Candidate metrics. Each is an estimate of the noise's covariance, under another idea of what noise is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.jit import summing_kernel

_PAIRS = 12_000
_RIDGE = 1e-9  # in units of the samples' whole variance


@dataclass(frozen=True)
class Scatter:
    """Where each class lies, and how its symbols scatter about that."""

    means: Doubles  # (2, dimensions)
    covariance: Doubles

    @cached_property
    def whitener(self) -> Doubles:
        """W with W C W' = I. Where noise cancels altogether, the classes are set 100 deviations apart."""
        signal = self.means[1] - self.means[0]
        values, vectors = np.linalg.eigh(self.covariance + 1e-4 * np.outer(signal, signal))
        return vectors.T / np.sqrt(np.maximum(values, 0) + _RIDGE)[:, None]  # type: ignore[no-any-return]

    @property
    def area(self) -> float:
        return 1 / abs(float(np.linalg.det(self.whitener)))

    @property
    def collapsed(self) -> bool:
        """Shrunk onto repeated values, such as clipping and coarse quantisers give."""
        return bool(np.linalg.eigvalsh(self.covariance)[0] < 100 * _RIDGE)

    def residuals(self, points: Doubles, bits: Bits) -> Doubles:
        return points - self.means.T.take(bits, 1)

    def squared_lengths(self, vectors: Doubles) -> Doubles:
        """Of (dimensions, n) vectors, in deviations."""
        whitened = self.whitener @ vectors
        lengths: Doubles = np.einsum("ij,ij->j", whitened, whitened)
        return lengths

    def resembles(self, other: "Scatter") -> bool:
        """Alike in shape, whatever their sizes."""
        whitener = self.whitener
        values = np.linalg.eigvalsh(whitener @ other.covariance @ whitener.T)
        return bool(values[-1] < 1.3 * values[0])


def pooled(points: Doubles, bits: Bits, weights: Doubles | None = None) -> Scatter:
    """The within-class covariance of (dimensions, n) points: best in Gaussian noise."""
    weights = np.ones(len(bits)) if weights is None else weights
    return Scatter(*_moments(np.ascontiguousarray(points), np.ascontiguousarray(bits), weights))


@summing_kernel
def _moments(points: Doubles, bits: Bits, weights: Doubles) -> tuple[Doubles, Doubles]:
    """The weighted mean of each class, and the weighted covariance about those."""
    dimensions, count = points.shape
    means, covariance = np.empty((2, dimensions)), np.empty((dimensions, dimensions))
    residuals = np.empty((dimensions, count))
    for d in range(dimensions):
        zeros = ones = zero = one = 0.0
        for i in range(count):
            as_one = weights[i] * bits[i]
            as_zero = weights[i] * (1 - np.float64(bits[i]))
            zeros, ones = zeros + as_zero, ones + as_one
            zero, one = zero + as_zero * points[d, i], one + as_one * points[d, i]
        zero, one = zero / max(zeros, 1e-300), one / max(ones, 1e-300)
        means[0, d], means[1, d] = zero, one
        for i in range(count):
            residuals[d, i] = points[d, i] - (one if bits[i] else zero)
        for e in range(d + 1):
            total = 0.0
            for i in range(count):
                total += weights[i] * residuals[d, i] * residuals[e, i]
            covariance[d, e] = covariance[e, d] = total / (zeros + ones)
    return means, covariance


def robust(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The scatter of a Student-t with two degrees of freedom, which impulses hardly move."""
    scatter, previous = start, np.inf
    for _ in range(25):
        distances = scatter.squared_lengths(scatter.residuals(points, bits))
        weights = 1 / (2 + distances)
        # Dividing by the weights' sum, as `pooled` does, finds the same fixed point in fewer steps.
        scatter, total = pooled(points, bits, weights), weights.sum()
        if abs(total / previous - 1) < 0.02:
            break
        previous = total
    return scatter


def outer(points: Doubles, bits: Bits, core: Scatter) -> Scatter | None:
    """The covariance of the outliers alone, if there are enough of them."""
    residuals = core.residuals(points, bits)
    distances = core.squared_lengths(residuals)
    far = np.compress(distances > 20 * np.partition(distances, len(bits) // 2)[len(bits) // 2], residuals, 1)
    return Scatter(core.means, far @ far.T / far.shape[1]) if far.shape[1] >= 30 else None


def local(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The covariance within the clusters that a neighbouring transmitter splits each class into.

    `points` lie in a plane. Pairs from one cluster of covariance C, weighted by a Gaussian of
    covariance H, differ with covariance M = (1 / 2C + 1 / H)^-1. So H <- 2M, from a small H, settles at 2C.
    """
    # A pair enters only by its three products, which single precision holds once they are whitened.
    whitener = start.whitener
    x, y = (whitener @ pair_differences(points, bits)).astype(np.float32)
    products = np.array([x * x, x * y, y * y, np.ones_like(x)])
    signal = start.means[1] - start.means[0]
    least = _triangle(whitener @ (1e-4 * np.outer(signal, signal) + _RIDGE * np.eye(2)) @ whitener.T)
    estimate = _triangle(whitener @ start.covariance @ whitener.T) / 32
    for _ in range(11):
        xx, xy, yy = (estimate + least).tolist()
        exponents = np.array([yy, -2 * xy, xx], np.float32) @ products[:3]
        exponents *= -0.25 / max(xx * yy - xy * xy, 1e-6 * xx * yy, 1e-20)
        sums = products @ np.exp(exponents.clip(-50, 0))
        # Two pairs' worth of the last estimate carries it through a step that finds no pairs.
        estimate = (sums[:3] + 2 * estimate) / (sums[3] + 2)
    back = np.linalg.inv(whitener)
    return Scatter(start.means, back @ estimate[[0, 1, 1, 2]].reshape(2, 2) @ back.T)


def _triangle(matrix: Doubles) -> Doubles:
    return matrix.take([0, 1, 3])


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
