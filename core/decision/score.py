"""P*: how many known symbols were decided rightly before they were learned."""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Labels
from pfdemod.core.jit import kernel

MEMORY = 10_000
_ALARM = 20.0  # nats; a calm channel gets there less than once in 10^9 known symbols
_FEWEST_FOR_ALARM = 32


def wilson_interval(right: int, total: int, z: float = 1.96) -> tuple[float, float]:
    middle = (right + z * z / 2) / (total + z * z)
    half = z * math.sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return max(middle - half, 0.0), min(middle + half, 1.0)


class Score:
    """Also sounds an alarm when errors come much faster than they used to (Page's CUSUM)."""

    def __init__(self) -> None:
        self._hits = np.zeros(MEMORY, np.uint8)
        self._total = self._right = self.run = 0
        self._level = self._limit = self._on_error = self._on_hit = 0.0
        self.reset()

    def reset(self) -> None:
        self._total = self._right = 0
        self._hits[:] = 0
        self.stand_down()

    def stand_down(self) -> None:
        """Disarm, and hold nothing against the newest decisions."""
        self.disarm()
        self._on_error = self._on_hit = 0.0

    @property
    def count(self) -> int:
        return min(self._total, MEMORY)

    @property
    def p_star(self) -> float | None:
        return self._right / self.count if self._total else None

    @property
    def alarmed(self) -> bool:
        return self._level > self._limit

    def right(self, newest: int = MEMORY) -> int:
        """Right decisions among the newest ones."""
        if newest >= self.count:
            return self._right
        end = self._total % MEMORY
        wrapped = self._hits[MEMORY - max(newest - end, 0) :]
        return int(np.count_nonzero(self._hits[max(end - newest, 0) : end]) + np.count_nonzero(wrapped))

    def add(self, labels: Labels, llr: Floats, trained: bool) -> tuple[int, int]:
        """Score known symbols, up to the alarm. Returns the symbols gone through, and the last known one."""
        used, last, gained, self._total, self._level, self.run = _tally(
            labels,
            llr,
            self._hits,
            self._total,
            self._level,
            self.run,
            self._on_error,
            self._on_hit,
            self._limit,
        )
        self._right += gained
        if not trained and self._total:
            self.reset()
        return used, last

    def arm(self) -> None:
        """Listen for four times the present odds of an error, and for 5% at least."""
        if self.count >= _FEWEST_FOR_ALARM:
            usual = min((self.count - self.right() + 1) / (self.count + 2), 0.5)
            raised = max(4 * usual / (1 + 3 * usual), 0.05)
            self._on_error, self._on_hit = math.log(raised / usual), math.log((1 - raised) / (1 - usual))
            self._limit = _ALARM

    def disarm(self) -> None:
        self._level, self._limit = 0.0, math.inf
        self.run = 0  # known symbols since the errors began

    def still_failing(self, newest: int) -> bool:
        """Do the newest decisions look more like the raised rate than the usual one?"""
        right = self.right(newest)
        return (min(newest, self.count) - right) * self._on_error + right * self._on_hit > 2


@kernel
def _tally(
    labels: Labels,
    llr: Floats,
    hits: Bits,
    total: int,
    level: float,
    run: int,
    on_error: float,
    on_hit: float,
    limit: float,
) -> tuple[int, int, int, int, float, int]:
    last, gained, slot = -1, 0, total % MEMORY
    for i in range(len(labels)):
        if labels[i] >= 0:
            hit = (llr[i] > 0) == (labels[i] > 0)
            gained += int(hit) - int(hits[np.uint64(slot)])
            hits[np.uint64(slot)] = hit
            last, total, slot = i, total + 1, slot + 1 if slot + 1 < MEMORY else 0
            level = max(level + (on_hit if hit else on_error), 0.0)
            run = run + 1 if level > 0 else 0
            if level > limit:
                return i + 1, last, gained, total, level, run
    return len(labels), last, gained, total, level, run
