"""The published rules, to the letter: every decision goes through the whole window."""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats, Indices, Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.rules.sums import sliding_potentials, sliding_votes
from pfdemod.core.decision.window import Known, Window, joined

_SKETCHED = 500
_TINY = 1e-300  # stands in for a potential that underflowed


class Literal:
    """The potential of this shape, or without one the vote, over exactly the last known symbols."""

    def __init__(self, shape: Shape | None, window: Window, k: int) -> None:
        self._shape, self._window, self._k = shape, window, k
        self._unlearned: list[Known] = []  # known already, but not yet in the window

    def decide(self, samples: Doubles, labels: Labels, llr: Floats) -> Indices:
        known = (labels >= 0) & usable(samples)
        self._unlearned = [joined([*self._unlearned, Known(samples[known], labels[known].view(np.uint8))])]
        history = joined([self._window.newest(), *self._unlearned])
        ends = len(history.bits) - np.cumsum(known[::-1])[::-1]
        return self._decide(samples, history, ends, self._window.capacity, llr)

    def slide(self, entered: Known, left: Known) -> None:
        self._unlearned = []

    def sketch(self, samples: Doubles) -> Floats:
        llr, history = np.empty(len(samples), np.float32), self._window.thinned(_SKETCHED)
        self._decide(samples, history, np.full(len(samples), len(history.bits)), _SKETCHED, llr)
        return llr

    def _decide(self, samples: Doubles, history: Known, ends: Indices, window: int, llr: Floats) -> Indices:
        llr[:] = decide_by_sum(samples, history, ends, window, self._shape) if self._shape else np.nan
        rows = np.flatnonzero(np.isnan(llr))
        if len(rows):
            points = np.ascontiguousarray(history.samples.T)
            llr[rows] = sliding_votes(samples[rows], points, history.bits, ends[rows], window, self._k)
        return rows


@np.errstate(over="ignore", invalid="ignore")
def decide_by_sum(samples: Doubles, history: Known, ends: Indices, window: int, shape: Shape) -> Floats:
    """Sample i is decided by the `window` symbols of `history` that come before `ends[i]`.

    NaN on a tie, and where both sums underflow.
    """
    literal = shape.metric == "input"
    points = _place(history.samples, shape, literal).T
    queries = _place(samples, shape, literal)
    sums = sliding_potentials(queries, np.ascontiguousarray(points), history.bits, ends, window)
    if not literal:
        sums /= np.maximum(_class_counts(history.bits, ends, window), 1)
    zeros, ones = np.log(np.maximum(sums, _TINY))
    llr: Floats = np.clip(shape.scale * (ones - zeros + shape.offset), -shape.ceiling, shape.ceiling).astype(
        np.float32
    )
    llr[(ones == zeros) | (llr == 0)] = np.nan
    return llr


def _place(samples: Doubles, shape: Shape, literal: bool) -> Doubles:
    """Coordinates in which the kernel is exp(-d^2)."""
    points = samples if literal else shape.project(samples).T
    return np.ascontiguousarray(points / (shape.width * math.sqrt(2)))


def _class_counts(bits: Bits, ends: Indices, window: int) -> Indices:
    running = np.r_[0, np.cumsum(bits, dtype=np.int64)]
    starts = np.maximum(ends - window, 0)
    ones = running[ends] - running[starts]
    return np.stack([ends - starts - ones, ones])
