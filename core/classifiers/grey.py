"""Grey relation, after Information Technology Journal (2012), pages 1091-1096.

One rule serves all four methods, because a point is an interval whose ends meet. In the formulas, i counts
the M classes and j the features.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.arrays import Doubles
from pfdemod.core.jit import kernel

RESOLUTION = 0.5  # ξ


@dataclass(frozen=True)
class GreyRule:
    low: Doubles  # L, (M, features)
    high: Doubles  # U; equal to L where the references are points
    span: Doubles  # (features,): each feature's training range, which is its unit
    adaptive: bool  # entropy weights, or else equal ones

    def __post_init__(self) -> None:
        if not self.low.shape == self.high.shape == (len(self.low), *self.span.shape):
            raise ValueError("the references and the spans do not fit each other")

    @property
    def shape(self) -> tuple[int, int]:
        return self.span.size, len(self.low)

    def scores(self, samples: Doubles) -> Doubles:
        return self.interval_scores(samples, samples)

    def interval_scores(self, lows: ArrayLike, highs: ArrayLike) -> Doubles:
        """The degree of relation of each interval [l, u] to each class."""
        low, high = np.array(lows, np.float64, order="C"), np.array(highs, np.float64, order="C")
        if not low.shape == high.shape == (len(low), *self.span.shape):
            raise ValueError(f"samples of shape {low.shape} do not have {self.span.size} features")
        return _degrees(low, high, self.low, self.high, self.span, self.adaptive)


def fit_grey(samples: Doubles, low: Doubles, high: Doubles, *, adaptive: bool) -> GreyRule:
    span = np.ptp(samples, axis=0)
    return GreyRule(low.copy(), high.copy(), np.where(span > 0, span, 1), adaptive)


@kernel
def _degrees(
    low: Doubles, high: Doubles, class_low: Doubles, class_high: Doubles, span: Doubles, adaptive: bool
) -> Doubles:
    """Σj wj γij for each sample and class.

    Δij = √(((lj - Lij)² + (uj - Uij)²)/2)
    γij = (Δmin + ξΔmax)/(Δij + ξΔmax), the extremes over all i and j; 1 where every Δ is 0
    """
    classes, features = class_low.shape
    degrees, delta = np.zeros((len(low), classes)), np.empty((classes, features))
    for n in range(len(low)):
        least, most = math.inf, 0.0
        for i in range(classes):
            for j in range(features):
                below, above = low[n, j] - class_low[i, j], high[n, j] - class_high[i, j]
                delta[i, j] = math.sqrt((below**2 + above**2) / 2) / span[j]
                least, most = min(least, delta[i, j]), max(most, delta[i, j])
        margin, total_weight = RESOLUTION * most if most > 0 else 1.0, 0.0
        for j in range(features):
            weight = _entropy_weight(delta[:, j]) if adaptive else 1.0
            total_weight += weight
            for i in range(classes):
                degrees[n, i] += weight * (least + margin) / (delta[i, j] + margin)
        for i in range(classes):
            degrees[n, i] /= total_weight
    return degrees


@kernel
def _entropy_weight(delta: Doubles) -> float:
    """1 - e for one feature, where e = -Σi pi ln pi / ln M and pi = Δi/Σi Δi.

    A feature that is equally far from every class weighs next to nothing; if all are, all weigh the same.
    """
    total = entropy = 0.0
    for distance in delta:
        total += distance
    for distance in delta:
        share = distance / total if total > 0 else 1 / delta.size
        if share > 0:
            entropy -= share * math.log(share) / math.log(delta.size)
    return max(1 - entropy, 1e-12)
