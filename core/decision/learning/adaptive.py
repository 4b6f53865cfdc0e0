"""The default learner: fits the field to the window, and forgets what no longer holds."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.decision.fitting.selection import fit
from pfdemod.core.decision.learning.change import ChangeWatch, Verdict
from pfdemod.core.decision.learning.fingerprint import Fingerprint
from pfdemod.core.decision.learning.learner import SURVEYED, Learner
from pfdemod.core.decision.learning.schedule import FitSchedule
from pfdemod.core.decision.rules.field import Field
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.settings import Settings
from pfdemod.core.decision.window import Known, Window, joined

_QUOTA_IN_NOISE = 1024  # as many as the watch looks back, so that no burst passes unseen
_LEAST_SHARE = 1 / 16  # of the window, that a run of one bit leaves to the other


class Memory(NamedTuple):
    """The channel as it was before the last change."""

    window: Window
    field: Field
    fingerprint: Fingerprint


class AdaptiveLearner(Learner):
    """A signal that is gone often comes back as it was. So while the window holds only noise, the last
    field that had a signal goes on deciding, and its symbols are taken up again if they still fit.
    """

    def __init__(self, settings: Settings, score: Score) -> None:
        self._score, self._schedule = score, FitSchedule()
        super().__init__(settings)

    @property
    def quota(self) -> int:
        if self._watch and self._watch.awaited:
            return self._watch.awaited
        if self._schedule.drifting:
            return max(len(self.window) // 2, 1)
        return super().quota if self.skilled else min(super().quota, _QUOTA_IN_NOISE)

    def learn(self, known: Known, symbols: int = 0) -> None:
        self._schedule.count(symbols, len(known.bits))
        if not len(known.bits):
            return
        entered = self._admit(known)
        left = self.window.extend(entered)
        verdict = self._watch.review(known) if self._watch else None
        if verdict:
            self._heed(verdict)

        undecided = self._watch and self._watch.awaited
        if not self.window.minority:
            if verdict:
                self._untrain()
        elif self.plane is None or (self._schedule.due(self.window) and not undecided):
            self._fit()
        elif verdict or not self.shapes:
            self._lay()
        elif self._field:
            self._field.slide(entered, left)

    def start_afresh(self) -> None:
        super().start_afresh()
        self._score.reset()

    def _untrain(self) -> None:
        super()._untrain()
        self._field: Field | None = None
        self._watch: ChangeWatch | None = None
        self._memory: Memory | None = None
        self.skilled = False
        self._schedule.changed()

    def _admit(self, known: Known) -> Known:
        """All of them, unless they are a run of one bit that would push the other out of the window."""
        window, count, ones = self.window, len(known.bits), int(np.count_nonzero(known.bits))
        if min(ones, count - ones) >= _LEAST_SHARE * count or len(window) + count <= window.capacity:
            return known
        common = int(2 * ones > count)
        spare = (window.zeros if common else window.ones) - int(_LEAST_SHARE * window.capacity) - 1
        run = known.bits == common
        kept = ~run | (np.cumsum(run) <= max(spare, 0) + window.capacity - len(window))
        return Known(known.samples[kept], known.bits[kept])

    def _heed(self, verdict: Verdict) -> None:
        window = self.window
        if self.skilled and not verdict.abrupt:
            self.drifts += 1
            self._schedule.drifting = True
            half = window.newest(max(len(window) // 2, 256)).bits
            if _LEAST_SHARE / 2 < np.count_nonzero(half) / len(half) < 1 - _LEAST_SHARE / 2:
                window.keep_newest(len(half))
            return
        if self.skilled and not self.settings.blind:
            self._remember(max(len(window) - verdict.possibly_new, 0))
        window.keep_newest(verdict.surely_new)
        self.changes += 1
        self._score.reset()
        self._schedule.changed()

    def _remember(self, count: int) -> None:
        before = Window(self.window.capacity, self.settings.channels)
        before.extend(Known(self.window.samples[:count], self.window.bits[:count]))
        if before.minority >= 16 and self.plane:
            field = Field(self.shapes, self.plane, before, self.settings.k)
            self._memory = Memory(before, field, Fingerprint(self.plane, before.newest(SURVEYED)))

    def _fit(self) -> None:
        window, memory = self.window, self._memory
        shapes, self.skilled = fit(window, self.settings.blind)
        if self.skilled and memory:
            self._memory = None
            if memory.fingerprint.matches(window.newest()):
                recalled = joined([memory.window.newest(), window.newest()])
                window.keep_newest(0)
                window.extend(recalled)
                shapes = fit(window, self.settings.blind).shapes
        self.shapes = shapes
        self.fits += bool(shapes)
        self._schedule.fitted(window)
        self._lay()

    def _lay(self) -> None:
        """Build the field from the window as it is now, with the shapes last chosen."""
        plane = self._adopt(self.shapes)
        self._field = Field(self.shapes, plane, self.window, self.settings.k)
        self.rule = self._memory.field if self._memory else self._field
        self._watch = ChangeWatch(self.fingerprint, self._score) if self.fingerprint else None
        self._score.disarm()
