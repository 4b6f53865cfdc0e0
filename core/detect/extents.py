"""Dividing a spectrum among its signals. Power is in units of the noise floor, and frequency in bins."""

import heapq
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.detect.floor import BINS_PER_LOOK
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.jit import kernel

LEVELS = np.array([0.3, 1.5])  # over the floor, that are tested for. It is not known well enough for less
EVIDENCE = 18.0  # the log-likelihood ratio that a stretch needs: noise reaches it about once in 10^8 bins
FINEST = 9  # bins that are averaged at the least, which joins the lines of one signal
BODY = 1 / 20  # of a signal's level, down to which its body reaches
DEEPEST, OUTSIDE = 1 / 300, 0.02  # of a burst: the lowest level that adjoins it; the power beyond each edge
SKIRT_REACH = 32  # widths
SKIRT_MARGIN = 3  # a sidelobe's peak is twice its mean, and chance makes the two sides differ
MOST = 512  # signals in one spectrum; the strongest are kept


class Extent(NamedTuple):
    low: int
    high: int
    level: float  # its mean power over the floor

    @property
    def width(self) -> int:
        return self.high - self.low

    @property
    def power(self) -> float:
        return self.level * self.width

    def gap(self, other: "Extent") -> int:
        """Negative where they overlap."""
        return max(self.low, other.low) - min(self.high, other.high)

    def with_part(self, other: "Extent") -> "Extent":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Extent(low, high, (self.power + other.power) / (high - low))


def find_extents(power: Doubles, rows: float, known: list[Extent], bins: range) -> list[Extent]:
    """The signals among these bins of the mean of this many rows, but for those that are `known`.

    The strongest goes first, and takes its sidelobes and key clicks with it, as in Högbom's CLEAN. They are
    told from a weak neighbour by their symmetry.
    """
    background, looks = np.ones(len(power)), rows / BINS_PER_LOOK
    found: list[Extent] = []
    waiting: list[tuple[float, int, int]] = []

    def search(low: int, high: int) -> None:
        ratios = power[low:high] / background[low:high]
        for start, stop in raised_stretches(ratios, looks, LEVELS).tolist():
            heapq.heappush(waiting, (-float(ratios[start:stop].max()), low + start, low + stop))

    for extent in known:
        _claim(power, background, extent.low, extent.high)
    search(bins.start, bins.stop)
    while waiting and len(found) < MOST:
        height, low, high = heapq.heappop(waiting)
        ratios = power[low:high] / background[low:high]
        if ratios.max() >= -height:  # or else a stronger one has claimed some of it since
            start, stop = _body(ratios, looks**-0.5)
            level = max(float(power[low + start : low + stop].mean()) - 1, TINY)
            found.append(extent := _across_claims(power, Extent(low + start, low + stop, level), background))
            _claim(power, background, extent.low, extent.high)
        search(low, high)
    return found


def occupied(power: Doubles, extent: Extent, bins: range) -> Extent:
    """Widened to hold nearly all of the power that adjoins it, down to where the spectrum is quiet."""
    first, last = bins.start, bins.stop
    smoothed = smooth(power[first:last], max(4 * FINEST, extent.width // 4)) - 1
    quiet = first + np.flatnonzero(
        smoothed < max(LEVELS[-1] / 2, DEEPEST * smoothed[extent.low - first : extent.high - first].max())
    )
    low = int(quiet[quiet < extent.low].max(initial=first))
    high = int(quiet[quiet >= extent.high].min(initial=last))
    sums = np.cumsum(np.maximum(power[low:high] - 1, 0))
    start, stop = low + np.searchsorted(sums, np.array([OUTSIDE, 1 - OUTSIDE]) * sums[-1])
    start, stop = min(int(start), extent.low), max(int(stop) + 1, extent.high)
    return Extent(start, stop, max(float(power[start:stop].mean()) - 1, TINY))


def _across_claims(power: Doubles, extent: Extent, background: Doubles) -> Extent:
    """Something narrow and strong on top of a wide signal claims it as a skirt. But a skirt is not flat."""
    if extent.level < LEVELS[-1] or background[extent.low : extent.high].max() < 2:
        return extent
    first, last = max(extent.low - 8 * extent.width, 0), min(extent.high + 8 * extent.width, len(power))
    dips = first + np.flatnonzero(smooth(power[first:last], FINEST) < 1 + extent.level / 4)
    low, high = (
        int(dips[dips < extent.low].max(initial=first)),
        int(dips[dips >= extent.high].min(initial=last)),
    )
    is_flat = np.quantile(power[low:high], 0.7) < 3 * extent.level
    return Extent(low, high, extent.level) if is_flat and np.isinf(background[low:high]).any() else extent


@kernel
def raised_stretches(power: Doubles, looks: float, levels: Doubles) -> Indices:
    """(n, 2) starts and stops, by Page's cumulative sum. Each bin is worth `looks` values of noise."""
    raised = np.zeros(len(power) + 1, np.bool_)
    for level in levels:
        gain, cost = looks * level / (1 + level), looks * np.log1p(level)
        total, best, start, stop = 0.0, 0.0, 0, 0
        for k in range(len(power) + 1):
            total = total + gain * power[k] - cost if k < len(power) else 0.0
            if total > best:
                best, stop = total, k + 1
            elif total <= 0 or total < best - EVIDENCE:
                if best > EVIDENCE:
                    raised[start:stop] = True
                total, best, start = 0.0, 0.0, k + 1
    edges, count = np.empty(len(raised), np.int64), 0
    for k in range(len(raised)):
        if raised[k] != count % 2:
            edges[count] = k
            count += 1
    return edges[:count].reshape(-1, 2)


@kernel
def _body(power: Doubles, spread: float) -> tuple[int, int]:
    """Of the strongest signal in a stretch. The mean of n bins of noise varies by `spread` / √n."""
    size, sums = len(power), np.zeros(len(power) + 1)
    for k in range(size):
        sums[k + 1] = sums[k] + power[k] - 1
    # The fourth root favours the whole of a signal over a part, but not two signals over one.
    best, seed, length, width = -np.inf, 0, size, min(FINEST, size)
    while width <= size:
        for k in range(size - width + 1):
            score = ((sums[k + width] - sums[k]) / width - 4 * spread / width**0.5) * width**0.25
            if score > best:
                best, seed, length = score, k, width
        width = width * 3 // 2 + 1
    level = (sums[seed + length] - sums[seed]) / length
    span = max(FINEST, length // 4)
    least = max(BODY * level, min(level / 4, 2 * spread / span**0.5))
    low, high = seed, seed + length
    while low > 0 and _mean(sums, low - 1, span) > least:
        low -= 1
    while high < size and _mean(sums, high, span) > least:
        high += 1
    return low, high


@kernel
def _mean(sums: Doubles, middle: int, span: int) -> float:
    low, high = max(middle - span // 2, 0), min(middle + span // 2 + 1, len(sums) - 1)
    return float((sums[high] - sums[low]) / (high - low))


@kernel
def _claim(power: Doubles, background: Doubles, low: int, high: int) -> None:
    """A skirt is what both sides have alike, and it falls nearly as 1/f², or faster."""
    reach, span = SKIRT_REACH * (high - low), max((high - low) // 2, FINEST)
    first, last = max(low - reach, 0), min(high + reach, len(power))
    sums = np.zeros(last - first + 1)
    for k in range(first, last):
        sums[k - first + 1] = sums[k - first] + power[k] - 1
    background[low:high] = np.inf
    skirt = np.inf
    for away in range(reach):
        skirt *= 1 - 1.5 / (away + 1 + span)
        sides = low - 1 - away, high + away
        for k in sides:
            if first <= k < last:
                skirt = min(skirt, _mean(sums, k - first, max(span, away // 2)))
        if skirt <= 0:
            return
        for k in sides:
            if first <= k < last:
                background[k] += SKIRT_MARGIN * skirt
