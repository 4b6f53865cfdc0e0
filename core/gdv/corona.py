"""Finds the corona: a ring of light around a dark oval.

A thumbnail shows roughly where the ring is. Rays from there then give its levels and both of its edges.
Every level is a quantile, never the frame's peak, so sparks, specks and captions do not move it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import Pixels, full_scale
from pfdemod.core.gdv.kernels import (
    cell_means,
    clustered_cells,
    first_runs,
    sample_rays,
    some_over,
    sustained_peaks,
)
from pfdemod.core.gdv.ovals import Oval, directions, fit_circle, fit_oval, quantile

THUMBNAIL_CELLS = 80  # along the longer side
DARK_SHARE = 0.3  # under the dark share of a tight crop, over the black bars of a letterboxed video
MIN_CELLS = 8
CELL_MARGIN = 11.93  # times the cells' noise; not round, or cells would tie with it and rounding would decide

ROUGH_RAYS, FINE_RAYS, SURVEY_STEPS = 64, 128, 256
SURVEY_REACH = 2.4  # in radii of the circle along the middle of the ring
HOLE = slice(8, 20, 2)  # steps that lie in the dark middle
MAX_SURVEYS, SETTLED = 4, 0.05  # a centre has settled once it moves by less than this, in radii
SHORTEST_RUN, LONGEST_GAP = 5, 8  # in steps

LIT_SHARE = 0.3  # the threshold lies this far from the background to the ring
MIN_CONTRAST, MIN_THRESHOLD = 5.0, 2.5  # in deviations of the noise
MIN_COVERAGE = 0.3  # of the way round
MAX_SCATTER = 0.12  # of the inner edge about its oval, in radii
MIN_RADIUS = 6.0  # pixels


@dataclass(frozen=True)
class Corona:
    """Lengths are in pixels, and levels in the frame's own units."""

    inner: Oval
    width: float  # from the inner oval to the outer edge
    background: float
    ring: float
    threshold: float


def find_corona(pixels: Pixels) -> Corona:
    """The frame's corona, or a `DataError` that says why there is none."""
    side = max(1, min(max(pixels.shape) // THUMBNAIL_CELLS, min(pixels.shape) // 8))
    cells = cell_means(pixels, side)
    dark = quantile(cells, DARK_SHARE)
    failure = None
    for x, y in _lit_cells(cells, dark):
        try:
            return _refine(pixels, fit_circle((x + 0.5) * side - 0.5, (y + 0.5) * side - 0.5), dark)
        except DataError as error:
            failure = failure or error
    if dark > full_scale(pixels) / 2:
        raise DataError("no corona: the background is bright. If the image is a negative, invert it.")
    raise failure or DataError("no corona: nothing but specks is brighter than the background")


def _lit_cells(cells: Floats, dark: float) -> Iterator[tuple[Doubles, Doubles]]:
    """Columns and rows of the lit cells, at ever higher levels: an uneven background drowns the first."""
    noise = quantile(np.abs(cells[::4, 1:] - cells[::4, :-1]), DARK_SHARE)
    margin = max(CELL_MARGIN * noise, (float(cells.max()) - dark) / 128)
    while True:
        columns, rows = clustered_cells(cells > dark + margin)
        if rows.size < MIN_CELLS:
            return
        yield columns, rows
        # A caption, at the top or the bottom, can outweigh a small corona. An arc is enough for a circle.
        middle = np.abs(rows / len(cells) - 0.5) < 0.25
        if MIN_CELLS <= np.count_nonzero(middle) < rows.size:
            yield columns[middle], rows[middle]
        margin *= 2.5


def _refine(pixels: Pixels, circle: Oval, dark: float) -> Corona:
    """Survey from the centre of the last survey's oval, until that centre stays where it is."""
    reach = SURVEY_REACH * circle.mean_radius
    guess = _survey(pixels, circle, ROUGH_RAYS, reach, dark).inner
    for _ in range(MAX_SURVEYS):
        corona = _survey(pixels, guess, FINE_RAYS, reach, dark)
        inner = corona.inner
        if math.hypot(inner.x - guess.x, inner.y - guess.y) < SETTLED * inner.short:
            return corona
        guess, reach = inner, max(reach, inner.long + 1.5 * corona.width)
    raise DataError("no corona: the light's inner edge is not an oval")


def _survey(pixels: Pixels, guess: Oval, count: int, reach: float, dark: float) -> Corona:
    """The corona as `count` rays of length `reach` see it from the centre of `guess`."""
    step = reach / SURVEY_STEPS
    samples = sample_rays(
        pixels, guess.x, guess.y, directions(count), np.zeros(count), step, SURVEY_STEPS, dark
    )
    background, ring, threshold = _levels(samples, dark)
    enters, leaves = first_runs(samples, threshold, SHORTEST_RUN, LONGEST_GAP) * step
    _require_coverage(enters > 0)
    inner, on_edge, scatter = fit_oval(guess.x, guess.y, enters)
    _require_coverage(on_edge)
    if scatter > MAX_SCATTER:
        raise DataError("no corona: the light's inner edge is not an oval")
    if inner.short < MIN_RADIUS:
        raise DataError(f"no corona: the dark middle is under {2 * MIN_RADIUS:g} pixels across")
    # The outer edge is where all but the longest streamers have ended.
    return Corona(inner, quantile((leaves - enters)[on_edge], 0.95), background, ring, threshold)


def _levels(samples: Floats, dark: float) -> tuple[float, float, float]:
    """The background, the ring's usual brightness, and the threshold between them."""
    hole = np.sort(samples[HOLE], axis=None)
    low, middle, high = (hole.item(int(share * hole.size)) for share in (0.16, 0.5, 0.84))
    noise, background = (high - low) / 2, max(middle, dark)
    contrast = quantile(sustained_peaks(samples, SHORTEST_RUN - 1), 1 - MIN_COVERAGE) - background
    if contrast <= MIN_CONTRAST * noise:
        raise DataError("no corona: no ring of light stands out around a dark middle")
    # Sparks can line the whole inner edge, yet they are a small part of the lit area.
    lit = some_over(samples, background + max(MIN_THRESHOLD * noise, contrast / 50), every=3)
    ring = quantile(lit, 0.7) if lit.size else background + contrast
    return background, ring, background + max(LIT_SHARE * (ring - background), MIN_THRESHOLD * noise)


def _require_coverage(rays: NDArray[np.bool_]) -> None:
    if np.count_nonzero(rays) < MIN_COVERAGE * rays.size:
        raise DataError(f"no corona: the light goes less than {MIN_COVERAGE:.0%} of the way round an oval")
