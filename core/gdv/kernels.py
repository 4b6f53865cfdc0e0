"""The loops that touch pixels. Brightness is in the frame's own units here, and x runs along a row."""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.gdv.frames import Pixels
from pfdemod.core.jit import kernel, summing_kernel


@kernel
def cell_means(pixels: Pixels, side: int) -> Floats:
    """The mean of each whole `side` × `side` cell."""
    rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
    means = np.empty((rows, columns), np.float32)
    sums = np.empty(columns * side, np.uint32)
    sums_by_cell = sums.reshape(columns, side)
    for row in range(rows):
        sums[:] = 0
        for y in range(row * side, (row + 1) * side):
            line = pixels[y]
            for x in range(sums.size):
                sums[x] += line[x]
        for column in range(columns):
            total = 0
            for x in range(side):
                total += sums_by_cell[column, x]
            means[row, column] = total / side**2
    return means


@kernel
def clustered_cells(lit: NDArray[np.bool_]) -> tuple[Doubles, Doubles]:
    """Columns and rows of the lit cells that have three lit neighbours. A speck lights only one or two."""
    columns, rows, count = np.empty(lit.size), np.empty(lit.size), 0
    for row in range(1, lit.shape[0] - 1):
        for column in range(1, lit.shape[1] - 1):
            if lit[row, column]:
                around = 0
                for y in range(row - 1, row + 2):
                    around += lit[y, column - 1] + lit[y, column] + lit[y, column + 1]
                columns[count], rows[count] = column, row
                count += around >= 4
    return columns[:count], rows[:count]


@summing_kernel
def sample_rays(
    pixels: Pixels,
    x0: float,
    y0: float,
    units: Doubles,
    radii: Doubles,
    stride: float,
    steps: int,
    outside: float,
) -> Floats:
    """Brightness along rays from (x0, y0), every `stride` pixels, by bilinear interpolation.

    units:   (2, R), each ray's direction
    radii:   (R,), where its first sample lies
    returns: (steps, R); `outside` where a sample falls beyond the frame
    """
    height, width = pixels.shape
    flat, rays = pixels.reshape(-1), radii.size
    starts, strides = np.empty((2, rays), np.float32), np.empty((2, rays), np.float32)
    for ray in range(rays):
        starts[0, ray], starts[1, ray] = x0 + radii[ray] * units[0, ray], y0 + radii[ray] * units[1, ray]
        strides[0, ray], strides[1, ray] = stride * units[0, ray], stride * units[1, ray]
    last_x, last_y, zero = np.float32(width - 1), np.float32(height - 1), np.float32(0)
    samples = np.empty((steps, rays), np.float32)
    corner = np.empty(rays, np.uint32)
    right, down = np.empty(rays, np.float32), np.empty(rays, np.float32)
    near, one = np.empty(4 * rays, pixels.dtype), np.uint64(1)
    # Three loops, because the first and the last vectorise only with the loads kept apart. A sample's four
    # pixels lie side by side in `near`, so that they take two loads and one store.
    for step in range(steps):
        for ray in range(rays):
            x = starts[0, ray] + np.float32(step) * strides[0, ray]
            y = starts[1, ray] + np.float32(step) * strides[1, ray]
            inside = (x >= zero) & (x < last_x) & (y >= zero) & (y < last_y)
            left, top = np.floor(x), np.floor(y)
            corner[ray] = np.int32(top) * np.int32(width) + np.int32(left) if inside else 0
            right[ray], down[ray] = (x - left if inside else np.float32(-1)), y - top
        for ray in range(rays):
            upper = np.uint64(corner[ray])
            lower = upper + np.uint64(width)
            square = flat[upper], flat[upper + one], flat[lower], flat[lower + one]
            near[4 * ray], near[4 * ray + 1], near[4 * ray + 2], near[4 * ray + 3] = square
        for ray in range(rays):
            a, b = np.float32(near[4 * ray]), np.float32(near[4 * ray + 1])
            c, d = np.float32(near[4 * ray + 2]), np.float32(near[4 * ray + 3])
            above, below = a + right[ray] * (b - a), c + right[ray] * (d - c)
            value = above + down[ray] * (below - above)
            samples[step, ray] = value if right[ray] >= zero else np.float32(outside)
    return samples


@kernel
def sustained_peaks(samples: Floats, lag: int) -> Floats:
    """Each ray's highest level that is reached again `lag` steps on, which a speck is too short to do."""
    peaks = np.zeros(samples.shape[1], np.float32)
    for step in range(samples.shape[0] - lag):
        here, there = samples[step], samples[step + lag]
        for ray in range(peaks.size):
            peaks[ray] = max(peaks[ray], min(here[ray], there[ray]))
    return peaks


@kernel
def some_over(samples: Floats, level: float, every: int) -> Floats:
    """Of every so many samples, those over `level`."""
    some = samples.reshape(-1)[::every]
    over, count = np.empty(some.size, np.float32), 0
    for value in some:
        over[count] = value
        count += value > level
    return over[:count]


@kernel
def first_runs(samples: Floats, threshold: float, shortest: int, longest_gap: int) -> Doubles:
    """Where each ray enters the light and where it leaves it, in fractional steps.

    A run starts with `shortest` lit samples in a row, and ends before more than `longest_gap` dark ones.
    samples: (steps, R)
    returns: (2, R); NaN for a ray without a run, or one that starts in the light
    """
    steps, rays = samples.shape
    runs = np.full((2, rays), np.nan)
    for ray in range(rays):
        line = samples[:, ray]
        last, lit = -1, 0
        while last + 1 < steps and lit < shortest:
            last += 1
            lit = lit + 1 if line[last] > threshold else 0
        first = last - shortest + 1
        if lit < shortest or first == 0:
            continue
        step = last + 1
        while step < steps and step - last <= longest_gap + 1:
            if line[step] > threshold:
                last = step
            step += 1
        runs[0, ray] = first - (line[first] - threshold) / (line[first] - line[first - 1])
        runs[1, ray] = last
        if last + 1 < steps:
            runs[1, ray] += (line[last] - threshold) / (line[last] - line[last + 1])
    return runs


@summing_kernel
def ray_profiles(samples: Floats, threshold: float, every: int, per_level: float, per_step: float) -> Floats:
    """At each `every`-th sample of each ray: the brightness, and how much of the ray so far is lit.

    Between two samples the brightness is a straight line, so a step can be partly lit.
    samples: (B * every + 1, R)
    returns: (2, B, R): levels times `per_level`, and steps times `per_step`
    """
    rays, level = samples.shape[1], np.float32(threshold)
    profiles = np.empty((2, samples.shape[0] // every, rays), np.float32)
    total = np.zeros(rays, np.float32)
    for band in range(profiles.shape[1]):
        for step in range(band * every, (band + 1) * every):
            for ray in range(rays):
                here, there = samples[step, ray] - level, samples[step + 1, ray] - level
                over = max(here, np.float32(0)) + max(there, np.float32(0))
                total[ray] += over / (abs(here) + abs(there) + np.float32(1e-20))
        for ray in range(rays):
            profiles[0, band, ray] = per_level * samples[(band + 1) * every, ray]
            profiles[1, band, ray] = per_step * total[ray]
    return profiles
