"""Puts two radios' symbols side by side, through their drifts, slips and changes of polarity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.combining.soft import limited
from pfdemod.core.dsp.smoothing import smooth
from pfdemod.core.jit import kernel

STEPS, REACH = 3, 3  # lags to a symbol, and symbols each way
BLOCK = 4  # symbols that share a lag
MOVE, FLIP = 2.0, 5.0  # what a change of lag and of polarity cost, in sure symbols that agree
SURENESS_SPAN = 48  # symbols


class Joint(NamedTuple):
    """One row for each symbol that was sent."""

    times: Doubles  # in symbols, by the first radio's clock
    llr: Floats  # (n, radios), all the same way up; 0 where a radio has nothing


def aligned(joint: Joint, times: Doubles, llr: Floats) -> Joint:
    """With one more column. Its `times` are the joint's to within `REACH`.

    Where they disagree on the count of symbols or on the polarity, the surer one has not slipped.
    """
    ours = joint.llr.sum(1)
    lags, signs = _likeliest_path(joint.times, limited(ours), times, limited(llr))
    theirs, is_paired = _nearest(joint.times + lags, times)
    our_sureness, their_sureness = (smooth(np.abs(each), SURENESS_SPAN) for each in (ours, llr))
    they_lead = is_paired & (their_sureness[theirs] > our_sureness)
    flips = np.where(they_lead & (np.diff(signs, prepend=signs[0]) != 0), -1, 1).cumprod().astype(np.float32)

    steps = np.diff(theirs, prepend=theirs[0] - 1)
    counts = np.where(they_lead & np.roll(is_paired, 1), steps, 1).clip(0, 2)
    rows = np.arange(len(counts)).repeat(counts)
    is_inserted = np.append(rows[:-1] == rows[1:], False)
    earlier = joint.llr[rows] * (flips[rows] * ~is_inserted)[:, None]
    added = llr[theirs[rows] - is_inserted] * (signs * flips * is_paired)[rows]
    return Joint(joint.times[rows] - is_inserted / 2, np.column_stack((earlier, added)))


def _nearest(wanted: Doubles, times: Doubles) -> tuple[Indices, NDArray[np.bool_]]:
    rows = np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
    return rows, np.abs(times[rows] - wanted) < 1


@kernel
def _likeliest_path(
    times: Doubles, ours: Floats, their_times: Doubles, theirs: Floats
) -> tuple[Doubles, Floats]:
    """Each of our symbols' lag and sign, by Viterbi's search for the highest correlation."""
    lags, blocks = 2 * STEPS * REACH + 1, (len(times) + BLOCK - 1) // BLOCK
    origin = times[0] - REACH - 1
    grid = np.zeros(int((times[-1] - origin + REACH + 1) * STEPS) + 2, np.float32)
    for j in range(len(their_times)):  # a triangle for each symbol, so that the true lag is a peak
        middle = (their_times[j] - origin) * STEPS
        for k in range(max(int(middle) - STEPS + 1, 0), min(int(middle) + STEPS + 1, len(grid))):
            grid[k] += theirs[j] * max(1 - abs(k - middle) / STEPS, 0)

    totals, earlier, gains = np.zeros((2, lags)), np.zeros((2, lags)), np.zeros(lags)
    came_from = np.empty((blocks, 2, lags), np.int8)
    for block in range(blocks):
        for lag in range(lags):
            gains[lag] = 0
        for n in range(block * BLOCK, min((block + 1) * BLOCK, len(times))):
            first = int((times[n] - origin - REACH) * STEPS + 0.5)
            for lag in range(lags):
                gains[lag] += ours[n] * grid[first + lag]
        totals, earlier = earlier, totals
        for side in range(2):
            for lag in range(lags):
                best, source = earlier[side, lag], side * lags + lag
                if earlier[1 - side, lag] - FLIP > best:
                    best, source = earlier[1 - side, lag] - FLIP, (1 - side) * lags + lag
                for near in range(max(lag - 1, 0), min(lag + 2, lags)):
                    if earlier[side, near] - MOVE > best:
                        best, source = earlier[side, near] - MOVE, side * lags + near
                totals[side, lag], came_from[block, side, lag] = best + (1 - 2 * side) * gains[lag], source

    path, signs, state = np.empty(len(times)), np.empty(len(times), np.float32), int(totals.argmax())
    for block in range(blocks - 1, -1, -1):
        side, lag = divmod(state, lags)
        for n in range(block * BLOCK, min((block + 1) * BLOCK, len(times))):
            path[n], signs[n] = lag / STEPS - REACH, 1 - 2 * side
        state = int(came_from[block, side, lag])
    return path, signs
