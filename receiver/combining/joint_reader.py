"""From a join's symbols to frames."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.combining.deciding import JointRule
from pfdemod.core.combining.soft import Soft, concatenated
from pfdemod.protocols.framings.framing import RISK, Found, Marks
from pfdemod.protocols.framings.several import any_of
from pfdemod.receiver.combining.join import Chunk
from pfdemod.receiver.combining.tracks import Track
from pfdemod.receiver.link.framer import Framer
from pfdemod.receiver.link.gauges import measured
from pfdemod.receiver.output import Frame, frame_of

SUPPORT = 0.6  # of an input's sureness, that agrees with a frame which it heard. A header alone gives less

Rules = Callable[[tuple[int, ...]], JointRule]  # the one for these columns


class JointFrame(NamedTuple):
    frame: Frame
    marks: dict[int, Marks]  # for the column of each input that heard it: which symbols it had right


class JointReader:
    """Frames are sought in the sum of the inputs' llr values, and in the potential's.

    Neither wins always: the potential knows nothing of signals that are unlike those it was taught by.
    """

    def __init__(self, anchor: Track, rules: Rules) -> None:
        self._anchor, self._rules, self._framing = anchor, rules, any_of(anchor.mode.framings)
        risk = RISK * (len(anchor.mode.framings) if anchor.owner.searches else 1)
        self._framers = Framer(self._framing, risk), Framer(self._framing, risk)
        self._recent: list[Soft] = []  # as far back as a frame can start
        self._first = 0  # the index of their first symbol

    @property
    def p_star(self) -> float | None:
        return self._framers[0].p_star

    def read(self, chunk: Chunk) -> Iterator[JointFrame]:
        self._recent.append(chunk.soft)
        llr, columns = chunk.soft.llr, _used(chunk.soft.llr)
        total = llr.sum(1)
        learned = self._rules(columns).decide(llr[:, columns]) if columns[1:] else total
        for framer, decided in zip(self._framers, (total, learned), strict=True):
            for found in framer.push(decided, chunk.is_last):
                self._recent = [recent := concatenated(self._recent)]
                yield from self._if_shared(
                    found, recent.rows(found.start - self._first, found.stop - self._first)
                )
        held, longest = sum(len(each.times) for each in self._recent), self._framing.longest
        if chunk.is_last:
            self._recent, self._first = [], 0
            for framer in self._framers:
                framer.begin()
        elif held > 2 * longest:
            self._recent, self._first = (
                [concatenated(self._recent).rows(-longest)],
                self._first + held - longest,
            )

    def _if_shared(self, found: Found, soft: Soft) -> Iterator[JointFrame]:
        """A frame that only one input heard is left to that input, whose clock alone can place it."""
        sent = found.symbols[: len(soft.llr)]
        agreeing = soft.llr * (2 * sent.astype(np.float32) - 1)[:, None]
        heard = np.flatnonzero(agreeing.sum(0) > SUPPORT * np.abs(agreeing).sum(0)).tolist()
        if found.data and len(heard) > 1 and self._anchor.owner.column in heard:
            self._rules(columns := _used(soft.llr)).learn(soft.llr[:, columns], sent)
            yield JointFrame(self._described(found, soft), {k: agreeing[:, k] > 0 for k in heard})

    def _described(self, found: Found, soft: Soft) -> Frame:
        mode, rate = self._anchor.mode, self._anchor.owner.rate
        ends = soft.times[0] - 0.5 / mode.baud, soft.times[-1] + 0.5 / mode.baud
        start, stop = (max(round(time * rate), 0) for time in ends)
        measures = measured(soft.times, soft.llr.sum(1), float(soft.carrier.mean()))
        return frame_of(found, start, stop, start / rate, mode.modulation, *measures)


def _used(llr: Floats) -> tuple[int, ...]:
    return tuple(np.flatnonzero(llr.any(0)).tolist())
