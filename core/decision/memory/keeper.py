"""When to look for memory, when to fit a model, and whether that or the field decides."""

import numpy as np

from pfdemod.core.arrays import Doubles, Labels
from pfdemod.core.decision.learning.adaptive import AdaptiveLearner
from pfdemod.core.decision.memory.history import History, Record
from pfdemod.core.decision.memory.rule import RUN_UP, MemoryRule
from pfdemod.core.decision.memory.screen import Screen
from pfdemod.core.decision.memory.selection import FEWEST_SYMBOLS, choose
from pfdemod.core.decision.memory.trellis import Trellis
from pfdemod.core.decision.memory.watch import ModelWatch, is_outdone
from pfdemod.core.decision.tape import Stretch, Tape

# In symbols. A look costs as much as the field takes for 20,000 of them, and a fit as much as for millions.
_FIRST_LOOK, _LOOKED_AT = 512, 4096
_RAREST_LOOK, _RAREST_WITHOUT_LABELS = 1 << 20, 1 << 15  # with labels, a change calls for one at once
_THOROUGH = 1 << 19  # from one thorough look to the next, without labels
_FIRST_TRY, _RAREST_TRY = 1024, 1 << 17  # to replace a model that no longer holds
_RAREST_FIT = 1 << 21
_SHORTEST_HISTORY, _LONGEST_HISTORY = 2048, 1 << 15


class Memory:
    """Like the learner it acts only between stretches, so nothing depends on how calls are cut."""

    def __init__(self, learner: AdaptiveLearner, tape: Tape) -> None:
        self._learner, self._tape, self._settings = learner, tape, learner.settings
        self._capacity = min(max(4 * learner.settings.window, _SHORTEST_HISTORY), _LONGEST_HISTORY)
        self._changes = self._drifts = 0
        self.forget()

    def forget(self) -> None:
        self.rule: MemoryRule | None = None  # while there is none, the field decides
        self._history: History | None = None  # kept only while there are signs of memory
        self._screen = Screen()
        self._outdone = False  # the rule, on the last stretch
        self._fitted = 0  # symbols for which the channel had been the same at the last fit
        self._calm = 0  # symbols since the last change
        self.due = _FIRST_LOOK  # symbols until the next look
        self._patience = _FIRST_LOOK  # which doubles with each fit that brings nothing

    @property
    def is_recording(self) -> bool:
        return self._history is not None

    @property
    def holds(self) -> bool:
        """Whether a model decides, and the samples go as it foretells."""
        return bool(self.rule and self.rule.watch.holds)

    def record(self, stretch: Stretch) -> None:
        """Call it before the learner sees the stretch."""
        if self._history:
            field = self._learner.rule.sketch(stretch.samples) if self.rule else stretch.llr
            self._history.extend(Record(stretch.samples, stretch.labels, field))
            self._outdone = bool(self.rule) and is_outdone(stretch.llr, field, stretch.labels)

    def review(self, stretch: Stretch) -> bool:
        """Returns whether the decisions so far say nothing of those to come."""
        count, had_rule, held = len(stretch.llr), bool(self.rule), self.holds
        self._calm, self.due = self._calm + count, self.due - count
        if self._outdone:
            self.rule, self._outdone, self._calm, self.due = None, False, 0, self._patience
        elif self.rule and self.rule.watch.shifted(stretch.llr, stretch.labels):
            self._heed(self.rule.watch, held)
        elif self._changes != self._learner.changes and not self._history:
            self._calm, self.due, self._screen = 0, min(self.due, _FIRST_TRY), Screen()
        elif self._drifts != self._learner.drifts and self._screen.sees_a_neighbour and not self._history:
            self.due = 0
        self._changes, self._drifts, held = self._learner.changes, self._learner.drifts, self.holds
        if self.due <= 0:
            self._look()
        self._learner.watch_for_changes(not self.holds)
        return had_rule != bool(self.rule) or self.holds > held

    def label(self, samples: Doubles, labels: Labels) -> None:
        if self._history and len(labels):
            self._history.label(samples, labels)

    def skip(self, count: int) -> None:
        """What was looked ahead to did not come, and this many symbols were lost."""
        if self._history:
            lost = np.full((min(count, RUN_UP), self._settings.channels), np.nan)
            self._history.extend(Record.unseen(lost, np.full(len(lost), -1, np.int8)))
            if rule := self.rule:
                past = self._history.whole().samples
                self.rule = MemoryRule(rule.model, rule.watch, past, self._settings.lookahead)

    def recall(self) -> tuple[Doubles, Labels] | None:
        """What `restore` needs to fit the same model again."""
        if not (self._history and self.rule):
            return None
        samples, labels, _ = self._history.whole()
        drawn = Trellis(self.rule.model).draw(samples, labels, np.random.default_rng(0))
        return samples.copy(), (drawn.signs > 0).view(np.int8)

    def restore(self, samples: Doubles, labels: Labels) -> None:
        self._history, self._calm = History(self._capacity, Record.unseen(samples, labels)), len(labels)
        self._screen.neighbour_turns = True  # the run is too short to show it, so any neighbour in it counts
        self._fit(self._history)
        self.skip(RUN_UP)

    def _heed(self, watch: ModelWatch, held: bool) -> None:
        """Further shifts must not keep putting off a fit that is near."""
        if held or watch.holds or self.due > self._capacity // 4:
            self._calm, self._fitted = FEWEST_SYMBOLS, 0
        if not watch.holds or watch.is_surpassed:
            self.due = min(self.due, self._patience)

    def _look(self) -> None:
        if not self.rule:
            recent = Record(*self._tape.newest(min(self._calm, _LOOKED_AT)))
            labelled = bool((recent.labels >= 0).any())
            skilled = labelled and self._learner.skilled
            # Without labels looks are frequent, and only some are thorough.
            thorough = (
                labelled or self._history is not None or self._calm % _THOROUGH <= _RAREST_WITHOUT_LABELS
            )
            if len(recent.labels) < FEWEST_SYMBOLS or not self._screen.shows_memory(
                recent, skilled, thorough
            ):
                rarest = _RAREST_LOOK if labelled else _RAREST_WITHOUT_LABELS
                self._history, self.due = None, min(max(3 * self._calm, _FIRST_LOOK), rarest)
                return
        self._history = self._history or History(self._capacity, Record(*self._tape.newest(self._calm)))
        self._fit(self._history)

    def _fit(self, history: History) -> None:
        before, turning = self.rule, self._screen.neighbour_turns
        if choice := choose(history.whole(), self._calm, before.model if before else None, turning):
            history.keep_newest(choice.symbols)
            self._calm, self.rule = choice.symbols, None
            if best := choice.best:
                past, watch = history.whole().samples, ModelWatch(best.evidence)
                self.rule = MemoryRule(best.trellis.adapted(), watch, past, self._settings.lookahead)
        if self.rule and self.rule is not before:
            self._patience = max(self._patience // 2, _FIRST_TRY)
            self._fitted = (
                4 * self._fitted if self._fitted >= len(history) == history.capacity else len(history)
            )
            self.due = min(3 * self._fitted, history.capacity - len(history) or _RAREST_FIT)
        else:
            self._patience = min(2 * self._patience, _RAREST_TRY if self.rule else _RAREST_FIT)
            self.due = self._patience if self.rule else max(self._patience, len(history))
