"""The last ten minutes of one stream."""

import math

import numpy as np

from pfdemod.tools.watch.streams import STALE_SECONDS, Stream

SERIES = ("p_star", "p_star_low", "p_star_high", "rate")
POINTS = 600
MIN_STEP_SECONDS = 0.9  # stats may come faster than once a second


class History:
    def __init__(self) -> None:
        self._rows = np.empty((POINTS, 1 + len(SERIES)))  # a ring; the first column is the time
        self._count = 0
        self._last = -math.inf

    def add(self, stream: Stream) -> None:
        silence = stream.heard - self._last
        if silence < MIN_STEP_SECONDS:
            return
        if self._count and silence > STALE_SECONDS:
            self._append([self._last, *(None for _ in SERIES)])  # breaks the line where nothing is known
        values = {name: stream.number(name) for name in SERIES}
        if stream.p_star(stream.heard) is None:
            values = dict.fromkeys(SERIES) | {"rate": values["rate"]}
        self._append([stream.heard, *values.values()])
        self._last = stream.heard

    def series(self, now: float) -> dict[str, list[float | None]]:
        """Oldest first, with `age` in seconds."""
        times, *columns = self._rows[np.arange(max(0, self._count - POINTS), self._count) % POINTS].T
        return {
            name: [None if math.isnan(value) else round(value, 6) for value in column.tolist()]
            for name, column in zip(("age", *SERIES), (now - times, *columns), strict=True)
        }

    def _append(self, row: list[float | None]) -> None:
        self._rows[self._count % POINTS] = row
        self._count += 1
