"""A dense core and sparse outliers want different kernels. This finds the pair, and where they meet."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.decision.fitting.calibration import Calibration, calibrate, histogram_of
from pfdemod.core.decision.fitting.trials import Bench, Trial
from pfdemod.core.decision.rules.grid import CELLS_PER_WIDTH
from pfdemod.core.decision.rules.layer import MAX_CELLS
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.jit import kernel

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
    surveyed: dict[str, Doubles] = {}  # some of the symbols, in each metric's plane

    @cache
    def ranked(fine: Trial) -> Floats:
        return np.sort(fine.potentials)

    def border(fine: Trial, share: float) -> float:
        """The potential up to which symbols count as sparse."""
        return float(ranked(fine)[int(share * len(fine.potentials))] if share else fine.potentials.min())

    @cache
    def sparse(fine: Trial, share: float) -> Indices:
        return (fine.potentials <= border(fine, share)).nonzero()[0]

    @cache
    def inner(fine: Trial, share: float) -> Calibration:
        return calibrate(fine.histogram - histogram_of(sparse(fine, share), fine.bins, bench.weights))

    @cache
    def outer(split: Split) -> Calibration:
        return calibrate(histogram_of(sparse(split.fine, split.share), split.coarse.bins, bench.weights))

    @cache
    def cells(fine: Trial, share: float) -> float:
        shape = fine.shape
        if shape.metric not in surveyed:
            surveyed[shape.metric] = shape.project(bench.known.samples[:_SURVEYED])
        area = dense_area(surveyed[shape.metric], fine.potentials, border(fine, share))
        return min(area * (CELLS_PER_WIDTH / shape.width) ** 2, MAX_CELLS)

    def cost(split: Split, to_beat: float = math.inf) -> float:
        if split.coarse.area <= split.fine.area:
            return math.inf
        loss = inner(split.fine, split.share).loss + split.fine.price
        if loss >= to_beat or (loss := loss + outer(split).loss) >= to_beat:
            return math.inf
        # Sparse symbols are few, so a narrow kernel can win among them by luck: a nat for each halving.
        narrowness = max(-math.log2(split.coarse.shape.width / _WIDEST_FINE), 0)
        tables = cells(split.fine, split.share) + cells(split.coarse, 0.0)
        return loss * (1 + _PRICE_PER_CELL * tables) + narrowness

    narrow = [trial for trial in trials if trial.shape.width <= _WIDEST_FINE]
    rivals: dict[str, Callable[[Split], list[Split]]] = {
        "fine": lambda split: [Split(fine, split.share, split.coarse) for fine in narrow],
        "share": lambda split: [Split(split.fine, share, split.coarse) for share in _SHARES],
        "coarse": lambda split: [Split(split.fine, split.share, coarse) for coarse in trials],
    }

    def descend(best: Split, *parts: str) -> Split:
        """Coordinate descent."""
        lowest = cost(best)
        for part in parts:
            for split in rivals[part](best):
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
    fine = best.fine.calibrated(inner(best.fine, best.share))
    return [replace(fine, least_potential=border(best.fine, best.share)), best.coarse.calibrated(outer(best))]


@kernel
def dense_area(points: Doubles, potentials: Floats, border: float) -> float:
    """Of the box around those of the (2, n) points whose potential is above the border."""
    area = 1.0
    for row in points:
        low, high = np.inf, -np.inf
        for i in range(len(row)):
            dense = potentials[i] > border
            low, high = min(low, row[i] if dense else np.inf), max(high, row[i] if dense else -np.inf)
        area *= max(high - low, 0.0)
    return area
