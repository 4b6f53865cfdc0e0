"""Kernels that keep a sum of Gaussians on a square grid.

A known symbol leaves a 3x3 stamp of charge, and a short separable filter spreads the stamps into
Gaussians. Grids are flat, row after row, inside a guard of REACH empty cells: so the filter runs
as one long loop, with no edges to test for.
"""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Doubles, Floats, Indices
from pfdemod.core.jit import inline_kernel, kernel, summing_kernel

CELLS_PER_WIDTH = 1.25
REACH = 5  # cells, or four widths: the Gaussian is 3e-4 there

# A quadratic B-spline stamp has a variance of 1/4 wherever it falls; the filter supplies the rest.
_VARIANCE = CELLS_PER_WIDTH**2 - 0.25
_GAUSSIAN = np.exp(-(np.arange(REACH + 1) ** 2) / (2 * _VARIANCE))
TAPS = (_GAUSSIAN * CELLS_PER_WIDTH / np.sqrt(_VARIANCE)).astype(np.float32)

ONE = np.uint64(1)  # unsigned indices spare numba its test for negative ones, which stops vectorising


@inline_kernel
def _affine(samples: Doubles, channels: int, chart: Doubles, u: Floats, v: Floats) -> None:
    flat = samples.reshape(-1)
    for i in range(len(u)):
        column, row = chart[1, channels], chart[2, channels]
        for c in range(channels):
            offset = flat[np.uint64(i * channels + c)] - chart[0, c]
            column += chart[1, c] * offset
            row += chart[2, c] * offset
        u[i], v[i] = column, row


@kernel
def locate(samples: Doubles, chart: Doubles) -> tuple[Floats, Floats]:
    """Column and row of each sample.

    `chart` is (3, channels + 1): an origin, then two axes, each followed by the origin's place along it.
    """
    n, channels = samples.shape
    u, v = np.empty(n, np.float32), np.empty(n, np.float32)
    # With a constant count of channels, the compiler unrolls and vectorises.
    if channels == 2:
        _affine(samples, 2, chart, u, v)
    elif channels == 4:
        _affine(samples, 4, chart, u, v)
    else:
        _affine(samples, channels, chart, u, v)
    return u, v


@inline_kernel
def _inside(u: float, v: float, columns: int, rows: int) -> bool:
    """False for NaN too."""
    low = np.float32(REACH + 1)
    right, top = np.float32(columns - REACH - 2), np.float32(rows - REACH - 2)
    return bool((u >= low) & (u < right) & (v >= low) & (v < top))


@inline_kernel
def _spline(t: float) -> tuple[float, float, float]:
    """The shares of the three cells that a stamp covers, if it falls `t` from the middle one."""
    return 0.5 * (0.5 - t) * (0.5 - t), 0.75 - t * t, 0.5 * (0.5 + t) * (0.5 + t)


@kernel
def stamp(charges: Doubles, columns: int, chart: Doubles, samples: Doubles, bits: Bits, sign: float) -> None:
    """Add (sign 1) or take back (sign -1) each symbol's stamp on its class's grid in (2, cells).

    In double precision, what rounding leaves behind stays negligible for years at full rate.
    """
    u, v = locate(samples, chart)
    rows = charges.shape[1] // columns
    flat, cells = charges.reshape(-1), charges.shape[1]
    corners, shares = np.empty(len(bits), np.uint32), np.empty((6, len(bits)))
    # The first loop vectorises. What is outside leaves a stamp of nothing in the first corner.
    for i in range(len(bits)):
        inside = _inside(u[i], v[i], columns, rows)
        x, y = (u[i], v[i]) if inside else (np.float32(1), np.float32(1))
        column, row, charge = np.rint(x), np.rint(y), sign if inside else 0.0
        corners[i] = np.int32((row - np.float32(1)) * np.float32(columns) + column) - 1 + bits[i] * cells
        shares[0, i], shares[1, i], shares[2, i] = _spline(np.float64(x - column))
        low, middle, high = _spline(np.float64(y - row))
        shares[3, i], shares[4, i], shares[5, i] = charge * low, charge * middle, charge * high
    for i in range(len(bits)):
        cell, left, middle, right = np.uint64(corners[i]), shares[0, i], shares[1, i], shares[2, i]
        for share in shares[3, i], shares[4, i], shares[5, i]:
            flat[cell] += share * left
            flat[cell + ONE] += share * middle
            flat[cell + ONE + ONE] += share * right
            cell += np.uint64(columns)


@summing_kernel
def _filter(source: Floats, step: int, target: Floats) -> None:
    for i in range(len(source) - 2 * REACH * step):
        middle = i + REACH * step
        total = TAPS[0] * source[np.uint64(middle)]
        for t in range(1, REACH + 1):
            total += TAPS[t] * (source[np.uint64(middle - t * step)] + source[np.uint64(middle + t * step)])
        target[np.uint64(middle)] = total


@kernel
def spread(charges: Doubles, columns: int, potentials: Floats) -> None:
    """Each class's sum of Gaussians with a peak of 1, at every cell."""
    cells = charges.shape[1]
    single, across = np.empty(cells, np.float32), np.zeros(cells, np.float32)
    for bit in range(2):
        for i in range(cells):
            single[i] = charges[bit, i]
        _filter(single, 1, across)
        _filter(across, columns, potentials[bit])


@kernel
def odds(potentials: Floats, zero: float, one: float, floor: float, least: float, table: Floats) -> None:
    """(g_1 + floor) / (g_0 + floor), where `zero` and `one` weigh the sums; NaN where g_0 + g_1 < least."""
    for i in range(len(table)):
        g0, g1 = np.float32(zero) * potentials[0, i], np.float32(one) * potentials[1, i]
        ratio = (abs(g1) + np.float32(floor)) / (abs(g0) + np.float32(floor))
        table[i] = ratio if g0 + g1 >= np.float32(least) else np.float32(np.nan)


@inline_kernel
def _cells(u: Floats, v: Floats, columns: int, rows: int) -> NDArray[np.uint32]:
    """The cell of each place, which becomes its place within that cell. Outside the grid, u becomes NaN."""
    cells = np.empty(len(u), np.uint32)
    for i in range(len(u)):
        inside = _inside(u[i], v[i], columns, rows)
        column = np.floor(u[i]) if inside else np.float32(0)
        row = np.floor(v[i]) if inside else np.float32(0)
        cells[i] = np.int32(row * np.float32(columns) + column)
        u[i] = u[i] - column if inside else np.float32(np.nan)
        v[i] -= row
    return cells


@inline_kernel
def _bilinear(table: Floats, columns: int, cell: np.uint64, s: float, t: float) -> float:
    above = cell + np.uint64(columns)
    low: float = table[cell] + s * (table[cell + ONE] - table[cell])
    high: float = table[above] + s * (table[above + ONE] - table[above])
    return low + t * (high - low)


@kernel
def look_up(
    table: Floats, columns: int, chart: Doubles, scale: float, ceiling: float, samples: Doubles, llr: Floats
) -> int:
    """Interpolate the table of log odds at each sample. Returns how many got NaN: no answer."""
    u, v = locate(samples, chart)
    cells, gain, top = _cells(u, v, columns, len(table) // columns), np.float32(scale), np.float32(ceiling)
    # The scattered reads have a loop to themselves, so that the others vectorise on any processor.
    for i in range(len(u)):
        llr[i] = _bilinear(table, columns, np.uint64(cells[i]), u[i], v[i])
    unanswered = 0
    for i in range(len(u)):
        value = gain * llr[i]
        value = top if value > top else value
        llr[i] = -top if value < -top else value
        unanswered += value != value
    return unanswered


@kernel
def unanswered_rows(llr: Floats, count: int) -> Indices:
    """Where the `count` NaNs are. It has no branch to mispredict, so it is far quicker than numpy's."""
    rows, found = np.empty(count + 1, np.int64), 0
    for i in range(len(llr)):
        rows[np.uint64(found)] = i
        found += llr[i] != llr[i]
    return rows[:count]


@inline_kernel
def _own_share(position: float) -> float:
    """What interpolation reads, along one axis, of the Gaussian that a symbol there left itself."""
    half = np.float32(0.5)
    t = abs(position - np.floor(position + half))
    a, b, c = half * (half - t) * (half - t), np.float32(0.75) - t * t, half * (half + t) * (half + t)
    at_nearest: float = b * TAPS[0] + (a + c) * TAPS[1]
    at_next: float = c * TAPS[0] + b * TAPS[1] + a * TAPS[2]
    return at_nearest + t * (at_next - at_nearest)  # type: ignore[no-any-return]


@kernel
def leave_one_out(
    table: Floats,
    sums: Floats,
    columns: int,
    chart: Doubles,
    samples: Doubles,
    bits: Bits,
    floor: float,
    least: float,
) -> tuple[Floats, Floats, Floats]:
    """At each stamped symbol, the table's ln(g_own / g_other), or NaN; the factor by which those
    odds fall without the symbol; and g_0 + g_1 without it.

    That sum is the least of the four around the symbol, since `look_up` answers only where all four do.
    """
    u, v = locate(samples, chart)
    count, ones, cells = len(bits), 0, _cells(u, v, columns, len(table) // columns)
    for i in range(count):
        ones += bits[i]
    per_zero, per_one = np.float32(1 / (count - ones)), np.float32(1 / ones)
    of_zeros, of_ones = sums[0], sums[1]
    margins, factors, potentials = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    at_zeros, at_ones = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        cell, s, t = np.uint64(cells[i]), u[i], v[i]
        above = cell + np.uint64(columns)
        margins[i] = _bilinear(table, columns, cell, s, t)
        at_zeros[i], at_ones[i] = (
            _bilinear(of_zeros, columns, cell, s, t),
            _bilinear(of_ones, columns, cell, s, t),
        )
        lowest = np.float32(np.inf)
        for corner in (cell, cell + ONE, above, above + ONE):
            both = per_zero * of_zeros[corner] + per_one * of_ones[corner]
            lowest = both if both < lowest else lowest
        potentials[i] = lowest
    nothing, single = np.float32(0), np.float32(1)
    for i in range(count):
        share = _own_share(u[i]) * _own_share(v[i])
        inside = at_zeros[i] + at_ones[i] > nothing
        u[i], potentials[i] = (share, potentials[i]) if inside else (nothing, nothing)
    for i in range(count):
        is_one, zero, one, margin = bits[i] > 0, at_zeros[i], at_ones[i], margins[i]
        whole, other = (one, per_zero * zero) if is_one else (zero, per_one * one)
        own = np.float32(ones if is_one else count - ones)
        rest = max(whole - u[i], nothing) / max(own - single, single)
        margin = margin if is_one else -margin
        margins[i] = margin if rest + other >= np.float32(least) else np.float32(np.nan)
        factors[i] = (rest + np.float32(floor)) / (whole / own + np.float32(floor))
        potentials[i] -= u[i] / own
    return margins, factors, potentials
