"""The GDV features in plain numpy and scipy, for frames whose corona is easy to find.

It shares no code with the product. The tests compare the two, and the benchmark times them.
"""

import numpy as np
from scipy import ndimage, signal


def features(pixels):
    """The 12 features, and the centre."""
    image = pixels / np.iinfo(pixels.dtype).max
    centre, radius, dark = rough_circle(image)
    for rays in 64, 128:
        centre, form, width, background, ring, threshold = survey(image, centre, 2.4 * radius, rays, dark)

    unit = unit_vectors(1024)
    inner = np.einsum("ia,ij,ja->a", unit, form, unit) ** -0.5
    depths = np.linspace(-width / 7, width, 81)
    samples = sample(image, centre, unit, inner + depths[:, None], background)
    f1 = samples[10::10]
    f2 = np.cumsum(lit_share_of_steps(samples - threshold), axis=0)[9::10] * width / 70
    f2 /= np.mean(np.linalg.eigvalsh(form) ** -0.5)

    beta_a, k_a = power_laws(f1, floor=1e-3 * (ring - background))
    beta_b, k_b = power_laws(f2, floor=1e-3)
    return np.concatenate(
        [summary(beta_a, 0.05), summary(k_a, 0), summary(beta_b, 0.05), summary(k_b, 0)]
    ), centre


def power_laws(profiles, floor):
    _, density = signal.periodogram(profiles.reshape(64, 128))
    power = density[:, 1:64] / 2 + floor**2
    slope, intercept = np.polyfit(np.log(np.arange(1, 64)), np.log(power).T, 1)
    return -slope.reshape(8, 8), np.exp(intercept).reshape(8, 8)


def summary(matrix, least_mean):
    columns = matrix.mean(axis=0)
    return columns.mean(), columns.std() / max(abs(columns.mean()), least_mean), np.linalg.norm(matrix, 2)


def lit_share_of_steps(excess):
    low, high = np.minimum(excess[:-1], excess[1:]), np.maximum(excess[:-1], excess[1:])
    return np.clip(high / (high - low + 1e-30), 0, 1)


def rough_circle(image):
    side = max(image.shape) // 80
    rows, columns = np.array(image.shape) // side
    cells = image[: rows * side, : columns * side].reshape(rows, side, columns, side).mean(axis=(1, 3))
    dark = quantile(cells, 0.3)
    lit = cells > dark + max(11.93 * quantile(abs(np.diff(cells[::4])), 0.3), (cells.max() - dark) / 128)
    lit &= ndimage.convolve(lit.astype(int), np.ones((3, 3), int)) >= 4
    points = (np.argwhere(lit[1:-1, 1:-1])[:, ::-1] + 1.5) * side - 0.5

    distances = np.linalg.norm(points - [quantile(points[:, 0], 0.5), quantile(points[:, 1], 0.5)], axis=1)
    near = points[distances <= 2 * quantile(distances, 0.5)]
    for _ in range(3):
        *centre, c = np.linalg.lstsq(np.c_[2 * near, np.ones(len(near))], np.sum(near**2, axis=1))[0]
        radius = np.sqrt(c + np.dot(centre, centre))
        near = points[np.linalg.norm(points - centre, axis=1) < 2.5**0.5 * radius]
    return np.array(centre), radius, dark


def survey(image, centre, reach, rays, dark):
    unit, step = unit_vectors(rays), reach / 256
    samples = sample(image, centre, unit, step * np.arange(256)[:, None], dark)
    low, middle, high = quantile(samples[8:20:2], [0.16, 0.5, 0.84])
    noise, background = (high - low) / 2, max(middle, dark)
    peak = quantile(np.minimum(samples[:-4], samples[4:]).max(axis=0), 0.7)
    some = samples.ravel()[::3]
    ring = quantile(some[some > background + max(2.5 * noise, (peak - background) / 50)], 0.7)
    threshold = background + max(0.3 * (ring - background), 2.5 * noise)

    enters, leaves = step * first_runs(samples - threshold, 5, 8)
    seen = np.isfinite(enters)
    offset, form, on_edge = ellipse(unit[:, seen] * enters[seen], rays)
    width = quantile((leaves - enters)[seen][on_edge], 0.95)
    return centre + offset, form, width, background, ring, threshold


def first_runs(excess, shortest, longest_gap):
    """Where each column first rises above zero for long enough, and where it then falls below for long."""
    steps, rays = np.arange(len(excess))[:, None], np.arange(excess.shape[1])
    lit = np.pad(excess > 0, [(0, max(shortest, longest_gap + 1) + 1), (0, 0)])
    starts = np.all([lit[k : k + len(excess)] for k in range(shortest)], axis=0)
    goes_on = np.any([lit[k : k + len(excess)] for k in range(1, longest_gap + 2)], axis=0)
    first = starts.argmax(axis=0)
    last = (~goes_on & (steps >= first)).argmax(axis=0)
    excess = np.pad(excess, [(0, 1), (0, 0)], constant_values=-np.inf)
    with np.errstate(all="ignore"):
        enters = first - excess[first, rays] / (excess[first, rays] - excess[first - 1, rays])
        leaves = last + excess[last, rays] / (excess[last, rays] - excess[last + 1, rays])
    return np.where(first > 0, [enters, leaves], np.nan)


def ellipse(points, rays):
    """Its centre, the matrix Q of (p - centre)ᵀQ(p - centre) = 1, and the points that lie on it."""
    scale = quantile(np.hypot(*points), 0.5)
    u, v = points / scale
    terms, kept = np.c_[u * u, u * v, v * v, u, v], np.hypot(u, v) < 2
    roundness = np.sqrt(1e-5 * rays) * np.array([[1, 0, -1, 0, 0], [0, 1, 0, 0, 0]])
    for _ in range(6):
        conic = np.linalg.lstsq(np.r_[terms[kept], roundness], np.r_[np.ones(kept.sum()), 0, 0])[0]
        misses = abs(terms @ conic - 1) / 2
        before, kept = kept, misses < max(2.5 * 1.48 * quantile(misses, 0.5), 0.02)
        if np.array_equal(kept, before):
            break
    a, b, c, d, e = conic
    form = np.array([[a, b / 2], [b / 2, c]])
    centre = np.linalg.solve(-2 * form, [d, e])
    return centre * scale, form / (1 + centre @ form @ centre) / scale**2, kept


def sample(image, centre, unit, radii, outside):
    x, y = centre[0] + radii * unit[0], centre[1] + radii * unit[1]
    return ndimage.map_coordinates(image, [y, x], order=1, cval=outside)


def unit_vectors(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.array([np.cos(angles), np.sin(angles)])


def quantile(values, share):
    return np.sort(values, axis=None)[(np.array(share) * values.size).astype(int)]
