"""Learns from the demodulator's own decisions, as long as they fall into two clusters."""

import math
from heapq import nlargest
from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.tape import LENGTH, Stretch
from pfdemod.core.decision.teachers.clusters import openness, two_means, whitened
from pfdemod.core.decision.teachers.teacher import Lesson, Teacher
from pfdemod.core.decision.window import Known
from pfdemod.core.dsp.verdict import is_a_tone

_BLOCK = 512  # the newest symbols of each stretch are examined, and learned
_PIECE, _LESS_OPEN = 64, 0.12  # pieces this much less open than the second best are left out
_WHILE_SEARCHING = 2048

# Cutting Gaussian noise in two explains 2/pi of its variance, give or take 0.34/sqrt(n).
_NOISE = 2 / math.pi
_TO_GO_ON, _TO_BEGIN = 1.0, 2.0  # over sqrt(n)


class BlindTeacher(Teacher):
    """Both classes get a fair share of every lesson, so neither can swallow the other."""

    labels_are_certain = False

    def __init__(self) -> None:
        self._span, self._clustered = 64, False

    def plan(self, position: int, quota: int) -> tuple[int, int]:
        return self._span, LENGTH

    def label(self, position: int, given: Labels | None, labels: Labels) -> None:
        labels[:] = -1

    def review(self, stretch: Stretch) -> Lesson:
        samples, decided = stretch.samples[-_BLOCK:], (stretch.llr[-_BLOCK:] > 0).view(np.uint8)
        if not (good := usable(samples)).all():
            samples, decided = samples[good], decided[good]
        odd = len(decided) % _PIECE
        samples, decided = samples[odd:], decided[odd:]
        nothing = Lesson(Known(samples[:0], decided[:0]))
        if not len(decided):
            return nothing

        along = self._split(samples, decided)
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

    def _split(self, samples: Doubles, decided: Bits) -> Doubles | None:
        """How far each symbol lies on the side of the ones; None if there are no two clusters."""
        count, channels = samples.shape
        rows, chance = whitened(samples), _NOISE + channels / count
        explained, along = two_means(rows, decided, 3)
        if self._clustered and explained > chance + _TO_GO_ON / math.sqrt(count):
            return along

        axes = rows[:8]
        diagonals = [a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)]
        splits = [two_means(rows, (direction > 0).view(np.uint8), 5) for direction in (*axes, *diagonals)]
        best = max(splits, key=lambda split: split[0])
        if best[0] > explained + 0.02:  # of equally good splits, keep to the present one
            explained, along = best
        return along if explained > chance + _TO_BEGIN / math.sqrt(count) else None
