"""Circles and ellipses through points, of which some belong to something else."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.errors import DataError

MAX_ELONGATION = 3.0
ROUNDS = 3  # of fitting, and dropping the points that lie far from the fit
PULL_TO_CIRCLE = 1e-3  # settles the shape when only a short arc is seen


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
        along = np.array([math.cos(self.tilt), math.sin(self.tilt)]) @ rays
        radii: Doubles = (self.short**-2 + (self.long**-2 - self.short**-2) * along**2) ** -0.5
        return radii


@cache
def directions(count: int) -> Doubles:
    """Unit vectors at `count` even angles, (2, count), from the x axis toward the y axis."""
    angles = np.arange(count) * (2 * np.pi / count)
    return np.array([np.cos(angles), np.sin(angles)])


def quantile(values: Doubles | Floats, share: float) -> float:
    """The value with `share` of the others under it. On short arrays `np.quantile` takes 20 times as long."""
    return float(np.sort(values, axis=None)[int(share * values.size)])


def fit_circle(x: Doubles, y: Doubles) -> Oval:
    """The circle through the bulk of the points, by Kåsa's linear fit of x² + y² = ax + by + c."""
    middle_x, middle_y = quantile(x, 0.5), quantile(y, 0.5)
    x, y = x - middle_x, y - middle_y
    terms, squares = np.array([x, y, np.ones_like(x)]), x * x + y * y
    kept = squares <= 4 * quantile(squares, 0.5)
    for _ in range(ROUNDS):
        fit = _solve(terms * kept @ terms.T, terms @ (squares * kept))
        a, b, c = fit.tolist()
        radius_squared = c + (a * a + b * b) / 4
        kept = squares - fit @ terms < 1.5 * radius_squared  # within 1.6 radii of the centre
    radius = math.sqrt(max(radius_squared, 0))
    return Oval(middle_x + a / 2, middle_y + b / 2, radius, radius, 0.0)


def fit_oval(x: float, y: float, radii: Doubles) -> tuple[Oval, NDArray[np.bool_], float]:
    """The ellipse through an edge seen from (x, y), by a linear fit of au² + buv + cv² + du + ev = 1.

    radii:   the edge's distance at even angles; NaN where there is none
    returns: the oval, which rays meet it, and their scatter about it as a share of its radius
    """
    seen = radii > 0
    unit = quantile(radii[seen], 0.5)
    radii = np.where(seen, radii / unit, 0)
    u, v = directions(radii.size) * radii
    terms = np.array([u * u, u * v, v * v, u, v])
    kept = seen & (radii < 2)
    for _ in range(ROUNDS):
        kept_terms = terms * kept
        conic = _solve(kept_terms @ terms.T + _ROUNDNESS * radii.size, kept_terms.sum(axis=1))
        misses = np.abs(conic @ terms - 1) / 2
        scatter = 1.48 * quantile(misses[seen], 0.5)
        kept = seen & (misses < max(2.5 * scatter, 0.02))
    return _oval_of(conic, x, y, unit), kept, scatter


# The normal equations' share of the penalty (a - c)² + b², which is zero for a circle.
_ROUNDNESS = PULL_TO_CIRCLE * (np.outer([1, 0, -1, 0, 0], [1, 0, -1, 0, 0]) + np.diag([0, 1, 0, 0, 0]))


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


def _solve(matrix: Doubles, target: Doubles) -> Doubles:
    try:
        return np.asarray(np.linalg.solve(matrix, target), np.float64)
    except np.linalg.LinAlgError:
        raise DataError("no corona: the light lies on a line") from None
