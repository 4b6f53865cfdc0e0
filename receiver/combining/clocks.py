"""Finds where two inputs hold the same symbols, and so how their clocks stand to each other."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pfdemod.core.combining.matching import NEAR, Match, match
from pfdemod.core.combining.soft import Soft, limited
from pfdemod.receiver.combining.offsets import Offset, Offsets
from pfdemod.receiver.combining.tracks import Track, Tracks
from pfdemod.receiver.link.run import Run

PROBE = 1024  # symbols that are sought at once: few enough for two clocks to keep step
SHORTEST_PROBE = 64
MOST_DOUBT = 0.25  # seconds, within which they are sought about a known offset
AS_GOOD = 0.8
PIECE = 16 * PROBE  # symbols among which they are sought at once
# A search at any offset is rationed, or strangers would cost more and more. In symbols looked through.
RATION, FOR_EACH_SYMBOL = 4_000_000, 4
MOST_UNJUDGED = 64  # runs, that wait for an input which may be dead


class Tie(NamedTuple):
    """For this stretch of its own time, a track holds the same symbols as another input's."""

    track: Track
    start: float
    stop: float
    other: Track
    offset: float  # the other's time, less ours

    def reversed(self) -> "Tie":
        return Tie(self.other, self.start + self.offset, self.stop + self.offset, self.track, -self.offset)


class Clocks:
    def __init__(self) -> None:
        self._offsets: defaultdict[tuple[Tracks, Tracks], Offsets] = defaultdict(Offsets)
        self._unjudged: defaultdict[tuple[Tracks, Tracks], deque[tuple[Track, Run]]] = defaultdict(deque)
        self._ration = RATION

    def translate(self, time: float, ours: Tracks, theirs: Tracks) -> tuple[float, float] | None:
        """Our time by their clock, and its doubt, if that is known."""
        if ours is theirs or not (offset := self._between(ours, theirs).proven):
            return None
        if ours.column < theirs.column:
            return time + offset.seconds, offset.doubt(time)
        return time - offset.seconds, offset.doubt(time - offset.seconds)

    def forget(self, tracks: Tracks) -> None:
        for by_pair in self._offsets, self._unjudged:
            for pair in [pair for pair in by_pair if tracks in pair]:
                del by_pair[pair]

    def ties(self, track: Track, run: Run, theirs: Tracks) -> Iterator[Tie]:
        """Of a new run. A proven offset is not questioned until the other input has had its say."""
        self._ration = min(self._ration + FOR_EACH_SYMBOL * len(run.soft.llr), RATION)
        if offset := self._between(track.owner, theirs).proven:
            unjudged = self._unjudged[track.owner, theirs]
            unjudged.append((track, run))
            if len(unjudged) > MOST_UNJUDGED:
                unjudged.popleft()
            yield from (tie for tie, _ in self._matches(track, run, theirs, offset))
        else:
            yield from self._question(track, run, theirs)

    def second_thoughts(self) -> Iterator[Tie]:
        """Of what both have now read, and their offset has not explained. A beacon matches at many others."""
        for (ours, theirs), unjudged in self._unjudged.items():
            offsets, is_first = self._between(ours, theirs), ours.column < theirs.column
            while unjudged:
                (track, run), ahead = unjudged[0], offsets[0].seconds * (1 if is_first else -1)
                count = int(np.searchsorted(run.soft.times, theirs.read_to(run) - ahead))
                if count < min(PROBE, len(run.soft.times)):
                    break
                unjudged.popleft()
                if count < len(run.soft.times):
                    unjudged.appendleft((track, run._replace(soft=run.soft.rows(count))))
                if offsets[0].explained_to < run.soft.times[0] + ahead * (not is_first):
                    yield from self._question(track, run._replace(soft=run.soft.rows(0, count)), theirs)

    def _question(self, track: Track, run: Run, theirs: Tracks) -> Iterator[Tie]:
        """If the run makes another offset the likeliest, earlier runs are tied afresh."""
        ours, offsets = track.owner, self._between(track.owner, theirs)
        leader, since = (offsets[0], offsets[0].at - abs(offsets[0].seconds)) if offsets else (None, 0)
        found = {id(each): list(self._matches(track, run, theirs, each)) for each in offsets.copy()}
        is_explained = any(each.is_whole for matches in found.values() for _, each in matches)
        if not is_explained and (run.is_present or not offsets.proven):
            self._search(track, run, theirs)
        if offsets and offsets[0] is leader:
            yield from (tie for tie, _ in found[id(leader)])
        elif offsets:
            for each in ours:
                for earlier in (run for run in each.runs if run.soft.times[-1] >= since):
                    yield from (tie for tie, _ in self._matches(each, earlier, theirs, offsets[0]))

    def _between(self, ours: Tracks, theirs: Tracks) -> Offsets:
        return self._offsets[(ours, theirs) if ours.column < theirs.column else (theirs, ours)]

    def _matches(self, track: Track, run: Run, theirs: Tracks, offset: Offset) -> Iterator[tuple[Tie, Match]]:
        baud, is_first = track.mode.baud, track.owner.column < theirs.column
        for probe in _probes(run.soft):
            start, stop = float(probe.times[0]), float(probe.times[-1])
            expected = offset.seconds if is_first else -offset.seconds
            reach = min(offset.doubt(start if is_first else start + expected), MOST_DOUBT) + NEAR / baud
            for other in theirs.at(baud):
                overlaps = other.start < stop + expected and start + expected < other.stop
                if overlaps and (found := _match(probe, other, baud, (expected - reach, expected + reach))):
                    tie = Tie(track, start, stop, other, found.offset)
                    self._confirm(offset, tie, found)
                    yield tie, found

    def _confirm(self, offset: Offset, tie: Tie, found: Match) -> None:
        tie = tie if tie.track.owner.column < tie.other.owner.column else tie.reversed()
        span = tie.start, min(tie.stop, tie.other.stop - tie.offset)
        self._between(tie.track.owner, tie.other.owner).confirm(offset, tie.offset, span, found)

    def _search(self, track: Track, run: Run, theirs: Tracks) -> None:
        """For the run's surest symbols, at any offset. Of matches that are as good, the nearest is taken."""
        probe = max(_probes(run.soft), key=lambda each: float(np.abs(limited(each.llr)).sum()), default=None)
        baud, ours, offsets = track.mode.baud, track.owner, self._between(track.owner, theirs)
        cost = baud * sum(other.stop - other.start for other in theirs.at(baud))
        if not probe or cost > self._ration:
            return
        self._ration -= round(cost)
        start, stop = float(probe.times[0]), float(probe.times[-1])
        matches = [
            found
            for other in theirs.at(baud)
            for low in np.arange(other.start - stop, other.stop - start, PIECE / baud).tolist()
            if (found := _match(probe, other, baud, (low, min(low + PIECE / baud, other.stop - start))))
        ]
        least = AS_GOOD * max((each.strength for each in matches), default=0)
        best = min(
            (each for each in matches if each.strength >= least),
            key=lambda each: abs(each.offset),
            default=None,
        )
        if best:
            sign, first = (
                (1, run.soft.times[0])
                if ours.column < theirs.column
                else (-1, run.soft.times[0] + best.offset)
            )
            if all(
                abs(sign * best.offset - each.seconds) > min(each.doubt(first), MOST_DOUBT) + NEAR / baud
                for each in offsets
            ):
                list(self._matches(track, run, theirs, offsets.propose(sign * best.offset, float(first))))


def _probes(soft: Soft) -> Iterator[Soft]:
    count = len(soft.llr)
    edges = np.linspace(0, count, -(-count // PROBE) + 1).astype(int).tolist()
    return map(soft.rows, edges, edges[1:]) if count >= SHORTEST_PROBE else iter(())


def _match(probe: Soft, other: Track, baud: float, offsets: tuple[float, float]) -> Match | None:
    theirs = other.between(probe.times[0] + offsets[0], probe.times[-1] + offsets[1])
    return match(probe, theirs, baud, offsets) if len(theirs.llr) >= SHORTEST_PROBE else None
