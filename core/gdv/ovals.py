"""Circles and ellipses through points, of which some belong to something else."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.errors import DataError
from pfdemod.core.jit import kernel, summing_kernel

MAX_ELONGATION = 3.0
CIRCLE_ROUNDS, MAX_OVAL_ROUNDS = 3, 6  # of fitting, and dropping the points that lie far from the fit
PULL_TO_CIRCLE = 1e-5  # settles the shape of a short arc; any stronger, and it would round half an oval


@dataclass(frozen=True)
class Oval:
    """An ellipse, in pixels. `tilt` is the angle in radians from the x axis to the long axis."""

    x: float
    y: float
    long: float
    short: float
    tilt: float

    @property
    def mean_radius(self) -> float:
        return (self.long + self.short) / 2

    def radii(self, rays: Doubles) -> Doubles:
        """The distance from the centre to the oval along each unit vector of `rays`, (2, R)."""
        return _radii(rays, self.long, self.short, self.tilt)


@cache
def directions(count: int) -> Doubles:
    """Unit vectors at `count` even angles, (2, count), from the x axis toward the y axis."""
    angles = np.arange(count) * (2 * np.pi / count)
    return np.array([np.cos(angles), np.sin(angles)])


def quantile(values: Doubles | Floats, share: float) -> float:
    """The value with `share` of the others under it. On short arrays `np.quantile` takes 20 times as long."""
    ordered = values.flatten()
    ordered.sort()
    return ordered.item(int(share * values.size))


def fit_circle(x: Doubles, y: Doubles) -> Oval:
    """The circle through the bulk of the points, by Kåsa's linear fit of x² + y² = ax + by + c."""
    middle_x, middle_y = quantile(x, 0.5), quantile(y, 0.5)
    x, y = x - middle_x, y - middle_y
    squares = x * x + y * y
    centre_x, centre_y, radius = _circle_through(x, y, squares, 4 * quantile(squares, 0.5))
    if not 0 < radius < math.inf:
        raise DataError("no corona: the light lies on a line")
    return Oval(middle_x + centre_x, middle_y + centre_y, radius, radius, 0.0)


def fit_oval(x: float, y: float, radii: Doubles) -> tuple[Oval, NDArray[np.bool_], float]:
    """The ellipse through an edge seen from (x, y), by a linear fit of au² + buv + cv² + du + ev = 1.

    radii:   the edge's distance at even angles; NaN where there is none
    returns: the oval, which rays meet it, and their scatter about it as a share of its radius
    """
    unit = quantile(radii[radii > 0], 0.5)
    conic, on_edge, scatter = _conic_through(directions(radii.size), radii / unit)
    return _oval_of(conic, x, y, unit), on_edge, scatter


def _oval_of(conic: Doubles, x: float, y: float, unit: float) -> Oval:
    a, b, c, d, e = conic.tolist()
    mean, half_difference = (a + c) / 2, math.hypot(a - c, b) / 2
    least, most = mean - half_difference, mean + half_difference  # eigenvalues of the quadratic part
    if not 0 < most < least * MAX_ELONGATION**2:
        raise DataError("no corona: the light's inner edge is not an oval")
    u, v = (b * e - 2 * c * d) / (4 * least * most), (b * d - 2 * a * e) / (4 * least * most)
    size = 1 - (d * u + e * v) / 2
    long, short = unit * math.sqrt(size / least), unit * math.sqrt(size / most)
    return Oval(x + unit * u, y + unit * v, long, short, math.atan2(-b, c - a) / 2)


@kernel
def _radii(rays: Doubles, long: float, short: float, tilt: float) -> Doubles:
    radii, cos, sin = np.empty(rays.shape[1]), math.cos(tilt), math.sin(tilt)
    for i in range(radii.size):
        along, across = cos * rays[0, i] + sin * rays[1, i], cos * rays[1, i] - sin * rays[0, i]
        radii[i] = long * short / math.sqrt((short * along) ** 2 + (long * across) ** 2)
    return radii


@kernel
def _circle_through(x: Doubles, y: Doubles, squares: Doubles, limit: float) -> tuple[float, float, float]:
    """Starts from the points whose x² + y² is within `limit`; then keeps those within 1.6 radii."""
    terms, kept = np.empty((3, x.size)), np.empty(x.size, np.bool_)
    for i in range(x.size):
        terms[0, i], terms[1, i], terms[2, i], kept[i] = x[i], y[i], 1.0, squares[i] <= limit
    for _ in range(CIRCLE_ROUNDS):
        a, b, c = _least_squares(terms, squares, kept)
        radius_squared = c + (a * a + b * b) / 4
        for i in range(x.size):
            kept[i] = squares[i] - (a * x[i] + b * y[i] + c) < 1.5 * radius_squared
    return a / 2, b / 2, np.sqrt(radius_squared)


@kernel
def _conic_through(rays: Doubles, radii: Doubles) -> tuple[Doubles, NDArray[np.bool_], float]:
    """Starts from the radii under 2; then keeps those within 2.5 deviations of the fit, or 2%."""
    count, seen = radii.size, 0
    terms, targets, kept = np.zeros((5, count + 2)), np.zeros(count + 2), np.ones(count + 2, np.bool_)
    for i in range(count):
        u, v = rays[0, i] * radii[i], rays[1, i] * radii[i]
        terms[0, i], terms[1, i], terms[2, i], terms[3, i], terms[4, i] = u * u, u * v, v * v, u, v
        targets[i], kept[i] = 1.0, radii[i] < 2
        seen += radii[i] > 0
    # Two further, weak equations, which hold for a circle: a - c = 0 and b = 0.
    pull = np.sqrt(PULL_TO_CIRCLE * count)
    terms[0, count], terms[2, count], terms[1, count + 1] = pull, -pull, pull

    misses = np.empty(count)
    for _ in range(MAX_OVAL_ROUNDS):
        a, b, c, d, e = conic = _least_squares(terms, targets, kept)
        for i in range(count):
            value = a * terms[0, i] + b * terms[1, i] + c * terms[2, i] + d * terms[3, i] + e * terms[4, i]
            misses[i] = abs(value - 1) / 2
        scatter, changes = 1.48 * _ranked(misses, seen // 2), 0
        for i in range(count):
            near = misses[i] < max(2.5 * scatter, 0.02)
            kept[i], changes = near, changes + (near != kept[i])
        if not changes:
            break
    return conic, kept[:count], scatter


# numba has `np.sort` and `np.linalg.solve`, but they take longer to compile than all the rest together.


@kernel
def _ranked(values: Doubles, rank: int) -> float:
    """The value that sorting would put at `rank`, with NaN last."""
    found = np.inf
    for value in values:
        up_to = 0
        for i in range(values.size):
            up_to += values[i] <= value
        if up_to > rank:
            found = min(found, value)
    return found


@summing_kernel
def _least_squares(terms: Doubles, targets: Doubles, kept: NDArray[np.bool_]) -> Doubles:
    """The w for which w @ terms is nearest to `targets` where `kept`; not finite if there is none.

    The normal equations are positive definite, so Gauss-Jordan elimination needs no pivoting.
    """
    size = terms.shape[0]
    system = np.empty((size, size + 1))
    for row in range(size):
        for column in range(size + 1):
            left, right, total = terms[row], terms[column] if column < size else targets, 0.0
            for i in range(kept.size):
                product = left[i] * right[i]
                total += product if kept[i] else 0.0
            system[row, column] = total
    for pivot in range(size):
        for row in range(size):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(size + 1):
                system[row, column] -= factor * system[pivot, column]
    solution = np.empty(size)
    for row in range(size):
        solution[row] = system[row, size] / system[row, row]
    return solution
