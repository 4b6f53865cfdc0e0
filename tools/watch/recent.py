"""What befell a stream in the last minute. A total cannot tell an old loss from one that goes on."""

from collections import Counter, deque
from collections.abc import Mapping

RECENT_SECONDS = 60
STEP_SECONDS = 5


class Recent:
    def __init__(self) -> None:
        self._steps: deque[tuple[float, Counter[str]]] = deque(maxlen=RECENT_SECONDS // STEP_SECONDS + 1)

    def add(self, rises: Mapping[str, float], now: float) -> None:
        if not self._steps or now - self._steps[-1][0] >= STEP_SECONDS:
            self._steps.append((now, Counter()))
        self._steps[-1][1].update(rises)

    def rise(self, key: str, now: float) -> float:
        return sum(rises[key] for began, rises in self._steps if now - began < RECENT_SECONDS)
