"""Figures that describe the signal, for operators. None of them affects a decision."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.fitting.space import Space
from pfdemod.core.decision.rules.rule import Rule
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.window import Known

_FLOOR_DB = -300.0  # silence, as a number that every format can carry
_PIXELS = 64


@dataclass(frozen=True)
class Picture:
    """The decision field and recent symbols, in the plane where decisions are made."""

    llr: Floats  # (rows, columns), row 0 at the bottom
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    points: Floats  # (n, 2)
    bits: Bits  # (n,), how each point was decided


def level_db(samples: Doubles) -> list[float]:
    """Mean power in each channel, in the input's own units."""
    return [_decibels(power) for power in np.einsum("ij,ij->j", samples, samples) / len(samples)]


def separation_db(known: Known) -> float | None:
    """The squared distance between the class means, in units of the noise."""
    space = Space(known)
    if not (space.has_both_classes and space.points.any()):
        return None
    scatter = metrics.pooled(space.points, space.known.bits)
    signal = scatter.means[1] - scatter.means[0]
    return _decibels(signal @ np.linalg.solve(scatter.covariance + 1e-9 * np.eye(len(signal)), signal))


def implied_accuracy(llr: Floats) -> float:
    return 0.5 + 0.5 * float(np.tanh(np.abs(llr) / 2).mean(dtype=np.float64))


def draw(rule: Rule, plane: Shape, known: Doubles, recent: Doubles, llr: Floats) -> Picture:
    """Framed on the known symbols, so that the view holds still and a change shows as symbols leaving."""
    low, high = np.quantile(plane.project(known), [0.03, 0.97], 1, method="nearest")
    margin = 0.35 * (high - low) + 0.1 * (high - low).max() + 1e-30
    low, high = low - margin, high + margin
    mesh = np.stack(np.meshgrid(*np.linspace(low, high, _PIXELS).T), -1).reshape(-1, 2)
    field = rule.sketch(mesh @ np.linalg.pinv(plane.axes)[:, :2].T + plane.origin)
    points = np.nan_to_num(plane.project(recent).T).clip(-1e30, 1e30)
    return Picture(
        field.reshape(_PIXELS, _PIXELS),
        (float(low[0]), float(high[0]), float(low[1]), float(high[1])),
        np.ascontiguousarray(points, np.float32),
        (llr > 0).view(np.uint8),
    )


def _decibels(power: float) -> float:
    return max(10 * float(np.log10(power)), _FLOOR_DB) if power > 0 else _FLOOR_DB
