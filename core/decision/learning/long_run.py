"""The window as it would be if nothing were ever forgotten early.

A channel that turns faster than the known symbols can follow looks like a string of changes, but over some
thousands of symbols it is always the same. The unknown symbols show that, where pilots can even be aliased.
"""

from collections import deque

import numpy as np

from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.learning.fingerprint import Fingerprint
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.settings import Settings
from pfdemod.core.decision.tape import LENGTH, Tape
from pfdemod.core.decision.window import Known, Window

_STRING = 3  # of changes, within one window's worth of known symbols
_OUTNUMBERED = 4
_ALIKE = 0.06  # a distance that a shift by a third of the noise's deviation gives
_FAR = 100.0  # deviations
_FEWEST, _COMPARED = 256, 1024
_NEWEST, _MOVED = 256, 18.0  # a chi-squared with four degrees of freedom, that chance gives once in 1,000


class LongRun:
    def __init__(self, settings: Settings, tape: Tape) -> None:
        self.window, self._tape = Window(settings.window, settings.channels), tape
        self._known = 0
        self._changes: deque[int] = deque(maxlen=_STRING)

    def extend(self, known: Known) -> None:
        self.window.extend(known)
        self._known += len(known.bits)

    def forget(self) -> None:
        self.window.keep_newest(0)
        self._changes.clear()

    def holds(self, plane: Shape, changed: int) -> bool:
        """This many of the newest known symbols show a change. Does the window still describe the stream?"""
        self._changes.append(self._known)
        samples, labels, _ = self._tape.newest(min(LENGTH, self._tape.position // 2))
        if len(self._changes) < _STRING or self._known - self._changes[0] > self.window.capacity:
            # A single change is believed, unless the many unknown symbols since then show none.
            since = np.flatnonzero(labels >= 0)[-changed:]
            if not len(since) or len(labels) - since[0] < _OUTNUMBERED * len(since):
                return False
            samples, labels = samples[since[0] :], labels[since[0] :]
        # Does the past come round again? The known symbols among the recent ones have no say in that.
        older = len(self.window) - int(np.count_nonzero(labels >= 0))
        if older < _FEWEST:
            return False
        some = np.arange(0, older, older // _COMPARED + 1)
        known = Known(self.window.samples.take(some, 0), self.window.bits.take(some))
        if _has_moved(plane, known, self.window.newest(_NEWEST)):
            return False
        recent = samples[:: len(samples) // _COMPARED + 1]
        recent = recent.compress(usable(recent), 0)
        if len(recent) < _FEWEST:
            return False
        return Fingerprint(plane, known).distance_unlabelled(recent, known.bits.mean()) < _ALIKE


def _has_moved(plane: Shape, old: Known, new: Known) -> bool:
    """Whether the signal itself has turned or flipped, which hardly shows without labels."""
    before, after = (
        metrics.pooled(plane.project(samples).clip(-_FAR, _FAR), bits) for samples, bits in (old, new)
    )
    shifts = before.squared_lengths((after.means - before.means).T).sum()
    return bool(shifts / (2 / len(old.bits) + 2 / len(new.bits)) > _MOVED)
