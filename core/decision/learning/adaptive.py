"""The default learner: fits the field to the window, and forgets what no longer holds."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.decision.fitting.selection import fit
from pfdemod.core.decision.learning.change import Change, ChangeWatch
from pfdemod.core.decision.learning.fingerprint import Fingerprint
from pfdemod.core.decision.learning.learner import SURVEYED, Learner
from pfdemod.core.decision.learning.long_run import LongRun
from pfdemod.core.decision.learning.schedule import FitSchedule
from pfdemod.core.decision.rules.field import Field
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.settings import Settings
from pfdemod.core.decision.tape import Tape
from pfdemod.core.decision.window import Known, Window, joined

_SKILL = 6.0  # nats saved on a coin toss, more than a search finds in noise
_SKILL_TO_REPLACE = 40.0  # a former signal: more than its last few symbols bring to a window of noise
_QUOTA_IN_NOISE = 1024  # as many as the watch looks back, so that no burst passes unseen
_LEAST_SHARE = 1 / 16  # of the window, that a run of one bit leaves to the other


class Former(NamedTuple):
    """The channel as it was before the last change."""

    window: Window
    field: Field
    fingerprint: Fingerprint


class AdaptiveLearner(Learner):
    """A signal that is gone often comes back as it was. So while the window holds only noise, the last
    field that had a signal goes on deciding, and its symbols are taken up again if they still fit.
    """

    def __init__(self, settings: Settings, score: Score, tape: Tape) -> None:
        self._score, self._schedule, self._long_run = score, FitSchedule(), LongRun(settings, tape)
        self._watching = True
        super().__init__(settings)

    @property
    def quota(self) -> int:
        if self._watch and self._watch.awaited:
            return self._watch.awaited
        if self._schedule.drifting or self.in_preamble:
            return max(len(self.window) // 2, 1)
        return super().quota if self.skilled else min(super().quota, _QUOTA_IN_NOISE)

    @property
    def in_preamble(self) -> bool:
        return self._schedule.in_preamble

    def expect_preamble(self) -> None:
        self._schedule.in_preamble = True

    def end_preamble(self) -> None:
        """Make up for the fits that were put off."""
        self._schedule.in_preamble = False
        if self.window.minority and self._is_due():
            self._fit()

    def learn(self, known: Known, symbols: int = 0) -> None:
        self._schedule.count(symbols, len(known.bits))
        if not len(known.bits):
            return
        entered = self._admit(known)
        left = self.window.extend(entered)
        self._long_run.extend(entered)
        change = self._watch.review(known) if self._watch else None
        if change and not self._heed(change):
            change = None

        if not self.window.minority:
            if change:
                self._untrain()
        elif self._is_due():
            self._fit()
        elif change or not self.shapes:
            self._lay()
        elif self._field:
            self._field.slide(entered, left)

    def start_afresh(self) -> None:
        super().start_afresh()
        self._score.reset()
        self._long_run.forget()

    def watch_for_changes(self, watching: bool) -> None:
        """Under a tone, say, the symbols taken one by one seem to change all the time, to no effect."""
        if watching != self._watching:
            self._watching = watching
            self._set_watch()

    def _untrain(self) -> None:
        super()._untrain()
        self._field: Field | None = None
        self._watch: ChangeWatch | None = None
        self._former: Former | None = None
        self.skilled = False
        self._schedule.changed()

    def _is_due(self) -> bool:
        undecided = self._watch and self._watch.awaited
        return self.plane is None or (self._schedule.due(self.window) and not undecided)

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

    def _heed(self, change: Change) -> bool:
        """Returns whether the window has changed."""
        window = self.window
        if self.plane and self._long_run.holds(self.plane, change.surely_new):
            self._set_watch()
            return self._take_the_long_view()
        if self.skilled and not change.abrupt:
            self.drifts += 1
            self._schedule.drifting = True
            half = window.newest(max(len(window) // 2, 256)).bits
            if _LEAST_SHARE / 2 < np.count_nonzero(half) / len(half) < 1 - _LEAST_SHARE / 2:
                window.keep_newest(len(half))
            return True
        if self.skilled and not (self.settings.blind or self._former):  # that one is the last known good
            self._remember(max(len(window) - change.possibly_new, 0))
        window.keep_newest(change.surely_new)
        self.changes += 1
        self._score.reset()
        self._schedule.changed()
        return True

    def _take_the_long_view(self) -> bool:
        if len(self.window) == len(self._long_run.window):
            return False
        self.window.keep_newest(0)
        self.window.extend(self._long_run.window.newest())
        self._former = None
        self._schedule.changed()
        return True

    def _remember(self, count: int) -> None:
        before = Window(self.window.capacity, self.settings.channels)
        before.extend(Known(self.window.samples[:count], self.window.bits[:count]))
        if before.minority >= 16 and self.plane:
            field = Field(self.shapes, self.plane, before, self.settings.k)
            self._former = Former(before, field, Fingerprint(self.plane, before.newest(SURVEYED)))

    def _fit(self) -> None:
        window, former = self.window, self._former
        shapes, skill = fit(window, self.settings.blind)
        self.skilled = skill > (_SKILL_TO_REPLACE if former else _SKILL)
        if former and not self.skilled:  # a signal that comes and goes is better served by its own window
            self._long_run.forget()
        if self.skilled and former:
            self._former = None
            if former.fingerprint.matches(window.newest()):
                recalled = joined([former.window.newest(), window.newest()])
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
        self.rule = self._former.field if self._former else self._field
        self._set_watch()

    def _set_watch(self) -> None:
        self._watch = (
            ChangeWatch(self.fingerprint, self._score) if self.fingerprint and self._watching else None
        )
        self._score.disarm()
