"""What every decision rule does."""

from typing import Protocol

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices, Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.window import Known

NO_ROWS: Indices = np.empty(0, np.int64)
NO_ROWS.flags.writeable = False


class Rule(Protocol):
    def decide(self, samples: Doubles, labels: Labels, llr: Floats) -> Indices:
        """Fill `llr`. Returns the rows that no potential answered, which those not finite are among."""

    def slide(self, entered: Known, left: Known) -> None:
        """The window has moved."""

    def sketch(self, samples: Doubles) -> Floats:
        """Rough llr values for a picture. Changes nothing."""


class Guess:
    """Before there is anything to go by: no opinion or, for a blind start, the first channel's sign."""

    def __init__(self, blind: bool) -> None:
        self._limit = 4.0 if blind else 0.0

    def decide(self, samples: Doubles, labels: Labels, llr: Floats) -> Indices:
        llr[:] = self.sketch(samples) if self._limit else 0
        return np.flatnonzero(~usable(samples))

    def slide(self, entered: Known, left: Known) -> None:
        pass

    def sketch(self, samples: Doubles) -> Floats:
        return samples[:, 0].clip(-self._limit, self._limit).astype(np.float32)
