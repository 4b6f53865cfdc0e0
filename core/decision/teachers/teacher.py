"""The plain teacher, who passes on the caller's labels. The others build on it."""

from typing import NamedTuple

from pfdemod.core.arrays import Indices, Labels
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.decision.tape import LENGTH, Stretch
from pfdemod.core.decision.window import Known


class Lesson(NamedTuple):
    known: Known
    afresh: bool = False  # nothing learned before it holds


class Teacher:
    labels_are_certain = True
    sync_losses = 0
    resting = False  # set while a rule with memory teaches itself
    state: str | None = None  # one that overrules what the score says

    def plan(self, position: int, quota: int) -> tuple[int, int]:
        """The symbols, or else the known symbols, after which to review. `quota` is the learner's wish."""
        return LENGTH, quota

    def label(self, position: int, given: Labels | None, labels: Labels) -> None:
        """Fill `labels` for the symbols from `position` on."""
        labels[:] = -1 if given is None else given

    def review(self, stretch: Stretch) -> Lesson:
        return Lesson(stretch.known())

    def frame_starts(self, position: int, count: int) -> Indices:
        return NO_ROWS

    def restart(self) -> None:
        """Positions no longer tell the place in the frame."""
