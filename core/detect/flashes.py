"""Bursts of a few milliseconds, as a fast radio sends them.

Fine bins see only their preamble's lines, and Hann's window hides those that fall between two rows. So each
row is also taken without a window, in wide blocks, and compared with the same block in the other rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.detect.extents import BODY, Extent
from pfdemod.core.dsp.filter_bank import Step
from pfdemod.core.jit import summing_kernel

BLOCK = 128  # bins
FEWEST_BLOCKS, MOST_ROWS = 3, 6
LEAK_MARGIN = 5
RAISED = 0.7  # over the usual power, in each of those blocks. Less could not be read


class Flash(NamedTuple):
    rows: range
    extent: Extent
    profile: Doubles  # the level in each of its blocks

    def may_leak_from(self, other: Extent) -> bool:
        """Without a window, a signal spreads as 1/f²."""
        bins = max(self.extent.gap(other), BLOCK / 2)
        return self.extent.level < LEAK_MARGIN * other.power / (2 * (np.pi * bins) ** 2)

    def share_in(self, other: Extent) -> float:
        """Of its power."""
        first, last = max(other.low - self.extent.low, 0) // BLOCK, (other.high - self.extent.low) // BLOCK
        return float(self.profile[first : max(last + 1, 0)].sum() / self.profile.sum())


def find_flashes(step: Step, floor: Doubles) -> Iterator[Flash]:
    """The strongest first."""
    count = len(floor) // BLOCK
    if count <= 2 * FEWEST_BLOCKS:
        return
    power = _block_means(step.spectra.view(np.float32), 2 * BLOCK) / len(floor)
    usual = np.maximum(np.median(power, 0) * (len(power) > 2 * MOST_ROWS), floor[BLOCK // 2 :: BLOCK][:count])
    levels = power / usual
    levels = levels / np.maximum(np.quantile(levels, 0.4, 1, keepdims=True), 1) - 1  # a spark raises them all
    while (least := _least_of_runs(levels)).max(initial=0) > RAISED:
        row, block = divmod(int(least.argmax()), least.shape[1])
        bar = max(RAISED, 2 * BODY * least[row, block])
        blocks = _run(levels[row] > bar, block)
        rows = _run(np.median(levels[:, blocks.start : blocks.stop], 1) > bar, row)
        profile = levels[rows.start : rows.stop, blocks.start : blocks.stop].mean(0)
        levels[
            rows.start : rows.stop, (skirts := _run(levels[row] > RAISED / 2, block)).start : skirts.stop
        ] = 0
        if len(rows) <= MOST_ROWS:
            yield Flash(
                rows, Extent(blocks.start * BLOCK, blocks.stop * BLOCK, float(profile.mean())), profile
            )


def _least_of_runs(levels: Doubles) -> Doubles:
    count = levels.shape[1] - FEWEST_BLOCKS + 1
    least: Doubles = np.minimum.reduce([levels[:, k : k + count] for k in range(FEWEST_BLOCKS)])
    return least


def _run(is_raised: NDArray[np.bool_], inside: int) -> range:
    breaks = np.flatnonzero(~is_raised)
    return range(
        breaks[breaks < inside].max(initial=-1) + 1, breaks[breaks > inside].min(initial=len(is_raised))
    )


@summing_kernel
def _block_means(interleaved: Floats, length: int) -> Doubles:
    means = np.empty((len(interleaved), interleaved.shape[1] // length))
    for row in range(len(means)):
        for block in range(means.shape[1]):
            part, total = interleaved[row, block * length :], 0.0
            for n in range(length):
                total += np.float64(part[n]) ** 2
            means[row, block] = total / (length // 2)
    return means
