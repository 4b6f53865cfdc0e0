"""One value over time, in few enough points for a small plot."""

from array import array

POINTS = 120
LEAST_SPAN_SECONDS = 12 * 3600  # until they cover this, points are thinned and not dropped


class Trace:
    __slots__ = "_step", "times", "values"

    def __init__(self) -> None:
        self.times, self.values = array("d"), array("d")
        self._step = 0.0

    def add(self, time: float, value: float) -> None:
        """The newest is always kept. If the clock has gone back, what seems to lie ahead is dropped."""
        times, values = self.times, self.values
        while times and times[-1] >= time:
            del times[-1], values[-1]
        if len(times) > 1 and times[-1] - times[-2] < self._step:
            del times[-1], values[-1]
        times.append(time)
        values.append(value)
        if len(times) <= POINTS:
            return
        if (span := time - times[1]) >= LEAST_SPAN_SECONDS:
            del times[0], values[0]
        else:
            del times[1::2], values[1::2]
            self._step = 2 * span / POINTS
