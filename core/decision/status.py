"""What a demodulator can say of itself: its totals, its state and its stats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pfdemod.core.decision import gauges
from pfdemod.core.decision.learning.learner import Learner
from pfdemod.core.decision.score import Score, wilson_interval
from pfdemod.core.decision.tape import LENGTH, Tape
from pfdemod.core.decision.teachers.teacher import Teacher

_RECENT = 1024  # symbols that the level and the state speak of
_FEWEST_TO_JUDGE = 64
_WIDE_OPEN = 0.998  # noise never leaves the boundary this empty, so a mere change of gain raises no alarm
_UNLIKE = 0.2  # the distance from the window's fingerprint at which the signal is taken to be gone


@dataclass(slots=True)
class Totals:
    symbols: int = 0
    learned: int = 0
    fallback: int = 0
    invalid: int = 0
    last_known: int | None = None  # counted like `symbols`

    @property
    def age(self) -> int | None:
        return None if self.last_known is None else self.symbols - 1 - self.last_known


class Status:
    """Only reads: asking never changes a decision."""

    def __init__(self, totals: Totals, tape: Tape, score: Score, learner: Learner, teacher: Teacher) -> None:
        self._totals, self._tape, self._score = totals, tape, score
        self._learner, self._teacher = learner, teacher
        self._signal, self._signal_due = True, 0

    def state(self) -> str:
        if self._teacher.state == "acquiring":
            return "acquiring"
        if self._learner.plane is None:
            return "untrained"
        if self._teacher.state:
            return self._teacher.state
        if self._totals.symbols >= self._signal_due:
            self._signal, self._signal_due = self._has_signal(), self._totals.symbols + LENGTH // 2
        return "locked" if self._signal else "no-signal"

    def stats(self) -> dict[str, Any]:
        totals, learner, score, window = self._totals, self._learner, self._score, self._learner.window
        low, high = wilson_interval(score.right(), score.count) if score.count else (None, None)
        samples, llr = self._tape.recent(LENGTH)
        waiting = np.count_nonzero(self._tape.unread().labels >= 0) if self._teacher.labels_are_certain else 0
        finest = learner.shapes[0] if learner.shapes else None
        self._signal_due = 0
        return {
            "state": self.state(),
            "symbols": totals.symbols,
            "known": totals.learned + int(waiting),
            "fallback": totals.fallback,
            "invalid": totals.invalid,
            "p_star": score.p_star,
            "p_star_n": score.count,
            "p_star_low": low,
            "p_star_high": high,
            "p_star_age": totals.age,
            "p_implied": gauges.implied_accuracy(llr) if learner.plane and len(llr) else None,
            "level_db": gauges.level_db(samples[-_RECENT:]) if len(samples) else None,
            "separation_db": gauges.separation_db(window.newest(2 * _RECENT)) if window.minority else None,
            "blind": bool(learner.settings.blind),
            "metric": finest and finest.metric,
            "width": finest and finest.width,
            "layers": len(learner.shapes),
            "window_used": len(window),
            "changes": learner.changes,
            "drifts": learner.drifts,
            "fits": learner.fits,
            "sync_losses": self._teacher.sync_losses,
        }

    def picture(self) -> gauges.Picture | None:
        learner = self._learner
        if learner.plane is None:
            return None
        known = learner.window.newest(2 * _RECENT).samples
        return gauges.draw(learner.rule, learner.plane, known, *self._tape.recent(_RECENT // 2))

    def _has_signal(self) -> bool:
        """Fresh known symbols settle it. Without them, the samples must look like the window."""
        samples, llr = self._tape.recent(_RECENT)
        if len(llr) < _FEWEST_TO_JUDGE:
            return self._totals.symbols < _RECENT
        ones, window = int(np.count_nonzero(llr > 0)) / len(llr), self._learner.window
        count, age = min(self._score.count, _RECENT), self._totals.age
        if count >= _FEWEST_TO_JUDGE:
            # Lopsided labels and lopsided decisions agree more often than not by chance alone.
            chance = max((ones * window.ones + (1 - ones) * window.zeros) / len(window), 0.5)
            if wilson_interval(self._score.right(count), count, z=3)[0] <= min(chance, 0.9):
                return False
            if age is not None and age < _RECENT:
                return True
        fingerprint = self._learner.fingerprint
        if fingerprint is None or (0.2 < ones < 0.8 and gauges.implied_accuracy(llr) > _WIDE_OPEN):
            return True
        # Idle data may be all of one bit.
        return any(fingerprint.distance_unlabelled(samples, share) <= _UNLIKE for share in (0.5, ones))
