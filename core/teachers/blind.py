"""Learns from the demodulator's own decisions, as long as they fall into two clusters."""

import math
from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Labels
from pfdemod.core.inputs import usable
from pfdemod.core.tape import LENGTH, Stretch
from pfdemod.core.teachers.clusters import two_means, whitened
from pfdemod.core.teachers.teacher import Lesson, Teacher
from pfdemod.core.window import Known

_BLOCK = 512  # the newest symbols of each stretch are examined, and learned
_FEWEST = 48
_WHILE_SEARCHING = 1024

# Cutting Gaussian noise in two explains 2/pi of its variance, give or take 0.34/sqrt(n).
_NOISE = 2 / math.pi
_TO_GO_ON, _TO_BEGIN = 1.0, 2.0  # over sqrt(n)


class BlindTeacher(Teacher):
    """Both classes get a fair share of every lesson, so neither can swallow the other."""

    labels_are_certain = False

    def __init__(self) -> None:
        self._span = 64

    def plan(self, position: int, quota: int) -> tuple[int, int]:
        return self._span, LENGTH

    def label(self, position: int, given: Labels | None, labels: Labels) -> None:
        labels[:] = -1

    def review(self, stretch: Stretch) -> Lesson:
        samples, decided = stretch.samples[-_BLOCK:], (stretch.llr[-_BLOCK:] > 0).view(np.uint8)
        if not (good := usable(samples)).all():
            samples, decided = samples[good], decided[good]
        nothing = Lesson(Known(samples[:0], decided[:0]))
        if len(decided) < _FEWEST:
            return nothing

        bits = self._split(samples, decided)
        self.state = "no-signal" if bits is None else "locked"
        self._span = min(2 * self._span, _WHILE_SEARCHING if bits is None else LENGTH)
        if bits is None:
            return nothing
        agreement = int(np.count_nonzero(bits == decided)) / len(bits)
        if agreement < 0.5:
            bits ^= 1  # which class is 1 is arbitrary, but should not flip without need
        afresh = abs(agreement - 0.5) < 0.35
        if afresh:
            self._span = _BLOCK
        return Lesson(Known(samples, bits), afresh)

    def _split(self, samples: Doubles, decided: Bits) -> Bits | None:
        count, channels = samples.shape
        rows = whitened(samples)
        chance = _NOISE + channels / count
        bits = decided.copy()
        if self.state == "locked" and two_means(rows, bits, 2) > chance + _TO_GO_ON / math.sqrt(count):
            return bits

        axes = rows[:8]
        diagonals = [a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)]
        starts = [decided.copy(), *((direction > 0).view(np.uint8) for direction in (*axes, *diagonals))]
        shares = [two_means(rows, start, 4) for start in starts]
        shares[0] += 0.02  # of equally good splits, keep to the present one
        best = int(np.argmax(shares))
        return starts[best] if shares[best] > chance + _TO_BEGIN / math.sqrt(count) else None
