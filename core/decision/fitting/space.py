"""The coordinates in which metrics are estimated, and the way back from them to the input's own units."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.fitting.trials import Bench, Trial
from pfdemod.core.decision.rules.layer import Bounds
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Known

_WIDEST = 1000.0  # noise deviations
_ABSURD = 3000.0  # times what nine samples in ten stay within
_DEAD = 1e-12  # of the largest variance: what rounding leaves of a duplicated channel


@dataclass(frozen=True)
class Metric:
    """A shape of any width."""

    widest: Shape  # as good as a linear rule
    bounds: Bounds
    area: float

    def trial(self, bench: Bench, width: float) -> Trial:
        return bench.run(replace(self.widest, width=width), self.bounds, self.area)


class Space:
    """The known symbols, less the absurd ones, whitened as a whole: `points` is (2 or more, n)."""

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, known: Known) -> None:
        samples = known.samples
        some = np.sort(samples[:: len(samples) // 512 + 1].T, 1)
        self._origin = (some[:, (some.shape[1] - 1) // 2] + some[:, some.shape[1] // 2]) / 2  # the median
        offsets = np.subtract(samples.T, self._origin[:, None], order="C")
        sizes, rank = np.abs(offsets), int(0.9 * (len(samples) - 1))
        usual, largest = np.partition(sizes, rank, 1)[:, rank], sizes.max(1)
        usual = np.where(usual > 0, usual, np.where(largest > 0, largest, 1))[:, None]
        sane = (sizes <= _ABSURD * usual).all(0)
        self.known = Known(np.compress(sane, samples, 0), known.bits[sane])
        self.has_both_classes = 0 < np.count_nonzero(self.known.bits) < len(self.known.bits)

        offsets = np.compress(sane, offsets, 1)
        scaled = offsets / usual
        scaled -= scaled.sum(1, keepdims=True) / max(scaled.shape[1], 1)
        variances, directions = np.linalg.eigh(scaled @ scaled.T / max(scaled.shape[1], 1))
        floor = _DEAD * max(variances[-1], _DEAD)
        axes = directions.T / np.sqrt(np.maximum(variances, floor))[:, None] / usual.T
        alive = variances > floor
        padding = np.zeros((max(2 - int(alive.sum()), 0), len(usual)))
        self._axes, self._dead_axes = np.vstack([axes[alive], padding]), axes[~alive]
        self.points = self._axes @ offsets

    def metric(self, name: str, scatter: metrics.Scatter, plane: Doubles) -> Metric:
        """`scatter` is measured in `plane`."""
        whitener = scatter.whitener
        points = whitener @ plane @ self.points
        # Along the cloud's own axes, the grid that covers it is smallest.
        turn = np.linalg.eigh(points @ points.T)[1].T[::-1]
        axes = turn @ whitener @ plane
        if len(self.points) > 2:
            axes = np.vstack([axes, np.linalg.svd(plane)[2][2:]])
        # Dead directions decide nothing, but the fingerprint must see them come alive.
        axes = np.vstack([axes @ self._axes, self._dead_axes])
        separation = float(np.linalg.norm(whitener @ (scatter.means[1] - scatter.means[0])))
        bounds = Bounds(turn @ points)
        width = 1.5 * max(math.hypot(1, separation / 2), min(bounds.spread, _WIDEST))
        return Metric(Shape(name, self._origin, axes, width), bounds, scatter.area)
