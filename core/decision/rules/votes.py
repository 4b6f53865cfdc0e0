"""The field's fallback: k-NN votes, at a bounded cost for each symbol."""

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.rules.sums import tabled_votes
from pfdemod.core.decision.window import Window

_UNANIMOUS_LLR = np.float32(0.5)  # with no known symbol near, even a unanimous vote is weak evidence
_VOTERS = 2048  # the newest known symbols
_CELLS = 64  # along each side of the table


class Votes:
    """Each cell of a table is voted on when a symbol first falls in it."""

    def __init__(self, shape: Shape, window: Window, k: int) -> None:
        self._shape, self._window = shape, window
        self._k = min(k, window.minority // 4 | 1)  # a small class must be able to win
        self._table: Floats | None = None
        self._renew()

    def decide(self, samples: Doubles) -> Floats:
        if self._table is None:
            self._points = self._shape.project(self._samples)
            sizes = np.sort(np.abs(self._points[:, -256:]))
            spread = sizes[:, int(0.8 * sizes.shape[1])]
            self._radii = np.where(spread > 0, 2 * spread, 1.0)
            self._share = (np.count_nonzero(self._bits) + 0.5) / (len(self._bits) + 1)
            self._table = np.full((_CELLS, _CELLS), np.nan, np.float32)
        queries = self._shape.project(samples)
        votes = tabled_votes(
            queries, self._points, self._bits, self._share, self._k, self._radii, self._table
        )
        return votes * _UNANIMOUS_LLR

    def slide(self) -> None:
        """The window has moved. Once there are voters enough, their votes stand: they are dear, and a
        change of channel brings a new field, with new votes.
        """
        if len(self._bits) < min(_VOTERS, len(self._window)):
            self._renew()

    def _renew(self) -> None:
        self._samples = self._window.samples[-_VOTERS:].copy()
        self._bits = self._window.bits[-_VOTERS:].copy()
        self._table = None
