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
from pfdemod.core.decision.rules.layer import Extent, Layer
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
    calibration: Calibration
    price: float  # of the offset, if there is one

    @property
    def loss(self) -> float:
        return self.calibration.loss + self.price

    def calibrated(self, calibration: Calibration) -> Shape:
        return replace(self.shape, scale=calibration.scale, ceiling=calibration.ceiling)


class Bench:
    """Known symbols to try shapes on. Ones and zeros weigh the same in all, whatever their counts."""

    def __init__(self, known: Known) -> None:
        self.known = known
        count, ones = len(known.bits), int(np.count_nonzero(known.bits))
        own = np.where(known.bits, ones, count - ones)
        self.weights: Doubles = count / (2 * own)
        self._signs = 2 * known.bits.astype(np.float32) - 1
        self._signed_weights = self._signs * self.weights
        self._point = 2 / count

    def run(self, shape: Shape, extent: Extent, area: float) -> Trial:
        margins, potentials = Layer(shape, extent).leave_one_out(self.known)
        unanswered = np.isnan(margins)
        margins[unanswered] = 0

        lopsided = abs(potentials @ self._signed_weights) > _LOPSIDED * (potentials @ self.weights)
        price = 0.0 if lopsided else _PRICE_OF_AN_OFFSET

        def with_offset(offset: float) -> Trial:
            bins = bin_margins(margins + offset * self._signs)
            bins[unanswered] = UNANSWERED
            calibration = calibrate(bins, self.weights)
            shifted = replace(shape, offset=offset)
            return Trial(shifted, area * shape.width**2, potentials, bins, calibration, price * bool(offset))

        # Smoothing widens a tight class more than a loose one, and so moves the boundary.
        trial = plain = with_offset(0.0)
        for needed in (0.2 + price / 2, 0.2, 0.2, 0.2):
            step, saving = offset_step(trial.calibration, trial.bins, self._signed_weights)
            if saving < needed:
                break
            trial = with_offset(trial.shape.offset + float(step))
        return trial if trial.loss < plain.loss else plain

    def neighbours(self, trial: Trial) -> float:
        """How many symbols a kernel holds, on average."""
        return float(trial.potentials.mean()) / self._point
