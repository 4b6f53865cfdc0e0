"""Finds the tracks of different inputs that hold the same symbols, and reads them together."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial

from pfdemod.core.combining.deciding import JointRule
from pfdemod.receiver.combining.clocks import Clocks, Tie
from pfdemod.receiver.combining.join import Chunk, Join
from pfdemod.receiver.combining.joint_reader import JointFrame, JointReader
from pfdemod.receiver.combining.tracks import Track, Tracks
from pfdemod.receiver.link.run import Run

MOST_RULES = 16  # each is for one modulation, baud and set of inputs

Heard = Iterator[tuple[Track, JointFrame]]  # and the track by whose clock it is placed


class Joins:
    """Of two tracks the later is the anchor, so a better reading of the same samples is joined afresh."""

    def __init__(self, clocks: Clocks) -> None:
        self._clocks, self._open = clocks, dict[Track, tuple[Join, JointReader]]()
        self._rule = lru_cache(MOST_RULES)(lambda modulation, baud, columns: JointRule(len(columns)))
        self.p_star: float | None = None  # of the join that last gave a frame

    def add(self, run: Run, ours: Tracks, others: Iterable[Tracks]) -> Heard:
        track = ours.add(run)
        for theirs in others:
            yield from self._tie(self._clocks.ties(track, run, theirs))

    def advance(self) -> Heard:
        yield from self._tie(self._clocks.second_thoughts())
        for anchor, (join, _) in list(self._open.items()):
            yield from self._read(anchor, join.advance())
            if join.is_idle:
                del self._open[anchor]

    def _tie(self, ties: Iterable[Tie]) -> Heard:
        for found in ties:
            tie = found if found.track.number > found.other.number else found.reversed()
            if (anchor := tie.track) not in self._open:
                rules = partial(self._rule, anchor.mode.modulation, anchor.mode.baud)
                self._open[anchor] = Join(anchor), JointReader(anchor, rules)
            yield from self._read(anchor, self._open[anchor][0].add(tie))

    def _read(self, anchor: Track, chunks: Iterable[Chunk]) -> Heard:
        reader = self._open[anchor][1]
        for joint in (joint for chunk in chunks for joint in reader.read(chunk)):
            self.p_star = reader.p_star
            yield anchor, joint
