"""While a told link gets nothing, this looks for a signal at any other baud."""

import numpy as np

from pfdemod.core.detect.change import SLICE, ChangeDetector
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.view import BEYOND_NOISE
from pfdemod.receiver.families.family import LIKELY
from pfdemod.receiver.families.survey import survey
from pfdemod.receiver.link.segments import Piece
from pfdemod.receiver.settings import BAUD_TOLERANCE


class Lookout:
    def __init__(self, baud: float, rate: float) -> None:
        self._baud, self._rate, self._detector = baud, rate, ChangeDetector()
        self._index = 0

    def other_baud(self, piece: Piece) -> float | None:
        """Of a plain signal that is not at the link's own."""
        samples = piece.samples[0][: len(piece.samples[0]) // SLICE * SLICE]
        start, self._index = self._index, self._index + len(samples)
        if not self._detector.see(samples * np.float32(piece.scale), start):
            return None
        guesses = survey(samples, self._rate, Emission(0, len(samples)), []).guesses
        if not (plain := [guess for guess in guesses if guess.prominence > BEYOND_NOISE]):
            self._detector.dismiss(start, self._index)
            return None
        best = max(plain)
        own = max(
            (each.chance for each in plain if abs(each.baud / self._baud - 1) < BAUD_TOLERANCE), default=0
        )
        return best.baud if best.chance > max(LIKELY, 2 * own) else None
