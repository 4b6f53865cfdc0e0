"""A coarse picture of how each class is distributed, to compare newer symbols with.

Three gauges are read from each sample: its two coordinates in the field's plane, and a radius. Each
gauge has a histogram for each class. Histograms p and q are compared by their triangular distance,
sum (p - q)^2 / (p + q), which runs from 0 to 2; a shift of d deviations gives about d^2 / 2.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Known
from pfdemod.core.jit import kernel

GAUGES, BINS = 3, 12
_CHANCE = 20.0  # what `surprise` is for symbols from the same distribution, give or take 6


class Difference(NamedTuple):
    surprise: float  # a chi-squared statistic with 22 degrees of freedom at most
    distance: float  # triangular, less what chance gives
    run: int  # how many of the newest symbols differ most surely


class Fingerprint:
    def __init__(self, shape: Shape, known: Known) -> None:
        self._origin, self._axes = shape.origin, np.ascontiguousarray(shape.axes)
        readings = np.sort(_read(known.samples, self._origin, self._axes), 1)
        self._edges = np.ascontiguousarray(readings[:, np.arange(1, BINS) * len(known.bits) // BINS])
        self._counts = _histograms(self.cells(known))

    def cells(self, known: Known) -> Bits:
        """(GAUGES, n): each symbol's bin, plus BINS if it is a one."""
        return _cells(known.samples, known.bits, self._origin, self._axes, self._edges)

    def compare(self, cells: Bits, fewest: int = 32) -> Difference:
        """The most surprising run of at least `fewest` of the newest symbols."""
        surprise, weight, count = _scan(cells, self._counts, fewest)
        return Difference(surprise, (surprise - _CHANCE) / (2 * weight), count)

    def matches(self, known: Known) -> bool:
        """Could these, taken together, have come from the same channel?"""
        return self.compare(self.cells(known), len(known.bits)).surprise < 2.5 * _CHANCE

    def distance_unlabelled(self, samples: Doubles, ones: float) -> float:
        """The distance from a mixture of the classes in which this share are ones."""
        by_class = self._counts.reshape(GAUGES, 2, BINS)
        shares = by_class / np.maximum(by_class.sum(2, keepdims=True), 1)
        expected = (1 - ones) * shares[:, 0] + ones * shares[:, 1]
        seen = _histograms(self.cells(Known(samples, np.zeros(len(samples), np.uint8))))[:, :BINS] / len(
            samples
        )
        chance = BINS * (1 / len(samples) + 1 / by_class[0].sum())
        return float(((seen - expected) ** 2 / (seen + expected + 1e-12)).sum(1).max() - chance)


@kernel
def _read(samples: Doubles, origin: Doubles, axes: Doubles) -> Doubles:
    """The radius is taken outside the plane, if there is any outside."""
    readings = np.zeros((GAUGES, len(samples)))
    for axis in range(len(axes)):
        for i in range(len(samples)):
            along = 0.0
            for c in range(len(origin)):
                along += axes[axis, c] * (samples[i, c] - origin[c])
            if axis < 2:
                readings[axis, i] = along
            if axis >= 2 or len(axes) == 2:
                readings[2, i] += along * along
    return readings


@kernel
def _cells(samples: Doubles, bits: Bits, origin: Doubles, axes: Doubles, edges: Doubles) -> Bits:
    readings = _read(samples, origin, axes)
    cells = np.empty(readings.shape, np.uint8)
    for gauge in range(GAUGES):
        for i in range(len(bits)):
            cell = BINS * bits[i]
            for edge in range(BINS - 1):
                cell += readings[gauge, i] > edges[gauge, edge]
            cells[gauge, i] = cell
    return cells


@kernel
def _histograms(cells: Bits) -> Doubles:
    counts = np.zeros((GAUGES, 2 * BINS))
    for i in range(cells.shape[1]):
        for gauge in range(GAUGES):
            counts[gauge, cells[gauge, i]] += 1
    return counts


@kernel
def _scan(cells: Bits, reference: Doubles, fewest: int) -> tuple[float, float, int]:
    counts, total = np.zeros((GAUGES, 2 * BINS)), cells.shape[1]
    best, counted, stop = (0.0, 1.0, 0), 0, fewest
    while counted < total >= fewest:
        for i in range(total - min(stop, total), total - counted):
            for gauge in range(GAUGES):
                counts[gauge, cells[gauge, np.uint64(i)]] += 1
        counted, stop = min(stop, total), stop * 3 // 2
        for gauge in range(GAUGES):
            surprise = weight = 1e-9
            for first in (0, BINS):
                new = old = 1e-9
                for cell in range(first, first + BINS):
                    new, old = new + counts[gauge, cell], old + reference[gauge, cell]
                effective = new * old / (new + old)
                for cell in range(first, first + BINS):
                    p, q = counts[gauge, cell] * (1 / new), reference[gauge, cell] * (1 / old)
                    surprise += 2 * effective * (p - q) ** 2 / (p + q + 1e-12)
                weight += effective
            if surprise > best[0]:
                best = surprise, weight, counted
    return best
