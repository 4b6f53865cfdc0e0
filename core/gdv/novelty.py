"""Tells a frame that is unlike every training frame. A classifier cannot: some class always scores best."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers.metric import held_out_distances, pooled_covariance, whitener
from pfdemod.core.jit import summing_kernel

MARGIN = 1.1  # times the distance within which 90% of a class's frames find a neighbour


@dataclass(frozen=True)
class KnownFrames:
    metric: Doubles  # (features, features)
    points: Doubles  # (N, features), whitened
    limits: Doubles  # (N,): how far from each point a frame still counts as known

    def __post_init__(self) -> None:
        if self.points.shape != (*self.limits.shape, self.metric.shape[1]):
            raise ValueError("the known frames and their limits do not fit each other")

    def novelty(self, inputs: Doubles) -> float:
        return _nearest(inputs @ self.metric, self.points, self.limits)


def fit_known_frames(inputs: Doubles, classes: Indices, groups: Indices) -> KnownFrames:
    metric = whitener(pooled_covariance(inputs, classes))
    points = inputs @ metric
    probes, squares = held_out_distances(points, classes, groups)
    nearest = np.sqrt(np.where(classes[probes, None] == classes, squares, np.inf).min(axis=1))
    # No class is held tighter than this: a few frames, or those of one video, show too little scatter.
    usual = np.full(classes.max() + 1, inputs.shape[1] ** 0.5)
    for index in range(usual.size):
        if (own := nearest[(classes[probes] == index) & np.isfinite(nearest)]).size:
            usual[index] = max(usual[index], np.quantile(own, 0.9))
    # The metric was fitted to these frames, so new ones lie further out: the more so, the fewer these are.
    margin = MARGIN + inputs.shape[1] / len(inputs)
    return KnownFrames(metric, points, margin * usual[classes])


@summing_kernel
def _nearest(point: Doubles, points: Doubles, limits: Doubles) -> float:
    """The least ‖point - points[i]‖ / limits[i]."""
    least = np.inf
    for i in range(len(points)):
        square = 0.0
        for j in range(point.size):
            square += (point[j] - points[i, j]) ** 2
        least = min(least, square / limits[i] ** 2)
    return float(np.sqrt(least))
