"""Each transmission once, however many inputs give it."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import count

from pfdemod.receiver.combining.tracks import MOST_SECONDS
from pfdemod.receiver.output import Frame

# From one input's name and time, and another's name: that moment by the other's clock, and its doubt.
Translator = Callable[[str, float, str], tuple[float, float]]
NEVER = math.inf, 0.0  # by a clock that began after the transmission


@dataclass
class _Transmission:
    frame: Frame
    times: dict[str, tuple[float, float]]  # by some inputs' clocks, each with its doubt
    moment: float


class Copies:
    """A frame waits a little for its copies, so that it can name their inputs. Moments are the group's."""

    def __init__(self, translate: Translator) -> None:
        self._translate, self._numbers = translate, count()
        self._by_data: dict[bytes, list[_Transmission]] = {}
        self._known: deque[tuple[_Transmission, set[bytes]]] = deque()
        self._waiting: list[tuple[float, int, float, _Transmission]] = []

    def add(self, frame: Frame, seconds: tuple[float, float], moment: float, due: float) -> None:
        """`seconds` are its start and its length, by the clock of its first input."""
        name, (start, length) = frame.inputs[0], seconds
        alike = (each for data in frame.readings for each in self._by_data.get(data, ()))
        misses = ((self._miss(name, start, length, each), each) for each in alike)
        miss, known = min(misses, key=lambda pair: pair[0], default=(1, None))
        if known and miss < 1:
            known.frame = _merged(known.frame, frame)
            known.times[name] = start, 0
            return
        new = _Transmission(frame, {name: (start, 0)}, moment)
        heappush(self._waiting, (moment, next(self._numbers), due, new))
        self._known.append((new, frame.readings))
        for data in frame.readings:
            self._by_data.setdefault(data, []).append(new)
        while self._known[0][0].moment < moment - 2 * MOST_SECONDS:
            for data in self._known.popleft()[1]:
                del self._by_data[data][0]
                if not self._by_data[data]:
                    del self._by_data[data]

    def take(self, now: float, awaited: Collection[str]) -> list[Frame]:
        """In the order of their times: those that are due, or that all these inputs have given."""
        frames = []
        while self._waiting:
            *_, due, first = self._waiting[0]
            if due > now and set(awaited) - set(() if first.frame.is_joint else first.frame.inputs):
                break
            frames.append(heappop(self._waiting)[-1].frame)
        return frames

    def forget(self, name: str, heirs: Collection[str]) -> None:
        """Its clock has ended or begun again. The others may yet give copies of its frames."""
        for known, _ in self._known:
            if name in known.times:
                known.times = {heir: self._expected(known, heir) for heir in heirs} | {name: NEVER}

    def _miss(self, name: str, start: float, length: float, known: _Transmission) -> float:
        """Below 1 if it is a copy."""
        expected, doubt = self._expected(known, name)
        return abs(start - expected) / (length / 2 + doubt)

    def _expected(self, known: _Transmission, name: str) -> tuple[float, float]:
        """Its time by this input's clock, and the doubt in that."""
        if name in known.times:
            return known.times[name]
        places = []
        for other, (time, doubt) in known.times.items():
            if (time, doubt) != NEVER:
                expected, more = self._translate(other, time, name)
                places.append((expected, doubt + more))
        return min(places, key=lambda place: place[1], default=NEVER)


def _merged(known: Frame, copy: Frame) -> Frame:
    """What one input gave by itself goes before what took several."""
    if known.is_joint != copy.is_joint:
        return copy if known.is_joint else known
    best = copy if known.alternatives and not copy.alternatives else known
    return replace(best, inputs=tuple(dict.fromkeys((*best.inputs, *known.inputs, *copy.inputs))))
