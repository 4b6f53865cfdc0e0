"""Chooses the field's layers by leave-one-out log-loss, and prefers the smoothest that will do."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.fitting import metrics
from pfdemod.core.fitting.calibration import UNANSWERED, calibrate
from pfdemod.core.fitting.planes import candidate_planes
from pfdemod.core.fitting.trials import Bench, Trial
from pfdemod.core.rules.layer import Extent
from pfdemod.core.rules.shape import Shape
from pfdemod.core.window import Known

MOST_SYMBOLS = 12_000  # more would cost time, and change little
_FEWEST_FOR_STRUCTURE = 48  # with fewer symbols, only the pooled metric is tried
_FEWEST_FOR_TWO_LAYERS = 400
_SPARSE_SHARES = np.array([0.01, 0.03, 0.07, 0.13, 0.25, 0.45])


@dataclass(frozen=True)
class Metric:
    """A shape of any width."""

    widest: Shape  # as good as a linear rule
    extent: Extent
    area: float

    def trial(self, bench: Bench, width: float) -> Trial:
        return bench.run(replace(self.widest, width=width), self.extent, self.area)


class Space:
    """The known symbols, whitened as a whole, and the way back to the input's units."""

    def __init__(self, known: Known) -> None:
        self._origin, self._axes, sane = metrics.standardise(known.samples)
        if len(self._axes) < 2:
            self._axes = np.vstack([self._axes, np.zeros((2 - len(self._axes), len(self._origin)))])
        self.known = Known(np.compress(sane, known.samples, 0), known.bits[sane])
        self.has_both_classes = 0 < np.count_nonzero(self.known.bits) < len(self.known.bits)
        self.points = self._axes @ (self.known.samples - self._origin).T

    def metric(self, name: str, scatter: metrics.Scatter, plane: Doubles) -> Metric:
        """`scatter` is measured in `plane`."""
        whitener = scatter.whitener()
        points = whitener @ plane @ self.points
        # Along the cloud's own axes, the grid that covers it is smallest.
        turn = np.linalg.eigh(points @ points.T)[1].T[::-1]
        axes = turn @ whitener @ plane
        if len(self.points) > 2:
            axes = np.vstack([axes, np.linalg.svd(plane)[2][2:]])
        separation = float(np.linalg.norm(whitener @ (scatter.means[1] - scatter.means[0])))
        widest = Shape(name, self._origin, axes @ self._axes, 1.5 * math.hypot(1, separation / 2))
        return Metric(widest, Extent(turn @ points), 1 / abs(float(np.linalg.det(whitener))))


def linear_shapes(known: Known) -> list[Shape]:
    """The widest kernel, calibrated for Gaussian clusters: for labels that can't vouch for themselves."""
    space = Space(known)
    if not space.has_both_classes:
        return []
    scatter = metrics.pooled(space.points, space.known.bits)
    plane = (
        np.eye(2) if len(space.points) == 2 else candidate_planes(space.points, space.known.bits, scatter)[0]
    )
    shape = space.metric("pooled", metrics.pooled(plane @ space.points, space.known.bits), plane).widest
    return [replace(shape, scale=1 + shape.width**2)]


def choose_shapes(known: Known) -> list[Shape]:
    """One layer; or a fine one for where symbols are dense, then a coarse one for the rest."""
    space = Space(known)
    if not space.has_both_classes:
        return []
    bench = Bench(space.known)
    ladders = [(metric, list(_ladder(bench, metric))) for metric in _metrics(space, _plane(space, bench))]
    metric, trials = min(ladders, key=lambda ladder: min(trial.loss for trial in ladder[1]))
    best = min(trials, key=lambda trial: trial.loss)
    if best is not trials[0]:
        trials += [metric.trial(bench, best.shape.width * step) for step in (2**-0.5, 2**0.5)]
    single = _smoothest([trial for _, trials in ladders for trial in trials])
    if len(known.bits) >= _FEWEST_FOR_TWO_LAYERS and (
        len(ladders) > 1 or single.area < trials[2 % len(trials)].area
    ):
        pair = _two_layers(bench, single, [trials for _, trials in ladders])
        if pair:
            return pair
    return [single.calibrated(single.calibration)]


def _plane(space: Space, bench: Bench) -> Doubles:
    points, bits = space.points, space.known.bits
    if len(points) == 2:
        return np.eye(2)
    pooled = metrics.pooled(points, bits)
    robust = metrics.robust(points, bits, pooled)
    scatters = [pooled] if pooled.resembles(robust) else [pooled, robust]
    planes = [plane for scatter in scatters for plane in candidate_planes(points, bits, scatter)]

    def loss(plane: Doubles) -> float:
        flat = plane @ points
        metric = space.metric("robust", metrics.robust(flat, bits, metrics.pooled(flat, bits)), plane)
        return min(metric.trial(bench, metric.widest.width / shrink).loss for shrink in (1, 4, 12))

    # The first holds the linear rule: another must be clearly better.
    losses = np.array([loss(plane) for plane in planes])
    losses[0] -= 2
    return planes[int(np.argmin(losses))]


def _metrics(space: Space, plane: Doubles) -> list[Metric]:
    points, bits = plane @ space.points, space.known.bits
    scatters = {"pooled": metrics.pooled(points, bits)}
    if len(bits) >= _FEWEST_FOR_STRUCTURE:
        robust = metrics.robust(points, bits, scatters["pooled"])
        for name, scatter in ("robust", robust), ("local", metrics.local(points, bits, robust)):
            if not any(scatter.resembles(other) for other in scatters.values()):
                scatters[name] = scatter
    return [space.metric(name, scatter, plane) for name, scatter in scatters.items()]


def _ladder(bench: Bench, metric: Metric) -> Iterator[Trial]:
    """Halve the width until there is nothing left to gain, or too few symbols under a kernel."""
    for step in range(12):
        trial = metric.trial(bench, metric.widest.width / 2**step)
        yield trial
        if trial.loss < 1 or bench.neighbours(trial) < 12 or np.mean(trial.bins == UNANSWERED) > 0.4:
            return


def _smoothest(trials: list[Trial]) -> Trial:
    """The widest kernel whose loss is within one nat of the best."""
    limit = min(trial.loss for trial in trials) + 1
    return max((trial for trial in trials if trial.loss <= limit), key=lambda trial: trial.area)


def _two_layers(bench: Bench, single: Trial, ladders: list[list[Trial]]) -> list[Shape] | None:
    """Hands the symbols in the sparsest places to a wider kernel, if that clearly lowers the loss."""
    best_loss, best = single.loss, None
    coarse_trials = [trial for trials in ladders for trial in trials]
    for fine in sorted((trial for trials in ladders for trial in trials), key=lambda trial: trial.loss)[:4]:
        ranks = (_SPARSE_SHARES * len(fine.potentials)).astype(np.int64)
        for least in np.unique(np.sort(fine.potentials)[ranks]):
            sparse = np.flatnonzero(fine.potentials <= least)
            weights = bench.weights.copy()
            weights[sparse] = 0
            inner = calibrate(fine.bins, weights)
            for coarse in coarse_trials:
                if coarse.area > 3 * fine.area and inner.loss < best_loss:
                    outer = calibrate(coarse.bins[sparse], bench.weights[sparse])
                    if inner.loss + outer.loss < best_loss:
                        best_loss, best = inner.loss + outer.loss, (fine, inner, coarse, outer, least, sparse)
    if best is None:
        return None
    fine, inner, coarse, outer, least, sparse = best
    losses = inner.losses(fine.bins)
    losses[sparse] = outer.losses(coarse.bins[sparse])
    if single.loss - best_loss < 3 + 2 * bench.standard_error(losses, single.calibration.losses(single.bins)):
        return None
    return [replace(fine.calibrated(inner), least_potential=float(least)), coarse.calibrated(outer)]
