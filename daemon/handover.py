"""A reload replaces a receiver in mid-signal. The old one stays until no frame can span the change."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver

RECENT_FRAMES = 1024  # more than one receiver can be ahead of another
SEARCHED_FRAME_SECONDS = 9  # a search may meet any frame; a full one of AX.25 at 300 baud lasts so long


@dataclass
class _Leaving:
    receiver: Receiver
    change: int  # the input sample from which its successor gives the symbols
    period: float  # samples in a symbol
    end: float  # the input sample where it may go

    def own_part(self, reception: Reception) -> Reception:
        count = max(0, round((self.change - reception.input_index) / self.period))
        bits, llr, starts = reception.bits[:count], reception.llr[:count], reception.frame_starts
        return replace(reception, bits=bits, llr=llr, frame_starts=starts[starts < count])


class Handover:
    """Old receivers give the symbols from before they were replaced, and any frame that they find first."""

    def __init__(self) -> None:
        self._leaving: list[_Leaving] = []
        self._seen_to = 0  # the input sample up to which two receivers have listened
        self._given: deque[Frame] = deque(maxlen=RECENT_FRAMES)

    def add(self, old: Receiver, index: int) -> None:
        """The next sample has this index."""
        settings = old.settings
        links = [((settings.sample_rate or 1) / mode.baud, mode.framings) for mode in settings.modes]
        links = links or [(1, settings.framings)]
        longest = max((each.longest * period for period, framings in links for each in framings), default=0)
        if settings.searches:
            longest = SEARCHED_FRAME_SECONDS * (settings.sample_rate or 0)
        # Twice, so that the new one has time to find the signal too.
        self._leaving.append(_Leaving(old, index, links[0][0], index + 2 * longest))
        self._seen_to = index

    def process(self, samples: NDArray[Any], labels: Labels | None) -> list[Reception]:
        if not self._leaving:
            return []
        self._seen_to += len(samples)
        receptions = []
        for each in self._leaving:
            receptions.append(each.own_part(each.receiver.process(samples, labels)))
            if self._seen_to >= each.end:
                receptions.append(each.own_part(each.receiver.flush()))
        self._leaving = [each for each in self._leaving if self._seen_to < each.end]
        return receptions

    def peek(self) -> list[Frame]:
        return [frame for each in self._leaving for frame in each.receiver.peek()]

    def finish(self) -> list[Reception]:
        leaving, self._leaving = self._leaving, []
        return [each.own_part(each.receiver.flush()) for each in leaving]

    def is_news(self, frame: Frame) -> bool:
        """Whether no receiver has given this frame yet."""
        if frame.input_index >= self._seen_to:
            return True
        if any(frame.repeats(each) for each in self._given):
            return False
        self._given.append(frame)
        return True
