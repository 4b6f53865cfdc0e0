"""Holds symbols back for `lookahead`. All that follows sees the stream late, and only a rule looks ahead."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Labels
from pfdemod.core.decision.decisions import Decisions, end_to_end
from pfdemod.core.decision.settings import Settings


class Delay:
    def __init__(self, settings: Settings) -> None:
        self._length = settings.lookahead
        self._samples, self._labels = np.empty((0, settings.channels)), np.empty(0, np.int8)
        self._kept: list[Decisions] = []

    def push(self, samples: NDArray[Any], labels: Labels | None) -> tuple[Doubles, Labels]:
        """The held symbols and then these. The last of them are held again."""
        samples = np.concatenate((self._samples, samples))
        unknown = np.full(len(samples) - len(self._labels), -1, np.int8)
        labels = np.concatenate((self._labels, unknown if labels is None else labels))
        self._samples, self._labels = samples[-self._length :].copy(), labels[-self._length :].copy()
        return samples, labels

    def drain(self) -> tuple[Doubles, Labels] | None:
        """The held symbols, if any, followed by blanks in place of those that would have come."""
        if not len(self._labels):
            return None
        padded = self.push(np.full((self._length, self._samples.shape[1]), np.nan), None)
        self._samples, self._labels = self._samples[:0], self._labels[:0]
        return padded

    def keep(self, decisions: Decisions) -> None:
        """These were made in a call that returns none."""
        self._kept.append(decisions)

    def release(self, decisions: Decisions) -> Decisions:
        kept, self._kept = self._kept, []
        return end_to_end([*kept, decisions]) if kept else decisions
