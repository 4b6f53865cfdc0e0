"""Kernels for samples that come with no labels, at a scale and offset that nobody has told us."""

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.jit import summing_kernel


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
def whiten(rows: Doubles) -> None:
    """Give (d, n) rows zero mean and unit covariance, in place, after pulling outliers in.

    Gram-Schmidt, so that two blocks of one stream get the same axes. A row with nothing new in it
    becomes zero.
    """
    d, n = rows.shape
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
            return
        for i in range(n):
            if radii[i] > limit:
                for r in range(d):
                    rows[r, i] /= radii[i]


@summing_kernel
def two_means(rows: Doubles, bits: Bits, steps: int) -> float:
    """Refine a split of whitened rows in place. Returns the share of variance that it explains."""
    d, n = rows.shape
    members, along, explained = np.empty(n), np.empty(n), 0.0
    for step in range(steps + 1):
        ones = 0
        for i in range(n):
            members[i], along[i] = bits[i], 0.0
            ones += bits[i]
        if not 0.08 * n < ones < 0.92 * n:
            return 0.0
        share, squared_gap = ones / n, 0.0
        for r in range(d):
            gap = _dot(rows[r], members) / (ones * (1 - share))  # the ones' mean less the zeros'
            _add(along, gap, rows[r])
            squared_gap += gap * gap
        explained = share * (1 - share) * squared_gap
        if step < steps:
            for i in range(n):
                bits[i] = along[i] > squared_gap * (0.5 - share)
    return explained
