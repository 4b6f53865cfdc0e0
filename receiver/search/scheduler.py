"""Which of the dear work is worth doing. Costs and times count samples, so results can be repeated.

Each job may waste samples in proportion to its chance of a frame, and its waste is slowly forgiven: a token
bucket. So what cannot be read is soon left alone, and takes nothing from any other job. Under load, a price
rises that the least likely jobs cannot pay.
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.link.reading import Effort

ALLOWANCE = 60_000  # samples a second, for a job that is sure of a frame: under 1% of a core
PATIENCE = 40  # seconds' worth of that, which it has to begin with
SLOWEST = 8  # by which the allowance may shrink. It halves each time that a job runs dry
REPAID = 6  # times its cost, that a frame earns for its job
BUDGET = 15_000_000  # samples a second for all jobs: about a core and a half
BUSY = 0.3  # of that
LOAD_SECONDS = 10  # over which the load is averaged


class Job(NamedTuple):
    """Reading one signal in one way."""

    signal: Hashable  # its source and its strength: a stronger one there deserves a fresh start
    modulation: str
    baud: float
    effort: Effort
    chance: float  # of a frame

    @classmethod
    def of(cls, source: Hashable, emission: Emission, guess: Guess, effort: Effort) -> "Job":
        signal = source, round(math.log2(emission.level or 1))
        return cls(signal, guess.modulation, guess.baud, effort, guess.chance)

    @property
    def guess(self) -> Guess:
        return Guess(self.chance, self.modulation, self.baud)

    @property
    def key(self) -> Hashable:
        return self.signal, self.modulation, round(25 * math.log(self.baud)), self.effort


class Scheduler:
    """Its answers change only between steps, so the order in which threads ask does not matter."""

    def __init__(self) -> None:
        self._waste: dict[Hashable, tuple[float, float]] = {}  # and how much is forgiven each second
        self._load = 0.0  # as a share of the budget

    @property
    def is_busy(self) -> bool:
        """Lighter work is mostly Python's own, and threads would only add to it."""
        return self._load > BUSY

    def is_worth(self, job: Job, cost: float) -> bool:
        return self._waste.get(job.key, (0, 0))[0] + cost < PATIENCE * ALLOWANCE * job.chance

    def can_afford(self, job: Job) -> bool:
        return job.chance > self._load - 1

    def charge(self, job: Job, cost: float, has_gained: bool) -> None:
        self._load += cost / (BUDGET * LOAD_SECONDS)
        allowance = ALLOWANCE * job.chance
        waste, rate = self._waste.get(job.key, (0, allowance))
        if has_gained:
            self._waste[job.key] = min(waste, -REPAID * cost), allowance
        else:
            runs_dry = waste < PATIENCE * allowance <= waste + cost
            self._waste[job.key] = waste + cost, max(rate / 2, allowance / SLOWEST) if runs_dry else rate

    def advance(self, seconds: float) -> None:
        self._load *= math.exp(-seconds / LOAD_SECONDS)
        self._waste = {
            key: (waste - math.copysign(rate * seconds, waste), rate)
            for key, (waste, rate) in self._waste.items()
            if abs(waste) > rate * seconds
        }
