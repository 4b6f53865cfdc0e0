"""Tells from known symbols whether the channel is still the one that the window describes."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.decision.learning.fingerprint import GAUGES, Fingerprint
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.window import Known

_REMEMBERED = 1024
_SURE = 80.0  # surprise that chance gives about once in 10^7 looks
_ABRUPT = 0.4  # distance; about one deviation of the noise

# A burst of interference must not cost the training. So a change is believed only once it has
# lasted _LASTING more known symbols, and only if the last _WITNESSES of them show it by themselves.
_LASTING, _WITNESSES = 128, 64
_SHOWN = 42.0


class Change(NamedTuple):
    abrupt: bool  # a change; otherwise drift
    surely_new: int  # how many of the newest known symbols came after it began
    possibly_new: int


class ChangeWatch:
    def __init__(self, fingerprint: Fingerprint, score: Score) -> None:
        self._fingerprint, self._score = fingerprint, score
        self._cells = np.empty((GAUGES, 0), np.uint8)
        self.awaited = 0  # known symbols still needed to settle a suspicion; 0 without one
        self._run = self._waited = 0

    def review(self, known: Known) -> Change | None:
        newest = Known(known.samples[-_REMEMBERED:], known.bits[-_REMEMBERED:])
        older = self._cells[:, max(self._cells.shape[1] + len(newest.bits) - _REMEMBERED, 0) :]
        self._cells = np.concatenate([older, self._fingerprint.cells(newest)], 1)

        if self.awaited:
            self.awaited = max(self.awaited - len(known.bits), 0)
            self._waited += len(known.bits)
            return None if self.awaited else self._settle()
        if self._score.alarmed:
            self._suspect(self._score.run)
        elif (difference := self._fingerprint.compare(self._cells)).surprise < _SURE:
            self._score.arm()
        elif difference.distance < _ABRUPT:
            return Change(False, max(difference.run // 2, _WITNESSES), difference.run)
        else:
            self._suspect(difference.run)
        return None

    def _suspect(self, run: int) -> None:
        self.awaited, self._run, self._waited = _LASTING, run, 0
        self._score.disarm()

    def _settle(self) -> Change | None:
        witnesses = self._fingerprint.compare(self._cells[:, -_WITNESSES:].copy(), _WITNESSES)
        if witnesses.surprise > _SHOWN or self._score.still_failing(_WITNESSES):
            return Change(True, self._run // 2 + self._waited, 2 * self._run + self._waited)
        self._cells = self._cells[:, :0]
        self._score.disarm()
        self._score.arm()
        return None
