"""One potential function, kept up on a grid as symbols enter and leave the window."""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.decision.rules import grid
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Known
from pfdemod.core.jit import kernel

MAX_CELLS = 1 << 16  # bounds the cost of a refresh
_FAR = 1e200  # where points that overflowed are taken to be
_CHEAP_CELLS = 1 << 13
_BORDER = grid.REACH + 6  # the guard, and room for symbols a little beyond any seen so far
_SHARES_LEFT_OUT = np.array([0.0, 0.0003, 0.002, 0.01, 0.03, 0.08, 0.15, 0.25])

# In units of one symbol's peak: what both classes are taken to have everywhere, so that a lone
# symbol proves little; and the least sum that counts as having anything to say.
FLOOR = 0.005
LEAST = 0.0002


class Bounds:
    """Where (2, n) points lie: boxes that leave out more and more of the outermost ones."""

    def __init__(self, points: Doubles) -> None:
        self._middles, self._spans = _boxes(np.ascontiguousarray(np.sort(points, 1), np.float64)).tolist()

    @property
    def spread(self) -> float:
        """About one deviation along the longer side, whatever the outliers."""
        return float(max(self._spans[-2])) / 2

    def box(self, cell: float) -> tuple[list[float], int, int]:
        """The middle, columns and rows of the fullest grid that is worth its cost."""

        def size(box: int) -> tuple[int, int]:
            across, up = self._spans[box]
            columns, rows = math.ceil(min(across / cell, MAX_CELLS)), math.ceil(min(up / cell, MAX_CELLS))
            return columns + 2 * _BORDER, rows + 2 * _BORDER

        # A few strays do not justify a grid several times as large.
        limit = min(MAX_CELLS, max(_CHEAP_CELLS, min(2 * math.prod(size(2)), 6 * math.prod(size(4)))))
        for box, middle in enumerate(self._middles):
            columns, rows = size(box)
            if columns * rows <= limit:
                return middle, columns, rows
        columns = min(columns, max(math.isqrt(MAX_CELLS), MAX_CELLS // rows))
        return middle, columns, min(rows, MAX_CELLS // columns)


@kernel
def _boxes(ordered: Doubles) -> Doubles:
    """(2, boxes, 2): their middles, and their spans."""
    boxes = np.empty((2, len(_SHARES_LEFT_OUT), 2))
    for box in range(len(_SHARES_LEFT_OUT)):
        left_out = int(_SHARES_LEFT_OUT[box] * ordered.shape[1])
        for axis in range(2):
            low = np.fmax(np.fmin(ordered[axis, left_out], _FAR), -_FAR)
            high = np.fmax(np.fmin(ordered[axis, -1 - left_out], _FAR), -_FAR)
            boxes[0, box, axis], boxes[1, box, axis] = (low + high) / 2, high - low
    return boxes


class Layer:
    """Stamp symbols on and off, `refresh`, then `look_up`: no step's cost depends on the window's size."""

    def __init__(self, shape: Shape, bounds: Bounds) -> None:
        self.shape = shape
        cell = shape.width / grid.CELLS_PER_WIDTH
        middle, self._columns, rows = bounds.box(cell)
        self._chart = np.zeros((3, len(shape.origin) + 1))
        self._chart[0, :-1], self._chart[1:, :-1] = shape.origin, shape.axes[:2] / cell
        self._chart[1:, -1] = (self._columns - 1) / 2 - middle[0] / cell, (rows - 1) / 2 - middle[1] / cell
        self._charges = np.zeros((2, self._columns * rows))
        self._sums = np.zeros(self._charges.shape, np.float32)
        self._table = np.empty(self._columns * rows, np.float32)

    def stamp(self, samples: Doubles, bits: Bits, sign: float = 1.0) -> None:
        grid.stamp(self._charges, self._columns, self._chart, samples, bits, sign)

    def refresh(self, zeros: int, ones: int, floor: float = FLOOR, least: float = LEAST) -> None:
        """Work the stamps into the table, dividing each class's charges by its count."""
        point = 2 / (zeros + ones)
        least = max(self.shape.least_potential, least * point)
        grid.spread(self._charges, self._columns, self._sums)
        grid.odds(self._sums, 1 / zeros, 1 / ones, floor * point, least, self._table)
        np.log(self._table, out=self._table)
        if self.shape.offset:
            self._table += self.shape.offset

    def look_up(self, samples: Doubles, llr: Floats) -> int:
        """Fill `llr`, with NaN where this layer has nothing to say. Returns how many those are."""
        shape = self.shape
        return grid.look_up(self._table, self._columns, self._chart, shape.scale, shape.ceiling, samples, llr)

    def leave_one_out(self, known: Known) -> tuple[Floats, Floats]:
        """Stamp an empty layer, and judge each symbol by all the others.

        Returns ln(g_own / g_other), or NaN, and g_0 + g_1: both as `look_up` would meet them.
        """
        count, ones = len(known.bits), int(np.count_nonzero(known.bits))
        self.stamp(*known)
        self.refresh(count - ones, ones)
        point = 2 / count
        margins, factors, potentials = grid.leave_one_out(
            self._table, self._sums, self._columns, self._chart, *known, FLOOR * point, LEAST * point
        )
        return margins + np.log(factors), potentials
