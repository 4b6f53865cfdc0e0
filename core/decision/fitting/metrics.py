"""Candidate metrics. Each is an estimate of the noise's covariance, under another idea of what noise is."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.jit import inline_kernel, kernel, summing_kernel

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
        return _whitener(self.means, self.covariance)

    @property
    def area(self) -> float:
        return 1 / math.prod(self.whitener.diagonal().tolist())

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

    def distances(self, points: Doubles, bits: Bits) -> Doubles:
        """The squared lengths of the residuals, in one pass."""
        return _distances(np.ascontiguousarray(points), np.ascontiguousarray(bits), self.means, self.whitener)

    def resembles(self, other: "Scatter") -> bool:
        """Alike in shape, whatever their sizes."""
        whitener = self.whitener
        values = np.linalg.eigvalsh(whitener @ other.covariance @ whitener.T)
        return bool(values[-1] < 1.3 * values[0])


@kernel
def _whitener(means: Doubles, covariance: Doubles) -> Doubles:
    """The inverse of Cholesky's factor. For so small a matrix, a call to LAPACK would take far longer."""
    size = len(covariance)
    factor, inverse = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            left = covariance[i, j] + 1e-4 * (means[1, i] - means[0, i]) * (means[1, j] - means[0, j])
            for k in range(j):
                left -= factor[i, k] * factor[j, k]
            factor[i, j] = left / factor[j, j] if j < i else np.sqrt(max(left, 0.0) + _RIDGE)
        inverse[i, i] = 1 / factor[i, i]
        for j in range(i):
            for k in range(j, i):
                inverse[i, j] -= factor[i, k] * inverse[k, j] * inverse[i, i]
    return inverse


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


@summing_kernel
def _distances(points: Doubles, bits: Bits, means: Doubles, whitener: Doubles) -> Doubles:
    distances, along = np.zeros(len(bits)), np.empty(len(bits))
    for row in range(len(points)):
        for d in range(row + 1):
            weight, zero, one = whitener[row, d], means[0, d], means[1, d]
            for i in range(len(bits)):
                along[i] = (along[i] if d else 0.0) + weight * (points[d, i] - (one if bits[i] else zero))
        for i in range(len(bits)):
            distances[i] += along[i] * along[i]
    return distances


def robust(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The scatter of a Student-t with two degrees of freedom, which impulses hardly move."""
    scatter, previous = start, np.inf
    for _ in range(25):
        weights = 1 / (2 + scatter.distances(points, bits))
        # Dividing by the weights' sum, as `pooled` does, finds the same fixed point in fewer steps.
        scatter, total = pooled(points, bits, weights), weights.sum()
        if abs(total / previous - 1) < 0.02:
            break
        previous = total
    return scatter


def outer(points: Doubles, bits: Bits, core: Scatter) -> Scatter | None:
    """The covariance of the outliers alone, if there are enough of them."""
    distances = core.distances(points, bits)
    rows = np.flatnonzero(distances > 20 * np.partition(distances, len(bits) // 2)[len(bits) // 2])
    if len(rows) < 30:
        return None
    far = core.residuals(points.take(rows, 1), bits[rows])
    return Scatter(core.means, far @ far.T / len(rows))


def local(points: Doubles, bits: Bits, start: Scatter) -> Scatter:
    """The covariance within the clusters that a neighbouring transmitter splits each class into.

    `points` lie in a plane. Pairs from one cluster of covariance C, weighted by a Gaussian of
    covariance H, differ with covariance M = (1 / 2C + 1 / H)^-1. So H <- 2M, from a small H, settles at 2C.
    """
    whitener, signal = start.whitener, start.means[1] - start.means[0]
    least = whitener @ (1e-4 * signal[:, None] * signal + _RIDGE * np.eye(2)) @ whitener.T
    # Single precision holds the pairs once they are whitened.
    pairs = pair_differences((whitener @ points).astype(np.float32), bits)
    settled = _settle(pairs, whitener @ start.covariance @ whitener.T / 32, least)
    back = np.linalg.inv(whitener)
    return Scatter(start.means, back @ settled @ back.T)


@summing_kernel
def _settle(pairs: Floats, estimate: Doubles, least: Doubles) -> Doubles:
    single = np.float32
    for _ in range(11):
        xx, xy, yy = estimate[0, 0] + least[0, 0], estimate[0, 1] + least[0, 1], estimate[1, 1] + least[1, 1]
        scale = -0.25 / max(xx * yy - xy * xy, 1e-6 * xx * yy, 1e-20)
        per_xx, per_xy, per_yy = single(scale * yy), single(-2 * scale * xy), single(scale * xx)
        sum_xx = sum_xy = sum_yy = total = single(0)
        for i in range(pairs.shape[1]):
            x, y = pairs[0, i], pairs[1, i]
            weight = _rough_exp(per_xx * x * x + per_xy * x * y + per_yy * y * y)
            sum_xx, sum_xy, sum_yy = sum_xx + weight * x * x, sum_xy + weight * x * y, sum_yy + weight * y * y
            total += weight
        # Two pairs' worth of the last estimate carries it through a step that finds no pairs.
        estimate[0, 0] = (sum_xx + 2 * estimate[0, 0]) / (total + 2)
        estimate[1, 1] = (sum_yy + 2 * estimate[1, 1]) / (total + 2)
        estimate[0, 1] = estimate[1, 0] = (sum_xy + 2 * estimate[0, 1]) / (total + 2)
    return estimate


@inline_kernel
def _rough_exp(x: float) -> float:
    """exp(x) for x <= 0, as the 64th power of a short series, which vectorises."""
    single = np.float32
    part = (x if x > single(-40) else single(-40)) * single(1 / 64)
    part = part if part < single(0) else single(0)
    power = single(1) + part * (single(1) + part * (single(1 / 2) + part * single(1 / 6)))
    for _ in range(6):
        power *= power
    return power  # type: ignore[return-value]


def nearness(differences: Doubles, scatter: Scatter) -> Doubles:
    """A Gaussian of twice this covariance."""
    weights: Doubles = np.exp(-0.25 * np.minimum(scatter.squared_lengths(differences), 200))
    return weights


def pair_differences(points: NDArray[Any], bits: Bits) -> NDArray[Any]:
    """Between some thousands of pairs, each from one class."""
    parts = [points[:, :0]]
    for bit in (0, 1):
        members = np.compress(bits == bit, points, 1)
        count = members.shape[1]
        lags = range(1, min(count, _PAIRS // (2 * count + 1) + 2, 16))
        parts += [members[:, lag:] - members[:, :-lag] for lag in lags]
    return np.concatenate(parts, 1)
