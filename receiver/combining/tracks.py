"""What one input's links have read lately. Times are that input's seconds."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import count

from pfdemod.core.combining.soft import Soft, concatenated
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.settings import BAUD_TOLERANCE

MOST_SYMBOLS, MOST_SECONDS = 1 << 21, 600  # that are kept: by so much another input may be late
SEARCH_SECONDS = 2  # for which a search may hold samples, before a link meets them

_numbers = count()


class Track:
    """Runs that follow on from each other."""

    def __init__(self, owner: "Tracks", first: Run) -> None:
        self.owner, self.mode, self.number = owner, first.mode, next(_numbers)
        self.runs, self._delay = list[Run](), first.delay
        self.start = self.stop = float(first.soft.times[0])
        self.is_cut = False

    @property
    def is_over(self) -> bool:
        return self.is_cut or self.owner.now > self.stop + self._delay + SEARCH_SECONDS

    def between(self, start: float, stop: float) -> Soft:
        first = bisect_left(self.runs, start, key=lambda run: run.soft.times[-1])
        last = bisect_right(self.runs, stop, key=lambda run: run.soft.times[0])
        return concatenated([run.soft.between(start, stop) for run in self.runs[first:last]])


class Tracks:
    def __init__(self, column: int, rate: float, searches: bool) -> None:
        self.column, self.rate, self.searches, self.now = column, rate, searches, 0.0
        self._tracks: dict[object, Track] = {}
        self._order: deque[Run] = deque()
        self._symbols, self._cut_at = 0, 0.0

    def __iter__(self) -> Iterator[Track]:
        return iter(self._tracks.values())

    def at(self, baud: float) -> Iterator[Track]:
        return (each for each in self if abs(each.mode.baud / baud - 1) < BAUD_TOLERANCE)

    def read_to(self, like: Run) -> float:
        """The time before which no more symbols will come at the baud of another input's run."""
        going_on = (each.stop for each in self.at(like.mode.baud) if not each.is_over)
        return min(going_on, default=max(self.now - like.delay - SEARCH_SECONDS, self._cut_at))

    def add(self, run: Run) -> Track:
        if not (track := self._tracks.get(run.reading)):
            track = self._tracks[run.reading] = Track(self, run)
        track.runs.append(run)
        track.is_cut = False
        track.stop = float(run.soft.times[-1])
        self._order.append(run)
        self._symbols += len(run.soft.llr)
        while self._symbols > MOST_SYMBOLS or self._order[0].soft.times[-1] < track.stop - MOST_SECONDS:
            self._forget(self._order.popleft())
        return track

    def cut(self) -> None:
        """No track goes on."""
        self._cut_at = self.now
        for track in self:
            track.is_cut = True

    def _forget(self, run: Run) -> None:
        self._symbols -= len(run.soft.llr)
        track = self._tracks[run.reading]
        track.start = float(track.runs.pop(0).soft.times[-1])
        if not track.runs:
            self._tracks.pop(run.reading).is_cut = True
