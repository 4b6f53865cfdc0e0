"""P*: how many known symbols were decided rightly before they were learned."""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Labels
from pfdemod.core.decision.inputs import next_known
from pfdemod.core.jit import kernel

MEMORY = 10_000
_ALARM = 20.0  # nats; a calm channel gets there less than once in 10^9 known symbols
_FEWEST_FOR_ALARM = 32
_HIT, _ONE = 1, 2  # an outcome's bits: whether the decision was right, and its label


def wilson_interval(right: int, total: int, z: float = 1.96) -> tuple[float, float]:
    middle = (right + z * z / 2) / (total + z * z)
    half = z * math.sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return max(middle - half, 0.0), min(middle + half, 1.0)


class Score:
    """Also sounds an alarm when errors come much faster than they used to (Page's CUSUM)."""

    def __init__(self) -> None:
        self._outcomes = np.zeros(MEMORY, np.uint8)
        self._total = self._right = self.run = 0
        self._level = self._limit = self._on_error = self._on_hit = 0.0
        self.reset()

    def reset(self) -> None:
        self._total = self._right = 0
        self._outcomes[:] = 0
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
        return self._right if newest >= self.count else int(np.count_nonzero(self._newest(newest) & _HIT))

    def association(self, newest: int = MEMORY) -> float | None:
        """By how many deviations the newest decisions beat chance; None if their labels are all alike.

        Unlike P*, it is not flattered by lopsided labels. It is the root of Pearson's chi-squared.
        """
        wrong_zeros, zeros, wrong_ones, ones = np.bincount(self._newest(newest), minlength=4).tolist()
        labelled = (zeros + wrong_zeros) * (ones + wrong_ones)
        if not labelled:
            return None
        decided = (zeros + wrong_ones) * (ones + wrong_zeros)
        agreement = zeros * ones - wrong_zeros * wrong_ones
        return float(agreement * math.sqrt(min(newest, self.count) / (labelled * max(decided, 1))))

    def rarer(self, newest: int) -> int:
        """How many of the newest labels are of the rarer kind."""
        outcomes = self._newest(newest)
        ones = int(np.count_nonzero(outcomes & _ONE))
        return min(ones, len(outcomes) - ones)

    def _newest(self, count: int) -> Bits:
        count, end = min(count, self.count), self._total % MEMORY
        wrapped = self._outcomes[MEMORY - max(count - end, 0) :]
        return np.concatenate((wrapped, self._outcomes[max(end - count, 0) : end]))

    def add(self, labels: Labels | None, llr: Floats, trained: bool) -> tuple[int, int]:
        """Score known symbols, up to the alarm. Returns the symbols gone through, and the last known one."""
        used, last = len(llr), -1
        if labels is not None:
            used, last, gained, self._total, self._level, self.run = _tally(
                labels,
                llr,
                self._outcomes,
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
    outcomes: Bits,
    total: int,
    level: float,
    run: int,
    on_error: float,
    on_hit: float,
    limit: float,
) -> tuple[int, int, int, int, float, int]:
    last, gained, slot, i = -1, 0, total % MEMORY, next_known(labels, np.int64(0))  # type: ignore[arg-type]
    while i < len(labels):
        label = labels[np.uint64(i)]
        hit = (llr[np.uint64(i)] > 0) == (label > 0)
        gained += int(hit) - int(outcomes[np.uint64(slot)] & _HIT)
        outcomes[np.uint64(slot)] = _HIT * hit + _ONE * label
        last, total, slot = i, total + 1, slot + 1 if slot + 1 < MEMORY else 0
        level = max(level + (on_hit if hit else on_error), 0.0)
        run = run + 1 if level > 0 else 0
        if level > limit:
            return i + 1, last, gained, total, level, run
        i = next_known(labels, i + 1)
    return len(labels), last, gained, total, level, run
