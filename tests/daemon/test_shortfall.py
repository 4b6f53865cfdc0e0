import numpy as np
import pytest

from pfdemod.daemon.sources.shortfall import Shortfall

RATE, BLOCK = 48_000, 960
TAKEN = np.arange(1, 30_001) * BLOCK / RATE  # ten minutes of blocks


def missing(arrivals):
    shortfall = Shortfall(RATE)
    jittered = np.maximum.accumulate(arrivals + np.random.default_rng(0).exponential(0.03, len(arrivals)))
    return sum(shortfall.see(BLOCK, now) for now in jittered)


@pytest.mark.parametrize(
    "arrivals",
    [TAKEN, TAKEN * 1.0002, TAKEN * 0.99, np.where((TAKEN > 100) & (TAKEN < 105), 105, TAKEN)],
    ids=["jitter", "a slow crystal", "a fast one", "a backlog"],
)
def test_late_samples_are_not_lost(arrivals):
    assert missing(arrivals) == 0


@pytest.mark.parametrize(
    "kept", [np.arange(30_000) % 20 > 0, (TAKEN < 100) | (TAKEN > 105)], ids=["spread", "pause"]
)
def test_lost_ones_are_counted(kept):
    assert missing(TAKEN[kept]) == pytest.approx(BLOCK * np.sum(~kept), rel=0.03)
