"""A dense core and sparse outliers want different kernels. This finds the pair, and where they meet."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.decision.fitting.calibration import Calibration, calibrate, histogram_of
from pfdemod.core.decision.fitting.trials import Bench, Trial
from pfdemod.core.decision.rules.grid import CELLS_PER_WIDTH
from pfdemod.core.decision.rules.layer import MAX_CELLS
from pfdemod.core.decision.rules.shape import Shape

_SHARES = 0.01, 0.025, 0.05, 0.075, 0.1, 0.13, 0.17, 0.21, 0.25, 0.3, 0.36, 0.45
_SURVEYED = 2000
_WIDEST_FINE = 2.0  # under a wider kernel the potential is too flat to mark out a core
_PRICE_OF_A_LAYER = 4.0  # nats; a search this wide finds a little by luck
_PRICE_PER_CELL = 0.1 / MAX_CELLS  # as a share of the loss: the largest table takes thrice the time


class Split(NamedTuple):
    fine: Trial
    share: float  # of the symbols, those in the sparsest places, that go to the coarse kernel
    coarse: Trial


def two_layers(bench: Bench, single: Trial, trials: list[Trial]) -> list[Shape] | None:
    """The best pair that a search finds, if it is clearly better than `single`."""

    @cache
    def ranked(fine: Trial) -> Floats:
        return np.sort(fine.potentials)

    @cache
    def inner(fine: Trial, share: float) -> tuple[float, Indices, Calibration]:
        least = ranked(fine)[int(share * len(fine.potentials))]
        sparse = (fine.potentials <= least).nonzero()[0]
        return float(least), sparse, calibrate(fine.histogram - among(sparse, fine))

    @cache
    def outer(split: Split) -> Calibration:
        return calibrate(among(inner(split.fine, split.share)[1], split.coarse))

    def among(rows: Indices, trial: Trial) -> Doubles:
        return histogram_of(trial.bins[rows], bench.weights[rows])

    def loss(split: Split) -> float:
        return inner(split.fine, split.share)[2].loss + outer(split).loss + split.fine.price

    @cache
    def cells(fine: Trial, share: float) -> float:
        dense = fine.potentials[:_SURVEYED] > inner(fine, share)[0]
        points = fine.shape.project(bench.known.samples[:_SURVEYED].compress(dense, 0))
        spans = np.ptp(points, 1) if dense.any() else np.zeros(2)
        return min(float(np.prod(spans * CELLS_PER_WIDTH / fine.shape.width)), MAX_CELLS)

    def cost(split: Split, to_beat: float = math.inf) -> float:
        if split.coarse.area <= split.fine.area or loss(split) >= to_beat:
            return math.inf
        # Sparse symbols are few, so a narrow kernel can win among them by luck: a nat for each halving.
        narrowness = max(-math.log2(split.coarse.shape.width / _WIDEST_FINE), 0)
        tables = cells(split.fine, split.share) + cells(split.coarse, 0.0)
        return loss(split) * (1 + _PRICE_PER_CELL * tables) + narrowness

    narrow = [trial for trial in trials if trial.shape.width <= _WIDEST_FINE]
    choices: dict[str, Sequence[Any]] = {"fine": narrow, "share": _SHARES, "coarse": trials}

    def descend(best: Split, *parts: str) -> Split:
        """Coordinate descent."""
        lowest = cost(best)
        for part in parts:
            for value in choices[part]:
                split = best._replace(**{part: value})
                if (asked := cost(split, lowest)) < lowest:
                    best, lowest = split, asked
        return best

    # Either start alone can stick: the best single kernel, or the pair that a core among outliers suggests.
    for_all = min(narrow or trials, key=lambda trial: trial.loss)
    for_core = min(
        [each for each in narrow if each.shape.width >= 0.5] or trials, key=lambda trial: trial.area
    )
    starts = (
        descend(Split(for_all, 0.1, single), "coarse", "share"),
        descend(Split(for_core, 0.1, max(trials, key=lambda trial: trial.area)), "share", "coarse"),
    )
    best = descend(min(starts, key=cost), "fine", "coarse", "share", "fine")

    if cost(best) + _PRICE_OF_A_LAYER > single.loss * (1 + _PRICE_PER_CELL * cells(single, 0.0)):
        return None
    (least, _, fine), coarse = inner(best.fine, best.share), outer(best)
    return [replace(best.fine.calibrated(fine), least_potential=least), best.coarse.calibrated(coarse)]
