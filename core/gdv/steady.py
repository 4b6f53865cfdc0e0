"""One label for the last few frames, by the interval entropy-weight method.

The intervals are of the classifier's scores, so a still scene keeps the label that each of its frames gets.
They run from quartile to quartile, so that one odd frame moves neither end.
"""

from collections import deque

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers.grey import GreyRule
from pfdemod.core.classifiers.metric import by_class
from pfdemod.core.gdv.model import Model, Verdict


def fit_steady(scores: Doubles, classes: Indices) -> GreyRule:
    """From the training frames' scores, (N, classes)."""
    ends = np.array([_quartiles(members.tolist()) for members in by_class(scores, classes)])
    return GreyRule(ends[:, 0].copy(), ends[:, 1].copy(), np.ones(scores.shape[1]), adaptive=True)


class SteadyLabel:
    def __init__(self, model: Model, frames: int) -> None:
        self._model = model
        self._recent: deque[Verdict | None] = deque(maxlen=frames)

    def update(self, verdict: Verdict | None) -> str | None:
        """Take a frame's verdict, or None if it has none. Gives None unless most recent frames are known."""
        self._recent.append(verdict)
        known = [list(each.scores.values()) for each in self._recent if each and not each.unknown]
        if 2 * len(known) <= len(self._recent):
            return None
        low, high = _quartiles(known)
        return self._model.labels[self._model.steady.interval_scores([low], [high]).argmax()]

    @property
    def sees_coronas(self) -> bool:
        """Whether most recent frames show one, known or not."""
        return 2 * sum(map(bool, self._recent)) > len(self._recent)


def _quartiles(scores: list[list[float]]) -> tuple[list[float], list[float]]:
    columns, skipped = [sorted(column) for column in zip(*scores, strict=True)], len(scores) // 4
    return [column[skipped] for column in columns], [column[-1 - skipped] for column in columns]
