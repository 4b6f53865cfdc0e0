"""Grey relation, after Information Technology Journal (2012), pages 1091-1096.

One rule serves all four methods, because a point is an interval whose ends meet. In the formulas, i counts
the M classes and j the features; arrays are (n, M, features).
"""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles

RESOLUTION = 0.5  # ξ


def coefficients(distances: Doubles) -> Doubles:
    """γij = (Δmin + ξΔmax)/(Δij + ξΔmax), the extremes over all i and j; 1 where every Δ is 0."""
    least, most = distances.min(axis=(1, 2), keepdims=True), distances.max(axis=(1, 2), keepdims=True)
    margin = np.where(most > 0, RESOLUTION * most, 1)
    gamma: Doubles = (least + margin) / (distances + margin)
    return gamma


def entropy_weights(distances: Doubles) -> Doubles:
    """wj ∝ 1 - ej, where ej = -Σi pij ln pij / ln M and pij = Δij/Σi Δij. Returns (n, 1, features).

    A feature that is equally far from every class weighs nothing. If all are, all weigh the same.
    """
    classes, totals = distances.shape[1], distances.sum(axis=1, keepdims=True)
    shares = np.divide(distances, totals, out=np.full(distances.shape, 1 / classes), where=totals > 0)
    entropy = -(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=1, keepdims=True) / np.log(classes)
    weights: Doubles = np.maximum(1 - entropy, 1e-12)
    weights /= weights.sum(axis=2, keepdims=True)
    return weights


@dataclass(frozen=True)
class GreyRule:
    low: Doubles  # L, (M, features)
    high: Doubles  # U; equal to L where the references are points
    span: Doubles  # (features,): each feature's training range, which is its unit
    adaptive: bool  # entropy weights, or else equal ones

    def scores(self, samples: Doubles) -> Doubles:
        return self.interval_scores(samples, samples)

    def interval_scores(self, low: Doubles, high: Doubles) -> Doubles:
        """The degree Σj wj γij of each interval [l, u], with Δ = √(((l - L)² + (u - U)²)/2)."""
        distances = np.hypot(low[:, None] - self.low, high[:, None] - self.high) / (self.span * 2**0.5)
        weights = entropy_weights(distances) if self.adaptive else 1 / self.span.size
        degrees: Doubles = (weights * coefficients(distances)).sum(axis=2)
        return degrees


def fit_grey(samples: Doubles, low: Doubles, high: Doubles, *, adaptive: bool) -> GreyRule:
    span = np.ptp(samples, axis=0)
    return GreyRule(low, high, np.where(span > 0, span, 1), adaptive)
