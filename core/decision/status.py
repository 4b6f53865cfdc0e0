"""What a demodulator can say of itself: its totals, its state and its stats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pfdemod.core.decision import gauges
from pfdemod.core.decision.learning.learner import Learner
from pfdemod.core.decision.memory.keeper import Memory
from pfdemod.core.decision.score import MEMORY, Score, wilson_interval
from pfdemod.core.decision.tape import LENGTH, Tape
from pfdemod.core.decision.teachers.teacher import Teacher

_RECENT = 1024  # symbols that the level and the state speak of
_FEWEST_TO_JUDGE, _FEWEST_OF_A_KIND = 64, 8
_BEYOND_CHANCE = 3.0  # deviations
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

    def __init__(
        self,
        totals: Totals,
        tape: Tape,
        score: Score,
        learner: Learner,
        teacher: Teacher,
        memory: Memory | None,
    ) -> None:
        self._totals, self._tape, self._score = totals, tape, score
        self._learner, self._teacher, self._memory = learner, teacher, memory
        self._signal, self._signal_due = True, 0

    def state(self) -> str:
        if self._teacher.state == "acquiring":
            return "acquiring"
        if self._memory and self._memory.rule:
            return "locked" if self._memory.holds else "no-signal"
        if self._learner.plane is None:
            return "untrained"
        if self._teacher.state:
            return self._teacher.state
        if self._totals.symbols >= self._signal_due:
            self._signal, self._signal_due = self._has_signal(), self._totals.symbols + LENGTH // 2
        return "locked" if self._signal else "no-signal"

    def p_star(self) -> float | None:
        """An old figure stands only while the samples still look like those that it was measured on."""
        p_star = self._score.p_star
        return p_star if p_star is None or self._is_tested or self.state() == "locked" else None

    def stats(self) -> dict[str, Any]:
        totals, learner, score, window = self._totals, self._learner, self._score, self._learner.window
        samples, llr = self._tape.recent(LENGTH)
        waiting = np.count_nonzero(self._tape.unread().labels >= 0) if self._teacher.labels_are_certain else 0
        finest = learner.shapes[0] if learner.shapes else None
        rule = self._memory.rule if self._memory else None
        self._signal_due = 0
        state, p_star = self.state(), self.p_star()
        low, high = (None, None) if p_star is None else wilson_interval(score.right(), score.count)
        return {
            "state": state,
            "symbols": totals.symbols,
            "known": totals.learned + int(waiting),
            "fallback": totals.fallback,
            "invalid": totals.invalid,
            "p_star": p_star,
            "p_star_n": 0 if p_star is None else score.count,
            "p_star_low": low,
            "p_star_high": high,
            "p_star_age": totals.age,
            "p_star_last": score.p_star,
            "p_implied": gauges.implied_accuracy(llr) if state == "locked" and len(llr) else None,
            "level_db": gauges.level_db(samples[-_RECENT:]) if len(samples) else None,
            "separation_db": gauges.separation_db(window.newest(2 * _RECENT)) if window.minority else None,
            "blind": bool(learner.settings.blind),
            "metric": finest and finest.metric,
            "width": finest and finest.width,
            "layers": len(learner.shapes),
            "memory": rule and rule.model.summary(),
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

    @property
    def _is_tested(self) -> bool:
        """Whether some of the recent symbols were known."""
        age = self._totals.age
        return age is not None and age < _RECENT

    def _has_signal(self) -> bool:
        """Fresh known symbols settle it. Without them, the samples must look like the window."""
        samples, llr = self._tape.recent(_RECENT)
        if len(llr) < _FEWEST_TO_JUDGE:
            return self._totals.symbols < _RECENT
        score, ones = self._score, int(np.count_nonzero(llr > 0)) / len(llr)
        if score.count >= _FEWEST_TO_JUDGE:
            mixed = score.rarer(_RECENT) >= _FEWEST_OF_A_KIND
            association = score.association(_RECENT if mixed else MEMORY)
            if association is not None and association < _BEYOND_CHANCE:
                return False
            if mixed and self._is_tested:
                return True
            if 2 * score.right(_RECENT) < min(score.count, _RECENT):
                return False
        if not self._learner.skilled:
            return False
        fingerprint = self._learner.fingerprint
        if fingerprint is None or (0.2 < ones < 0.8 and gauges.implied_accuracy(llr) > _WIDE_OPEN):
            return True
        # Idle data may be all of one bit.
        return any(fingerprint.distance_unlabelled(samples, share) <= _UNLIKE for share in (0.5, ones))
