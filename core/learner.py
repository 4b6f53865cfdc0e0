"""Keeps the window, and a rule that fits it: when to slide, when to forget, and when to fit anew."""

import numpy as np

from pfdemod.core.change import ChangeWatch
from pfdemod.core.fingerprint import Fingerprint
from pfdemod.core.fitting.selection import MOST_SYMBOLS, choose_shapes, linear_shapes
from pfdemod.core.rules.field import Field, LiteralField
from pfdemod.core.rules.literal import Literal
from pfdemod.core.rules.rule import Guess, Rule
from pfdemod.core.rules.shape import Shape, literal_shape
from pfdemod.core.score import Score
from pfdemod.core.settings import Settings
from pfdemod.core.window import Known, Window

_FEWEST_TO_FIT = 8  # with fewer known symbols, k-NN decides
_FEWEST_TO_WATCH = 16  # times channels squared: the rule must not have learned its symbols by heart
_FINGERPRINTED = 8192

# A fit costs as much as deciding a million symbols, so a restless channel gets a ration of them.
_MOST_FITS_SAVED = 24
_SYMBOLS_PER_FIT, _KNOWN_PER_FIT = 8192, 256
_SYMBOLS_PER_FIT_IN_DRIFT = 1 << 17


class Learner:
    def __init__(self, settings: Settings, score: Score) -> None:
        self.settings, self._score = settings, score
        # The literal rules promise to use the whole window, so only this one may forget.
        self._adaptive = settings.method == "field" and settings.alpha is None
        self.window = Window(settings.window, settings.channels)
        self.rule: Rule = Guess(settings.blind)
        if settings.method != "field":
            self.rule = Literal(self._literal_shape(), self.window, settings.k)
        self.shapes: list[Shape] = []  # finest first
        self.plane: Shape | None = None  # None while untrained
        self.fingerprint: Fingerprint | None = None
        self.changes = self.drifts = self.fits = 0
        self._watch: ChangeWatch | None = None
        self._fitted_minority = self._fitted_size = 0
        self._known_since_fit = self._symbols = self._symbols_at_fit = self._votes = self._votes_at_slide = 0
        self._fits_saved = float(_MOST_FITS_SAVED)
        self._drifting = False

    @property
    def quota(self) -> int:
        """How many known symbols may wait to be learned: few, while each of them still matters."""
        size, capacity = len(self.window), self.window.capacity
        if self._watch and self._watch.awaited:
            return self._watch.awaited
        return capacity if size == capacity else max(size // (2 if self._drifting else 8), 1)

    def count(self, symbols: int, votes: int) -> None:
        """This many symbols have been decided in all, `votes` of them by k-NN."""
        self._fits_saved += (symbols - self._symbols) / _SYMBOLS_PER_FIT
        self._symbols, self._votes = symbols, votes

    def learn(self, known: Known) -> None:
        if not len(known.bits):
            if self._score.alarmed:
                self._score.disarm()
            if not self._adaptive:
                self.rule.slide(known, known, 0)
            return
        self._known_since_fit += len(known.bits)
        self._fits_saved = min(self._fits_saved + len(known.bits) / _KNOWN_PER_FIT, _MOST_FITS_SAVED)
        left = self.window.extend(known)
        verdict = self._watch.review(known, len(self.window)) if self._watch else None
        if verdict and verdict.abrupt:
            self._forget(verdict.keep)
        elif verdict:
            self.window.keep_newest(verdict.keep)
            self.drifts += 1
            self._drifting = True

        if self.window.minority and self._fit_is_due():
            self._fit()
        elif self.window.minority and (verdict or (self.plane and not self.shapes and self._adaptive)):
            self._lay()
        elif verdict:
            self._untrain()
        else:
            self.rule.slide(known, left, self._votes - self._votes_at_slide)
        self._votes_at_slide = self._votes

    def start_afresh(self) -> None:
        """The teacher has found that nothing learned so far holds."""
        if self._adaptive and len(self.window):
            self._forget(0)
            self._untrain()

    def _forget(self, keep: int) -> None:
        self.window.keep_newest(keep)
        self.changes += 1
        self._score.reset()
        self._fitted_minority = self._fitted_size = 0
        self._drifting = False

    def _untrain(self) -> None:
        self.rule, self.plane, self.fingerprint, self._watch = Guess(self.settings.blind), None, None, None
        self._fitted_minority = self._fitted_size = 0

    def _fit_is_due(self) -> bool:
        window = self.window
        if self.plane is None:
            return True
        if self._drifting:
            return self._symbols - self._symbols_at_fit >= _SYMBOLS_PER_FIT_IN_DRIFT
        if self._watch and self._watch.awaited:
            return False
        # One last fit on the full window takes the place of one on nearly all of it.
        filled = len(window) == window.capacity > 1.1 * self._fitted_size
        doubled = window.minority >= (2 if len(window) > 64 else 1.4) * self._fitted_minority and not (
            window.capacity > len(window) > 0.7 * window.capacity and self._fitted_size
        )
        turned_over = not self._adaptive and self._known_since_fit >= max(len(window), 1024)
        return (filled or doubled or turned_over) and self._fits_saved >= 1

    @np.errstate(over="ignore", invalid="ignore")  # absurd samples are set aside, not warned of
    def _fit(self) -> None:
        settings, window = self.settings, self.window
        if settings.method == "knn" or settings.alpha is not None:
            self.shapes = [shape] if (shape := self._literal_shape()) else []
        elif len(window) < _FEWEST_TO_FIT:
            self.shapes = []
        else:
            self.shapes = (linear_shapes if settings.blind else choose_shapes)(window.thinned(MOST_SYMBOLS))
            self._fits_saved -= 1
            self.fits += 1
        self._fitted_minority, self._fitted_size = window.minority, len(window)
        self._known_since_fit, self._symbols_at_fit = 0, self._symbols
        self._drifting = False
        self._lay()

    def _lay(self) -> None:
        """Build the rule from the window as it is now, with the shapes last chosen."""
        settings, window = self.settings, self.window
        newest = window.newest(_FINGERPRINTED)
        self.plane = self.shapes[0] if self.shapes else literal_shape(newest.samples)
        if settings.method != "field":
            self.rule = Literal(self.shapes[0] if self.shapes else None, window, settings.k)
        elif settings.alpha is not None:
            self.rule = LiteralField(self.plane, window, settings.k)
        else:
            self.rule = Field(self.shapes, self.plane, window, settings.k)

        fewest = min(_FEWEST_TO_WATCH * max(settings.channels, 2) ** 2, max(window.capacity, 64), 512)
        self.fingerprint = Fingerprint(self.plane, newest) if len(window) >= fewest else None
        self._watch = None
        if self.fingerprint and self._adaptive:
            self._watch = ChangeWatch(self.fingerprint, self._score)
        self._score.disarm()

    def _literal_shape(self) -> Shape | None:
        if self.settings.alpha is None or self.settings.method == "knn":
            return None
        return literal_shape(self.window.samples[-_FINGERPRINTED:], self.settings.alpha)
