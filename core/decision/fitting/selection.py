"""Chooses the field's layers by leave-one-out log-loss, and prefers the smoothest that will do."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.fitting.planes import candidate_planes, plane_of_clusters
from pfdemod.core.decision.fitting.space import Metric, Space
from pfdemod.core.decision.fitting.trials import Bench, Trial
from pfdemod.core.decision.fitting.two_layers import two_layers
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Window

_FEWEST_SYMBOLS = 8  # with fewer, k-NN decides
_MOST_SYMBOLS = 12_000  # more would cost time, and change little
_FEWEST_FOR_STRUCTURE = 48  # with fewer symbols, only the pooled metric is tried
_FEWEST_FOR_TWO_LAYERS = 150
_CLUSTERED = 0.8  # where near pairs show no smaller an area than this share, a class is one cluster
_NOISE = 2.0  # nats: a smaller difference in loss says little


class Fit(NamedTuple):
    shapes: list[Shape]  # one layer; or a fine one for where symbols are dense, then a coarse one
    skill: float  # nats saved on a coin toss


def fit(window: Window, blind: bool) -> Fit:
    if len(window) < _FEWEST_SYMBOLS:
        return Fit([], 0)
    space = Space(window.thinned(_MOST_SYMBOLS))
    if not (space.has_both_classes and space.points.any()):
        return Fit([], 0)
    return Fit([_linear_shape(space)], math.inf) if blind else _best_fit(space)


def _linear_shape(space: Space) -> Shape:
    """The widest kernel, calibrated for Gaussian clusters: for labels that can't vouch for themselves."""
    points, bits = space.points, space.known.bits
    plane = np.eye(2) if len(points) == 2 else candidate_planes(points, bits, metrics.pooled(points, bits))[0]
    pooled = metrics.pooled(plane @ points, bits)
    robust = metrics.robust(plane @ points, bits, pooled)
    name, scatter = ("robust", robust) if robust.area < pooled.area / 4 else ("pooled", pooled)
    shape = space.metric(name, scatter, plane).widest
    return replace(shape, scale=1 + shape.width**2)


def _best_fit(space: Space) -> Fit:
    bench = Bench(space.known)
    candidates = _metrics(space, _plane(space, bench))
    tightest = min(metric.area for metric in candidates)
    ladders = [list(_ladder(bench, metric, tightest)) for metric in candidates]
    single = _choose_one(bench, candidates, ladders)
    # Gaussian noise, with its one metric and its linear rule, has no sparse places to treat apart.
    gaussian = len(ladders) == 1 and single is ladders[0][0]
    count, pair = len(space.known.bits), None
    if count >= _FEWEST_FOR_TWO_LAYERS and not gaussian:
        pair = two_layers(bench, single, [*chain(*ladders)])
    return Fit(pair or [single.calibrated(single.calibration)], count * math.log(2) - single.loss)


def _plane(space: Space, bench: Bench) -> Doubles:
    points, bits = space.points, space.known.bits
    if len(points) == 2:
        return np.eye(2)
    pooled = metrics.pooled(points, bits)
    robust = metrics.robust(points, bits, pooled)
    scatters = [pooled] if pooled.resembles(robust) else [pooled, robust]
    planes = [plane for scatter in scatters for plane in candidate_planes(points, bits, scatter)]

    def loss(plane: Doubles, name: str, *widths: float) -> float:
        flat = plane @ points
        estimate = metrics.local if name == "local" else metrics.robust
        metric = space.metric(name, estimate(flat, bits, metrics.pooled(flat, bits)), plane)
        return min(metric.trial(bench, width).loss for width in (metric.widest.width, *widths))

    # The first holds the linear rule: another must be clearly better.
    losses = np.array([loss(plane, "robust", 0.6, 0.2) for plane in planes])
    losses[0] -= _NOISE
    best = planes[int(np.argmin(losses))]
    refined = plane_of_clusters(points, bits, best) if len(bits) >= _FEWEST_FOR_STRUCTURE else None
    if refined is None:
        return best
    return refined if loss(refined, "local", 1.5, 0.7) < 1.1 * losses.min() + 5 * _NOISE else best


def _metrics(space: Space, plane: Doubles) -> list[Metric]:
    points, bits = plane @ space.points, space.known.bits
    scatters = {"pooled": metrics.pooled(points, bits)}
    if len(bits) >= _FEWEST_FOR_STRUCTURE:
        robust = metrics.robust(points, bits, scatters["pooled"])
        local, outer = metrics.local(points, bits, robust), metrics.outer(points, bits, robust)
        clusters = local if robust.collapsed or local.area < _CLUSTERED * robust.area else None
        for name, scatter in ("robust", robust), ("local", clusters), ("outer", outer):
            if scatter and not scatter.collapsed and not any(map(scatter.resembles, scatters.values())):
                scatters[name] = scatter
    return [space.metric(name, scatter, plane) for name, scatter in scatters.items()]


def _ladder(bench: Bench, metric: Metric, tightest: float) -> Iterator[Trial]:
    """Halve the width until there is nothing left to gain, or too few symbols under a kernel.

    What is finer than the noise of a much tighter metric, whose area is `tightest`, is left to that one.
    """
    fewest, least = math.sqrt(len(bench.weights)) / 10, math.inf
    for step in range(16):
        trial = metric.trial(bench, metric.widest.width / 2**step)
        yield trial
        too_fine = trial.neighbours < fewest or trial.unanswered > 0.4
        too_fine |= trial.area < 4 * tightest < metric.area
        least = min(least, trial.loss)
        past_the_best = trial.shape.width < 0.5 and trial.loss > least + 3 * _NOISE
        if too_fine or past_the_best or (step == 0 and trial.loss < 1):
            return


def _choose_one(bench: Bench, candidates: list[Metric], ladders: list[list[Trial]]) -> Trial:
    """The linear rule if it will do; otherwise a middling width in the best metric."""
    # On a clean channel too few errors tell the metrics apart, so a much tighter one has a head start.
    areas = np.array([metric.area for metric in candidates])
    handicaps = np.clip(2 * np.log2(areas / areas.min()) - 2, 0, 2 * _NOISE)
    losses = handicaps + [min(trial.loss for trial in trials) for trials in ladders]
    linear_losses = handicaps + [trials[0].loss for trials in ladders]
    # With one metric alone, the noise has shown no structure, and the benefit of the doubt is greater.
    doubt = _NOISE * (2 if len(ladders) == 1 else 1) * min(len(bench.weights) / 200, 1)
    if linear_losses.min() <= losses.min() + doubt:
        return ladders[int(np.argmin(linear_losses))][0]

    best = int(np.argmin(losses))
    trials = ladders[best]
    width = min(trials, key=lambda trial: trial.loss).shape.width
    trials += [candidates[best].trial(bench, width * step) for step in (2**-0.5, 2**0.5)]
    trials.sort(key=lambda trial: -trial.area)

    # The lowest loss is partly luck: take the median of the belief that the losses give. A kernel
    # much wider than the noise lets other clusters push the boundary, so it starts behind.
    losses = np.array([trial.loss + _NOISE * max(math.log2(trial.shape.width / 2), 0) for trial in trials])
    belief = np.cumsum(np.exp(losses.min() - losses))
    return trials[int(np.searchsorted(belief, belief[-1] / 2))]
