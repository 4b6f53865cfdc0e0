"""What a band has given: each frame once, and each signal once, though several channels may have heard it."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import replace

from pfdemod.core.survey.following import FARTHEST_HZ
from pfdemod.receiver.output import Frame, Signal

REPEAT_SECONDS = 60  # longer than any decoder keeps a frame back
MOST_SIGNALS = 256  # that are remembered after their channels have closed
SAME_BAUD = 0.02


class FrameLog:
    """Images, aliases and channels that overlap all give the same bytes at the same time."""

    def __init__(self, sample_rate: float) -> None:
        self._memory = REPEAT_SECONDS * sample_rate
        self._order: deque[Frame] = deque()
        self._by_data: dict[bytes, list[Frame]] = {}

    def fresh(self, frames: list[Frame]) -> list[Frame]:
        """Those that it has not met."""
        return [frame for frame in frames if self._add(frame)]

    def _add(self, frame: Frame) -> bool:
        while self._order and self._order[0].input_stop < frame.input_index - self._memory:
            same = self._by_data[old := self._order.popleft().data]
            del same[0]
            if not same:
                del self._by_data[old]
        if any(map(frame.repeats, self._by_data.get(frame.data, ()))):
            return False
        self._order.append(frame)
        self._by_data.setdefault(frame.data, []).append(frame)
        return True


Counts = Counter[tuple[str | None, float]]  # frames, by their modulation and baud


def counted(signals: list[Signal], counts: Counts) -> list[Signal]:
    """One channel's signals, with only the frames that it was the first to give. A mere echo is left out."""
    frames = [0] * len(signals)
    framed = [k for k, signal in enumerate(signals) if signal.frames]
    for (modulation, baud), count in counts.items():
        ranks = [(signals[k].modulation != modulation, abs(signals[k].baud - baud), k) for k in framed]
        if ranks:
            frames[min(ranks)[-1]] += count
    return [replace(each, frames=n) for each, n in zip(signals, frames, strict=True) if n or not each.frames]


def merged(signals: Iterable[Signal]) -> list[Signal]:
    """Those with most frames first. A signal that had several channels in turn becomes one."""
    kept: list[Signal] = []
    for signal in sorted(signals, key=lambda each: -each.frames):
        for k, other in enumerate(kept):
            if _are_one(other, signal):
                newer = signal if signal.frames and signal.heard_age < other.heard_age else other
                kept[k] = replace(newer, frames=other.frames + signal.frames)
                break
        else:
            kept.append(signal)
    return kept[:MOST_SIGNALS]


def _are_one(better: Signal, other: Signal) -> bool:
    return (
        better.modulation == other.modulation
        and abs(better.baud / other.baud - 1) < SAME_BAUD
        and (better.framing == other.framing or not other.frames)
        and abs((better.carrier or 0) - (other.carrier or 0)) < min(better.baud, FARTHEST_HZ)
    )
