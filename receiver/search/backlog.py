"""The emissions in one channel that are still to be examined. A lasting one is taken a piece at a time."""

from collections import deque
from typing import NamedTuple

from pfdemod.core.detect.emission import Emission

PIECE_SECONDS = 1.25  # a quarter of which is shared with the next


class Piece(NamedTuple):
    emission: Emission
    is_new: bool  # and not more of one that has been examined


class Backlog:
    def __init__(self, rate: float) -> None:
        self.longest = round(PIECE_SECONDS * rate)
        self._pieces: deque[Piece] = deque()

    def add(self, emission: Emission) -> None:
        last = self._pieces[-1] if self._pieces else None
        if not last or emission.start > last.emission.stop:
            self._pieces.append(Piece(emission, True))
        elif last.emission.length < self.longest:
            self._pieces[-1] = last._replace(emission=last.emission.with_next(emission))
        else:
            self._pieces.append(Piece(self._tail(last).with_next(emission), False))

    def first(self, now: int | None) -> Piece | None:
        """If it is whole: its end has been seen, or it is long enough. `now` is None once input has ended."""
        if not self._pieces:
            return None
        emission = self._pieces[0].emission
        return (
            self._pieces[0] if now is None or emission.stop < now or emission.length >= self.longest else None
        )

    def pop(self, now: int | None) -> None:
        piece = self._pieces.popleft()
        if now is not None and piece.emission.stop >= now and not self._pieces:
            self._pieces.append(Piece(self._tail(piece), False))

    @property
    def is_lasting(self) -> bool:
        return bool(self._pieces) and not any(piece.is_new for piece in self._pieces)

    def _tail(self, piece: Piece) -> Emission:
        return piece.emission._replace(start=piece.emission.stop - self.longest // 4)
