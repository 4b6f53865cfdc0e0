"""When each sample of a stream was taken, and what the radio was tuned to then."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

LIVE_MARKS = 4096  # over a minute of a live stream, which is longer than a receiver keeps a frame back
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Mark(NamedTuple):
    """It holds from this sample up to the next mark. Lost samples count too."""

    sample: int
    time_ns: int | None = None
    frequency: float | None = None  # Hz


class Timeline:
    """Without a rate, a sample has the time of the mark before it."""

    def __init__(self, rate: float | None, marks: Iterable[Mark] = ()) -> None:
        self.rate = rate
        known = list(marks)
        self._marks = deque(known, len(known) + LIVE_MARKS)

    def add(self, mark: Mark) -> None:
        self._marks.append(mark)

    def add_arrival(self, start: int, stop: int, now_ns: int, frequency: float | None = None) -> None:
        """These samples have just come.

        No sample arrives before it is taken. So a block that was delayed less than those before it dates
        them too, and a backlog gets its true times once its end is in.
        """
        mark, marks = self._moved(Mark(stop, now_ns, frequency), start), self._marks
        while self.rate and marks and marks[-1].frequency == frequency:
            earlier = self._moved(mark, marks[-1].sample)
            if (marks[-1].time_ns or 0) < (earlier.time_ns or 0):
                break
            mark = earlier
            marks.pop()
        marks.append(mark)

    def at(self, sample: int) -> Mark:
        if not self._marks:
            return Mark(sample)
        following = bisect_right(self._marks, sample, key=attrgetter("sample"))
        return self._moved(self._marks[max(following - 1, 0)], sample)

    def _moved(self, mark: Mark, sample: int) -> Mark:
        if mark.time_ns is None or not self.rate:
            return mark._replace(sample=sample)
        return Mark(sample, mark.time_ns + round(1e9 * (sample - mark.sample) / self.rate), mark.frequency)


def as_ns(moment: datetime) -> int:
    """Since 1970. A time without a zone is UTC."""
    return 1000 * ((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND)


def as_utc(time_ns: int | None) -> str | None:
    """ISO 8601, to the nearest millisecond; None beyond the calendar."""
    if time_ns is None:
        return None
    try:
        moment = _EPOCH + timedelta(milliseconds=as_ms(time_ns))
    except OverflowError:
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_ms(time_ns: int) -> int:
    return (time_ns + 500_000) // 1_000_000
