"""What every learner has, and the one for the literal rules, which always use the whole window."""

from abc import ABC, abstractmethod

from pfdemod.core.decision.fitting.selection import fit
from pfdemod.core.decision.learning.fingerprint import Fingerprint
from pfdemod.core.decision.rules.field import LiteralField
from pfdemod.core.decision.rules.literal import Literal
from pfdemod.core.decision.rules.rule import Guess, Rule
from pfdemod.core.decision.rules.shape import Shape, literal_shape
from pfdemod.core.decision.settings import Settings
from pfdemod.core.decision.window import Known, Window

SURVEYED = 8192  # the newest known symbols stand for the window wherever a sample of it will do


class Learner(ABC):
    skilled = True  # unless a fit has shown that the window's classes are alike

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.window = Window(settings.window, settings.channels)
        self.changes = self.drifts = self.fits = 0
        self._untrain()

    @property
    def quota(self) -> int:
        """How many known symbols may wait to be learned: few, while each of them still matters."""
        size, capacity = len(self.window), self.window.capacity
        return capacity if size == capacity else max(size // 8, 1)

    @abstractmethod
    def learn(self, known: Known, symbols: int = 0) -> None:
        """Take the known symbols, perhaps none, that came with this many symbols in all."""

    def start_afresh(self) -> None:
        """The teacher has found that nothing learned so far holds."""
        self.changes += len(self.window) > 0
        self.window.keep_newest(0)
        self._untrain()

    def _untrain(self) -> None:
        self.rule: Rule = Guess(self.settings.blind)
        self.shapes: list[Shape] = []  # finest first
        self.plane: Shape | None = None  # None while untrained
        self.fingerprint: Fingerprint | None = None

    def _adopt(self, shapes: list[Shape]) -> Shape:
        """Take these shapes, and a fingerprint of the window in their plane, which is returned."""
        newest, channels = self.window.newest(SURVEYED), max(self.settings.channels, 2)
        self.shapes, self.plane = shapes, shapes[0] if shapes else literal_shape(newest.samples)
        # A plane fitted to few symbols suits those better than any others, which would look like change.
        fewest = min(16 * channels**2, max(self.window.capacity, 64), 512)
        self.fingerprint = Fingerprint(self.plane, newest) if len(self.window) >= fewest else None
        return self.plane


class LiteralLearner(Learner):
    """For `exact`, `knn` and a given alpha. It takes stock whenever half of the window is new."""

    _new: int  # known symbols since it last did
    _was_full: bool

    def learn(self, known: Known, symbols: int = 0) -> None:
        window = self.window
        left = window.extend(known)
        self._new += len(known.bits)
        patience = max(window.capacity, 1024) if self._was_full else len(window) / 2
        if window.minority and (self.plane is None or self._new >= patience):
            self._new, self._was_full = 0, len(window) == window.capacity
            self._rebuild()
        else:
            self.rule.slide(known, left)

    def _untrain(self) -> None:
        super()._untrain()
        self._new, self._was_full = 0, False
        if self.settings.method != "field":
            self.rule = Literal(next(iter(self._choose()), None), self.window, self.settings.k)

    def _choose(self) -> list[Shape]:
        if self.settings.method == "knn":
            return []
        if self.settings.alpha is not None:
            return [literal_shape(self.window.newest(SURVEYED).samples, self.settings.alpha)]
        self.fits += len(self.window) > 0
        return fit(self.window, self.settings.blind).shapes

    def _rebuild(self) -> None:
        plane = self._adopt(self._choose())
        if self.settings.method == "field":
            self.rule = LiteralField(plane, self.window, self.settings.k)
        else:
            self.rule = Literal(plane if self.shapes else None, self.window, self.settings.k)
