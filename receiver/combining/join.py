"""One track, and those of other inputs that hold the same symbols, as one stream. Times are the first's."""

import math
from bisect import insort
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pfdemod.core.combining.aligning import REACH, Joint, aligned
from pfdemod.core.combining.soft import Soft
from pfdemod.receiver.combining.clocks import Tie
from pfdemod.receiver.combining.tracks import Track
from pfdemod.receiver.settings import MOST_COMBINED

# In symbols.
LEAD, TRAIL = 1024, 8192  # that are joined before and after a match: a frame may reach beyond it
CHUNK, CONTEXT = 8192, 256

LATE_SECONDS = 5  # behind the others, after which an input is no longer waited for
MOST_DRIFT = 1e-3
MOST_POINTS = 64


class Chunk(NamedTuple):
    """Joined symbols, which follow on from the last chunk's unless that was the last."""

    soft: Soft  # its llr has a column for each input that there may be
    is_last: bool


class _Partner:
    def __init__(self, track: Track) -> None:
        self.track, self.points = track, list[tuple[float, float]]()  # times, and the offsets then

    def offset(self, time: float) -> float:
        return float(np.interp(time, *np.array(self.points).T))

    @property
    def stop(self) -> float:
        return self.track.stop - self.points[-1][1]

    def expects(self, time: float, offset: float, period: float) -> bool:
        age = min((abs(time - each) for each, _ in self.points), default=0)
        return bool(self.points) and abs(offset - self.offset(time)) < REACH * period / 2 + MOST_DRIFT * age

    def between(self, start: float, stop: float) -> Soft:
        soft = self.track.between(start + self.offset(start), stop + self.offset(stop))
        times, offsets = np.array(self.points).T
        return soft._replace(times=soft.times - np.interp(soft.times, times + offsets, offsets))


class Join:
    """Like a link's segments, each chunk is aligned by itself, and they are joined end to end by time."""

    def __init__(self, anchor: Track) -> None:
        self.anchor, self._period = anchor, 1 / anchor.mode.baud
        self._partners: dict[Track, _Partner] = {}
        self._cursor = self._wanted = -math.inf
        self._overlap = np.empty(0, np.float32)

    @property
    def is_idle(self) -> bool:
        return self._cursor >= self._wanted

    def add(self, tie: Tie) -> Iterator[Chunk]:
        """News of a partner, or a jump in its clock, makes it go back."""
        time, start = (tie.start + tie.stop) / 2, max(tie.start - LEAD * self._period, self.anchor.start)
        partner = self._partners.get(tie.other, _Partner(tie.other))
        is_news = not partner.expects(time, tie.offset, self._period)
        if is_news and self._cursor < start <= self._wanted:
            yield from self._up_to(start, is_last=False)
        elif start > self._wanted or (is_news and start < self._cursor):
            yield from self._up_to(self._wanted if start > self._wanted else self._cursor, is_last=True)
            self._cursor = start
        elif self.is_idle:
            self._cursor = start
        partner.points = [] if is_news else partner.points[-MOST_POINTS:]
        insort(partner.points, (time, tie.offset))
        self._partners[tie.other] = partner
        self._wanted = max(self._wanted, tie.stop + TRAIL * self._period)
        yield from self._up_to(min(tie.start, self._reach()[0]), is_last=False)

    def advance(self) -> Iterator[Chunk]:
        if not self.is_idle:
            yield from self._up_to(*self._reach())

    def _reach(self) -> tuple[float, bool]:
        """How far all have come that are worth waiting for, and whether that is the end."""
        furthest = max(each.stop for each in self._partners.values())
        by_input = {
            each.track.owner: each.stop
            for each in sorted(self._partners.values(), key=lambda each: each.stop)
            if not each.track.is_over and each.stop > furthest - LATE_SECONDS
        }
        theirs = min(by_input.values(), default=furthest), not by_input
        return min((self._wanted, True), (self.anchor.stop, self.anchor.is_over), theirs)

    def _up_to(self, stop: float, is_last: bool) -> Iterator[Chunk]:
        stop = min(stop, self.anchor.stop) + self._period / 2
        while self._cursor < stop - self._period:
            ends = (each.stop for each in self._partners.values() if each.track.is_over)
            cut = min(stop, self._cursor + CHUNK * self._period)
            cut = min([cut, *(end for end in ends if end > self._cursor + CONTEXT * self._period)])
            yield Chunk(self._joined(self._cursor, cut), False)
        if is_last and self._wanted > -math.inf:
            self._wanted, self._overlap = -math.inf, self._overlap[:0]
            yield Chunk(self._joined(self._cursor, self._cursor), True)

    def _joined(self, start: float, stop: float) -> Soft:
        span, baud = (start - CONTEXT * self._period, stop + CONTEXT * self._period), self.anchor.mode.baud
        ours = self.anchor.between(*span)
        if not len(ours.llr):
            self._cursor = stop
            return ours._replace(llr=np.empty((0, MOST_COMBINED), np.float32))
        joint, columns = Joint((ours.times - start) * baud, ours.llr[:, None]), [self.anchor.owner.column]
        for column, theirs in self._clearest(*span).items():
            joint = aligned(joint, (theirs.times - start) * baud, theirs.llr)
            columns.append(column)
        first, last = np.searchsorted(joint.times, [0, (stop - start) * baud]).tolist()
        total = joint.llr.sum(1)
        shared = min(len(self._overlap), first)
        sign = -1 if total[first - shared : first] @ self._overlap[len(self._overlap) - shared :] < 0 else 1
        self._overlap = sign * total[:last][-CONTEXT:]
        llr = np.zeros((last - first, MOST_COMBINED), np.float32)
        llr[:, columns] = sign * joint.llr[first:last]
        times = start + joint.times[first:last] * self._period
        follows_on = len(times) and times[-1] > stop - 2 * self._period
        self._cursor = float(times[-1]) + self._period / 2 if follows_on else stop
        return Soft(times, llr, np.interp(times, ours.times, ours.carrier).astype(np.float32))

    def _clearest(self, start: float, stop: float) -> dict[int, Soft]:
        """Of each input, which may have read the same in several ways."""
        self._partners = {
            track: each for track, each in self._partners.items() if track.runs
        } or self._partners
        heard = [(each.track.owner.column, each.between(start, stop)) for each in self._partners.values()]
        heard.sort(key=lambda pair: float(np.abs(pair[1].llr).sum()))
        return {column: soft for column, soft in heard if len(soft.llr) > 1}
