"""Kernels that go through the known symbols one by one: the literal potential, and the vote.

Known symbols come as `points`, (dimensions, n), so that distances vectorise.
"""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats, Indices
from pfdemod.core.jit import inline_kernel, kernel, summing_kernel

UNDERFLOW = -700.0  # exp of anything lower is too near the end of double precision
_T = tuple(1 / math.factorial(power) for power in range(12))  # exp's Taylor series
_LN2 = math.log(2)


@inline_kernel
def _squared_distances(query: Doubles, points: Doubles, start: int, distances: Doubles) -> None:
    for c in range(len(query)):
        here, row = query[c], points[c, start:]
        for j in range(len(distances)):
            distances[j] = (row[j] - here) ** 2 + (distances[j] if c else 0.0)


@inline_kernel
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 1e-13, in a form that vectorises; numba's own is a call for each value."""
    bounded = x if x > UNDERFLOW else UNDERFLOW
    halvings = np.floor(bounded * (1 / _LN2) + 0.5)
    rest = bounded - halvings * _LN2
    square = rest * rest
    even = (((_T[10] * square + _T[8]) * square + _T[6]) * square + _T[4]) * square + _T[2]
    odd = (((_T[11] * square + _T[9]) * square + _T[7]) * square + _T[5]) * square + _T[3]
    power = np.int64((np.int64(np.int32(halvings)) + 1023) << 52).view(np.float64)
    return (1 + rest + square * (even + rest * odd)) * power if x > UNDERFLOW else 0.0


@summing_kernel
def sliding_potentials(queries: Doubles, points: Doubles, bits: Bits, ends: Indices, window: int) -> Doubles:
    """(2, m): each class's sum of exp(-d^2) at each query, over the `window` points before its end."""
    sums, scratch = np.zeros((2, len(ends))), np.empty(min(window, len(bits)))
    for i in range(len(ends)):
        start = max(ends[i] - window, 0)
        distances, classes = scratch[: ends[i] - start], bits[start:]
        _squared_distances(queries[i], points, start, distances)
        for j in range(len(distances)):
            distances[j] = _exp(-distances[j])
        zeros = ones = 0.0
        for j in range(len(distances)):
            one = np.float64(classes[j])
            zeros, ones = zeros + (1 - one) * distances[j], ones + one * distances[j]
        sums[0, i], sums[1, i] = zeros, ones
    return sums


@kernel
def _vote(query: Doubles, points: Doubles, bits: Bits, start: int, end: int, k: int) -> tuple[int, int]:
    """The zeros and ones among the k nearest of points start to end."""
    distances = np.empty(end - start)
    _squared_distances(query, points, start, distances)
    k = min(k, (len(distances) - 1) | 1) if len(distances) else 0  # odd, even in a nearly empty window
    nearest, voters = np.full(k + 1, np.inf), np.full(k, -1)  # a heap, with the farthest on top
    nearest[k] = -np.inf
    reach = nearest[0]
    for j in range(len(distances) - 1, -1, -1):
        distance = distances[np.uint64(j)]
        if distance < reach:
            place = 0
            while 2 * place + 1 < k:
                child = 2 * place + 1
                child += nearest[child + 1] > nearest[child]
                if nearest[child] <= distance:
                    break
                nearest[place], voters[place], place = nearest[child], voters[child], child
            nearest[place], voters[place] = distance, bits[start + j]
            reach = nearest[0]
    zeros = ones = 0
    for voter in voters:
        zeros += voter == 0
        ones += voter == 1
    return zeros, ones


@kernel
def sliding_votes(
    queries: Doubles, points: Doubles, bits: Bits, ends: Indices, window: int, k: int
) -> Floats:
    """The log ratio of the votes at each query, among the `window` points before its end."""
    llr = np.empty(len(ends), np.float32)
    for i in range(len(ends)):
        zeros, ones = _vote(queries[i], points, bits, max(ends[i] - window, 0), ends[i], k)
        llr[i] = np.log((ones + 0.5) / (zeros + 0.5))
    return llr


@kernel
def tabled_votes(
    queries: Doubles, points: Doubles, bits: Bits, share: float, k: int, radii: Doubles, table: Floats
) -> Floats:
    """Votes from -1 to 1 at (2, m) queries, each taken once for a cell of `table` and kept there.

    `share` of the points are ones. The table covers the whole plane: p / (1 + |p|), in the
    maximum norm and in units of `radii`, maps it into a square and keeps directions.
    """
    llr, half, middle = np.empty(queries.shape[1], np.float32), len(table) / 2, np.empty(2)
    for i in range(len(llr)):
        x, y = queries[0, i] / radii[0], queries[1, i] / radii[1]
        shrink = (half - 0.5) / (1 + max(abs(x), abs(y)))
        if not abs(x * shrink) + abs(y * shrink) < 2 * half:  # so far out that it overflowed
            llr[i] = 0.0
            continue
        column, row = int(half + x * shrink), int(half + y * shrink)
        if np.isnan(table[row, column]):
            x, y = (column + 0.5) / half - 1, (row + 0.5) / half - 1
            grow = 1 / (1 - max(abs(x), abs(y)))
            middle[0], middle[1] = x * grow * radii[0], y * grow * radii[1]
            zeros, ones = _vote(middle, points, bits, 0, len(bits), k)
            weighed_zeros, weighed_ones = zeros * share, ones * (1 - share)
            table[row, column] = (weighed_ones - weighed_zeros) / (weighed_ones + weighed_zeros + 1e-9)
        llr[i] = table[row, column]
    return llr
