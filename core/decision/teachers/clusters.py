"""For samples that come with no labels, at a scale and offset that nobody has told us."""

import math
from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.jit import summing_kernel

PAIRED_ROWS = 8  # beyond these, products would be too many

# Cutting Gaussian noise in two explains 2/pi of its variance, give or take 0.34/sqrt(n).
_NOISE = 2 / math.pi
_TO_GO_ON, _TO_BEGIN = 1.0, 2.0  # over sqrt(n)


def best_split(rows: Doubles, decided: Bits, going_on: bool = False) -> Doubles | None:
    """How far each whitened symbol lies on the side of the ones; None if there are no two clusters."""
    channels, count = rows.shape
    chance = _NOISE + channels / count
    explained, along = two_means(rows, decided, 3)
    if going_on and explained > chance + _TO_GO_ON / math.sqrt(count):
        return along

    axes = rows[:8]
    diagonals = [a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1)]
    splits = [two_means(rows, (direction > 0).view(np.uint8), 5) for direction in (*axes, *diagonals)]
    best = max(splits, key=lambda split: split[0])
    if best[0] > explained + 0.02:  # of equally good splits, keep to the present one
        explained, along = best
    return along if explained > chance + _TO_BEGIN / math.sqrt(count) else None


@summing_kernel
def _dot(a: Doubles, b: Doubles) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing_kernel
def _add(target: Doubles, factor: float, source: Doubles) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@summing_kernel
def whitened(samples: Doubles) -> Doubles:
    """(n, d) samples as (d, n) rows of zero mean and unit covariance, with outliers pulled in.

    Gram-Schmidt, so that two blocks of one stream get the same axes. A row with nothing new in it
    becomes zero. A value that is not finite is taken to repeat the one before it.
    """
    n, d = samples.shape
    rows = np.empty((d, n))
    for r in range(d):
        last = 0.0
        for i in range(n):
            last = samples[i, r] if abs(samples[i, r]) < 1e150 else last
            rows[r, i] = last
    ones, radii = np.ones(n), np.empty(n)
    for rounds_left in range(6, -1, -1):
        for r in range(d):
            row = rows[r]
            _add(row, -_dot(row, ones) / n, ones)
            before = _dot(row, row)
            for earlier in range(r):
                _add(row, -_dot(row, rows[earlier]) / n, rows[earlier])
            after = _dot(row, row)
            gain = np.sqrt(n / after) if after > 1e-12 * before else 0.0
            for i in range(n):
                row[i] = row[i] * gain if gain else 0.0
                radii[i] = row[i] ** 2 + (radii[i] if r else 0.0)
        limit, outliers = 14 + 3 * d, 0
        for i in range(n):
            outliers += radii[i] > limit
        if 2000 * outliers < n or not rounds_left:
            break
        for i in range(n):
            if radii[i] > limit:
                for r in range(d):
                    rows[r, i] /= radii[i]
    return rows


@summing_kernel
def fold(rows: Doubles, period: int) -> tuple[Doubles, Doubles]:
    """Features are the rows, then the products of each pair of the first few.

    Returns their sums over all whole periods, (features, period), and their mean products.
    """
    d, n = rows.shape
    paired = min(d, PAIRED_ROWS)
    count = d + paired * (paired + 1) // 2
    features, sums, moments = np.empty((count, period)), np.zeros((count, period)), np.zeros((count, count))
    for start in range(0, n, period):
        product = d
        for a in range(d):
            first = rows[a, start:]
            for i in range(period):
                features[a, i] = first[i]
            for b in range(a + 1 if a < paired else 0):
                for i in range(period):
                    features[product, i] = features[a, i] * features[b, i]
                product += 1
        for a in range(count):
            _add(sums[a], 1.0, features[a])
            for b in range(a + 1):
                moments[a, b] += _dot(features[a], features[b]) / n
                moments[b, a] = moments[a, b]
    return sums, moments


@summing_kernel
def two_means(rows: Doubles, start: Bits, steps: int) -> tuple[float, Doubles]:
    """Refine a split of whitened rows.

    Returns the share of the variance across it that it explains, and how far each symbol lies on the side
    of the ones.
    """
    d, n = rows.shape
    members, along, explained = np.empty(n), np.empty(n), 0.0
    for i in range(n):
        along[i] = start[i]
    for _ in range(steps):
        ones = 0
        for i in range(n):
            ones += along[i] > 0
            members[i], along[i] = along[i] > 0, 0.0
        if not 0.08 * n < ones < 0.92 * n:
            return 0.0, along
        share, squared_gap = ones / n, 0.0
        for r in range(d):
            gap = _dot(rows[r], members) / (ones * (1 - share))  # the ones' mean less the zeros'
            _add(along, gap, rows[r])
            squared_gap += gap * gap
        for i in range(n):
            along[i] -= squared_gap * (0.5 - share)
        explained = share * (1 - share) * squared_gap
    return explained, along


@summing_kernel
def openness(along: Doubles, length: int) -> Doubles:
    """For each piece of this length, mean(|x|)^2 / mean(x^2): 1 for two sharp levels, 2/pi for noise."""
    pieces = np.empty(len(along) // length)
    for piece in range(len(pieces)):
        total = squares = 0.0
        for value in along[piece * length : (piece + 1) * length]:
            total, squares = total + abs(value), squares + value * value
        pieces[piece] = total * total / (length * squares + 1e-300)
    return pieces
