"""Stereo, as the one or two streams that receivers take. The reading follows the judge as it hears more."""

import logging
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.protocols.recordings.stereo_judge import Judge, Reading

log = logging.getLogger(__name__)

RIGHT_SUFFIX = "-right"  # of the second radio's stream
REPEAT_SECONDS = 3  # are given again under a new reading, so that the frame which showed it is not lost

# What the first stream takes, and the second. A reading only ever gives way to one of a later rank.
_COLUMNS = {
    Reading.IQ: [(0, 2)],
    Reading.LEFT: [(0, 1)],
    Reading.RIGHT: [(1, 2)],
    Reading.BOTH: [(0, 1), (1, 2)],
}
_RANK = {Reading.IQ: 0, Reading.LEFT: 1, Reading.RIGHT: 1, Reading.BOTH: 2}


class Part(NamedTuple):
    """If its start falls back, its stream begins again, perhaps with other channels."""

    start: int
    samples: NDArray[Any]
    is_second: bool = False

    def stream(self, first: str) -> str:
        return first + RIGHT_SUFFIX * self.is_second


class Sides:
    """`judged` counts the first samples, which the judge has seen already and read as `opening`."""

    def __init__(
        self, judge: Judge, rate: float | None, opening: Reading = Reading.IQ, judged: int = 0
    ) -> None:
        self._judge, self._rate, self._reading, self._judged = judge, rate or 0, opening, judged
        self._recent: deque[Part] = deque()
        self._announce()

    @property
    def channels(self) -> int:
        """Of each stream, for now."""
        return 2 if self._reading is Reading.IQ else 1

    def split(self, index: int, samples: NDArray[Any]) -> list[Part]:
        before = _COLUMNS[self._reading]
        self._judge_by(samples)
        whole, parts = Part(index, samples), []
        for place, (first, stop) in enumerate(_COLUMNS[self._reading]):
            is_new = before[place : place + 1] != [(first, stop)]
            for each in [*self._recent, whole] if is_new else [whole]:
                parts.append(Part(each.start, np.ascontiguousarray(each.samples[:, first:stop]), place > 0))
        self._recent.append(whole)
        while len(self._recent) > 1 and self._recent[1].start < index - REPEAT_SECONDS * self._rate:
            self._recent.popleft()
        return parts

    def _judge_by(self, samples: NDArray[Any]) -> None:
        unseen, self._judged = samples[self._judged :], max(self._judged - len(samples), 0)
        if len(unseen) and self._reading is not Reading.BOTH:
            self._judge.see(unseen)
            if self._judge.has_heard_enough and _RANK[verdict := self._judge.verdict] > _RANK[self._reading]:
                self._reading = verdict
                self._announce()

    def _announce(self) -> None:
        if self._reading is not Reading.IQ:
            log.info(
                "The stereo holds %s, so it is read as audio. For I/Q, give --channels 2 for a file with a "
                "header, or else a complex dtype.",
                self._reading.value,
            )
