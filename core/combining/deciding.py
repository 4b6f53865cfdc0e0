"""The potential's llr for each symbol, from those of several radios."""

from collections import deque

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.decision.demodulator import Demodulator

LESSON = 1024  # the most symbols that are learned from a frame: its last, since many frames share their first
FEWEST_KNOWN = 2000
RECENT_LESSONS = 16


class JointRule:
    """The llr values are (n, radios).

    Their sum is the best possible where each radio has its own Gaussian noise. The potential learns the rest:
    what a spark looks like, or a voice that all of them hear.
    """

    def __init__(self, radios: int) -> None:
        self._demodulator, self._known = Demodulator(channels=radios, memory=False), 0
        self._lessons: deque[bytes] = deque(maxlen=RECENT_LESSONS)

    def decide(self, llr: Floats) -> Floats:
        """0 until it is trained. It has met only frames that held, so it may not be surer than the sum."""
        if self._known < FEWEST_KNOWN:
            return np.zeros(len(llr), np.float32)
        surest = np.abs(llr.sum(1))
        return self._demodulator.process(llr).llr.clip(-surest, surest)

    def learn(self, llr: Floats, sent: Bits) -> None:
        """Each frame once, however often it is read. Half is turned over, as the next frame may be."""
        llr, sent = llr[-LESSON:].copy(), sent[-LESSON:].copy()
        if (lesson := (sent ^ sent[0]).tobytes()) not in self._lessons:
            llr[::2] *= -1
            sent[::2] ^= 1
            self._demodulator.learn(llr, sent)
            self._lessons.append(lesson)
            self._known += len(sent)
