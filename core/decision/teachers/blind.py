"""Learns from the demodulator's own decisions, as long as they fall into two clusters."""

from heapq import nlargest

import numpy as np

from pfdemod.core.arrays import Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.tape import LENGTH, Stretch
from pfdemod.core.decision.teachers.clusters import best_split, openness, whitened
from pfdemod.core.decision.teachers.teacher import Lesson, Teacher
from pfdemod.core.decision.window import Known
from pfdemod.core.dsp.verdict import is_a_tone

_BLOCK = 512  # the newest symbols of each stretch are examined, and learned
_PIECE, _LESS_OPEN = 64, 0.12  # pieces this much less open than the second best are left out
_WHILE_SEARCHING = 2048


class BlindTeacher(Teacher):
    """Both classes get a fair share of every lesson, so neither can swallow the other."""

    labels_are_certain = False

    def __init__(self) -> None:
        self._span, self._clustered = 64, False

    def plan(self, position: int, quota: int) -> tuple[int, int]:
        return LENGTH if self.resting else self._span, LENGTH

    def label(self, position: int, given: Labels | None, labels: Labels) -> None:
        labels[:] = -1

    def review(self, stretch: Stretch) -> Lesson:
        samples, decided = stretch.samples[-_BLOCK:], (stretch.llr[-_BLOCK:] > 0).view(np.uint8)
        if not (good := usable(samples)).all():
            samples, decided = samples[good], decided[good]
        odd = len(decided) % _PIECE
        samples, decided = samples[odd:], decided[odd:]
        nothing = Lesson(Known(samples[:0], decided[:0]))
        if self.resting or not len(decided):
            return nothing

        along = best_split(whitened(samples), decided, self._clustered)
        self._clustered = along is not None
        self.state = "locked" if along is not None and not is_a_tone(along) else "no-signal"
        self._span = min(2 * self._span, _WHILE_SEARCHING if along is None else LENGTH)
        if along is None:
            return nothing
        bits = (along > 0).view(np.uint8)
        # A block may hold the edge of a burst, and the noise beside it must not be learned.
        shares = openness(along, _PIECE).tolist()
        least = min(nlargest(2, shares)) - _LESS_OPEN
        if min(shares) < least:
            kept = np.repeat([share >= least for share in shares], _PIECE)
            samples, bits, decided = samples[kept], bits[kept], decided[kept]

        agreement = int(np.count_nonzero(bits == decided)) / len(bits)
        if agreement < 0.5:
            bits ^= 1  # which class is 1 is arbitrary, but should not flip without need
        afresh = abs(agreement - 0.5) < 0.35
        if afresh:
            self._span = _BLOCK
        return Lesson(Known(samples, bits), afresh)
