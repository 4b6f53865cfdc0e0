"""Tries a shape out: how well does the rest of the window predict each known symbol?"""

from dataclasses import dataclass, replace

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.decision.fitting.calibration import (
    UNANSWERED,
    Calibration,
    bin_margins,
    calibrate,
    offset_step,
)
from pfdemod.core.decision.rules.layer import Bounds, Layer
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Known

_PRICE_OF_AN_OFFSET = 7.0  # nats; where the classes mirror each other, an offset only adds noise
_LOPSIDED = 0.2  # the contrast in potential at which one class is plainly tighter than the other


@dataclass(frozen=True, eq=False)
class Trial:
    shape: Shape
    area: float  # of the kernel, in units that all metrics of one plane share
    potentials: Floats  # g_0 + g_1 at each symbol
    bins: Indices  # each symbol's margin
    histogram: Doubles  # of those, by weight
    calibration: Calibration
    price: float  # of the offset, if there is one

    @property
    def loss(self) -> float:
        return self.calibration.loss + self.price

    @property
    def neighbours(self) -> float:
        """How many symbols a kernel holds, on average."""
        return float(self.potentials.sum()) / 2

    @property
    def unanswered(self) -> float:
        """The share of the symbols at which it has nothing to say."""
        return float(self.histogram[UNANSWERED]) / len(self.bins)

    def calibrated(self, calibration: Calibration) -> Shape:
        return replace(self.shape, scale=calibration.scale, ceiling=calibration.ceiling)


class Bench:
    """Known symbols to try shapes on. Ones and zeros weigh the same in all, whatever their counts."""

    def __init__(self, known: Known) -> None:
        self.known = known
        count, ones = len(known.bits), int(np.count_nonzero(known.bits))
        self._class_weights = count / (2 * np.array([[count - ones], [ones]]))
        self.weights: Doubles = self._class_weights.take(known.bits)
        self._signs = 2 * known.bits.astype(np.float32) - 1
        self._members = np.array([known.bits == 0, known.bits], np.float32)
        self._members *= (self._class_weights * 2 / count).astype(np.float32)

    def run(self, shape: Shape, bounds: Bounds, area: float) -> Trial:
        margins, potentials = Layer(shape, bounds).leave_one_out(self.known)
        at_zeros, at_ones = (self._members @ potentials).tolist()
        price = 0.0 if abs(at_ones - at_zeros) > _LOPSIDED * (at_ones + at_zeros) else _PRICE_OF_AN_OFFSET

        def with_offset(offset: float) -> tuple[Trial, Doubles]:
            bins, counts = bin_margins(margins, self._signs, offset)
            by_class = counts * self._class_weights
            histogram = by_class[0] + by_class[1]
            shifted, paid = (replace(shape, offset=offset), price) if offset else (shape, 0.0)
            kernel_area = area * shape.width**2
            return Trial(
                shifted, kernel_area, potentials, bins, histogram, calibrate(histogram), paid
            ), by_class

        # Smoothing widens a tight class more than a loose one, and so moves the boundary.
        plain, by_class = with_offset(0.0)
        trial = plain
        for needed in (0.2 + price / 2, 0.2, 0.2, 0.2):
            step, saving = offset_step(trial.calibration.scale, trial.calibration.ceiling, by_class)
            if saving < needed:
                break
            trial, by_class = with_offset(trial.shape.offset + step)
        return trial if trial.loss < plain.loss else plain
