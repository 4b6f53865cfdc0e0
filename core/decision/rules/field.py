"""The fast rule: potentials kept in tables, with k-NN where they have nothing to say."""

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices, Labels
from pfdemod.core.decision.rules.grid import unanswered_rows
from pfdemod.core.decision.rules.layer import Bounds, Layer
from pfdemod.core.decision.rules.literal import decide_by_sum
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.rules.votes import Votes
from pfdemod.core.decision.window import Known, Window

_SURVEYED = 16_384  # the newest known symbols show where a grid should lie
_STALE = 1 / 9  # of the window: fewer new symbols hardly change a table, and wait for more


class Field:
    """Asks the fine layer, then any coarse one, then the vote, which measures distance in `plane`."""

    _stale = _STALE

    def __init__(self, shapes: list[Shape], plane: Shape, window: Window, k: int) -> None:
        self._window, self._unspread = window, 0
        self._layers = [self._lay(shape, window.samples[-_SURVEYED:]) for shape in shapes]
        self._votes = Votes(plane, window, k)

    def decide(self, samples: Doubles, labels: Labels, llr: Floats) -> Indices:
        rows = self._look_up(samples, llr)
        return self._fall_back(samples, rows, llr) if len(rows) else NO_ROWS

    def slide(self, entered: Known, left: Known) -> None:
        if not len(entered.bits):
            return
        for layer in self._layers:
            layer.stamp(*entered)
            layer.stamp(*left, -1.0)
        self._unspread += len(entered.bits)
        # When a run of one bit has pushed the other out, the last table is the best there is.
        if self._unspread >= self._stale * len(self._window) and self._window.minority:
            self._unspread = 0
            for layer in self._layers:
                self._refresh(layer)
        self._votes.slide()

    def sketch(self, samples: Doubles) -> Floats:
        llr = np.empty(len(samples), np.float32)
        llr[self._look_up(samples, llr)] = 0
        return llr

    def _look_up(self, samples: Doubles, llr: Floats) -> Indices:
        if not self._layers:
            return np.arange(len(llr))
        unanswered = self._layers[0].look_up(samples, llr)
        rows = unanswered_rows(llr, unanswered) if unanswered else NO_ROWS
        if unanswered and len(self._layers) > 1:
            answers = np.empty(unanswered, np.float32)
            unanswered = self._layers[1].look_up(samples.take(rows, 0), answers)
            llr[rows] = answers
            rows = rows[unanswered_rows(answers, unanswered)] if unanswered else NO_ROWS
        return rows

    def _fall_back(self, samples: Doubles, rows: Indices, llr: Floats) -> Indices:
        llr[rows] = self._votes.decide(samples.take(rows, 0))
        return rows

    def _lay(self, shape: Shape, surveyed: Doubles) -> Layer:
        layer = self._stamped(shape, surveyed)
        if shape.least_potential:
            # It answers only where symbols are dense, so a smaller grid will do.
            llr = np.empty(len(surveyed), np.float32)
            if layer.look_up(surveyed, llr) < len(llr):
                return self._stamped(shape, surveyed[~np.isnan(llr)])
        return layer

    def _stamped(self, shape: Shape, surveyed: Doubles) -> Layer:
        layer = Layer(shape, Bounds(shape.project(surveyed)))
        layer.stamp(*self._window.newest())
        self._refresh(layer)
        return layer

    def _refresh(self, layer: Layer) -> None:
        layer.refresh(self._window.zeros, self._window.ones)


class LiteralField(Field):
    """The field for a given alpha: charges of +1 and -1, and the sum itself wherever the table ends."""

    _stale = 0.0

    def __init__(self, shape: Shape, window: Window, k: int) -> None:
        self._shape = shape
        # With more channels than a plane holds, no table can stand in for the sum.
        super().__init__([shape] if len(shape.origin) <= 2 else [], shape, window, k)

    def _refresh(self, layer: Layer) -> None:
        layer.refresh(1, 1, floor=1e-6, least=0.02)  # farther out, the stamps' cut-off tails would matter

    def _fall_back(self, samples: Doubles, rows: Indices, llr: Floats) -> Indices:
        window = self._window
        history, ends = window.newest(), np.full(len(rows), len(window))
        llr[rows] = decide_by_sum(samples[rows], history, ends, len(window), self._shape)
        return super()._fall_back(samples, rows[np.isnan(llr[rows])], llr)
