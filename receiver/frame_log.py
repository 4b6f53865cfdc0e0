"""The frames that were given lately, so that none is given twice."""

from collections import deque
from dataclasses import replace

from pfdemod.protocols.framings.display import SENSOR
from pfdemod.receiver.output import Frame

REPEAT_SECONDS = 60  # longer than any decoder keeps a frame back


class FrameLog:
    """Peeks, links, and a band's images, aliases and overlapping channels may all give the same frame."""

    def __init__(self, sample_rate: float) -> None:
        self._memory = REPEAT_SECONDS * sample_rate
        self._order: deque[Frame] = deque()
        self._by_data: dict[bytes, list[Frame]] = {}

    def fresh(self, frames: list[Frame]) -> list[Frame]:
        """Those that it has not met."""
        return [frame for frame in frames if self._add(_as_heard(frame))]

    def _add(self, frame: Frame) -> bool:
        while self._order and self._order[0].input_stop < frame.input_index - self._memory:
            for data in self._order.popleft().readings:
                del self._by_data[data][0]
                if not self._by_data[data]:
                    del self._by_data[data]
        if any(frame.repeats(each) for data in frame.readings for each in self._by_data.get(data, ())):
            return False
        self._order.append(frame)
        for data in frame.readings:
            self._by_data.setdefault(data, []).append(frame)
        return True


def _as_heard(frame: Frame) -> Frame:
    """Only a sensor's fields tell two frames apart. A sonde's depend on how long it has been listened to."""
    return replace(frame, fields=None) if frame.fields and frame.framing != SENSOR else frame
