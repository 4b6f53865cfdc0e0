"""A model that decides the stream, and the watch that is kept on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.decision.memory.model import Model
from pfdemod.core.decision.memory.trellis import Trellis
from pfdemod.core.decision.memory.watch import ModelWatch

RUN_UP = 512  # symbols, after which a trellis has forgotten how it began


class MemoryRule:
    def __init__(self, model: Model, watch: ModelWatch, past: Doubles, lookahead: int) -> None:
        """`past` ends with the symbol that was decided last."""
        self.watch, self._lookahead = watch, lookahead
        self._trellis = Trellis(model, lookahead)
        self._trellis.run(past[-RUN_UP:])
        self._ahead = 0  # symbols beyond that one which the trellis has taken

    @property
    def model(self) -> Model:
        return self._trellis.adapted()

    def decide(self, samples: NDArray[Any], llr: Floats) -> None:
        """`samples` reach `lookahead` symbols beyond those that are decided."""
        late, evidence = self._trellis.run(samples[self._ahead :].astype(np.float64, order="C"))
        llr[:], self._ahead = late[-len(llr) :], self._lookahead
        self.watch.see(evidence[-len(llr) :])
