"""The density of the innovations: a potential in two layers, calm and loud, that follow a Markov chain.

Each layer's charges are drawn towards its middle as the kernel widens, so that its covariance stays what it
is (West, 1993). The widest kernel is then exactly a Gaussian, and Gaussian noise loses nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.linalg import slogdet

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.decision.rules import grid
from pfdemod.core.jit import kernel

# The table covers the whole plane: x deviations lie at x / (KNEE + |x|) of its half width.
SIDE, KNEE = 160, 6.0
FLOORS = 1e-16, 1e-12  # of each layer's density: whatever is out of all reach is loud

_WIDTHS = 0.6, 0.35, 0.2, 0.12, 0.07  # in deviations of the layer
_FEWEST_FOR_A_SHAPE = 200
_PRICE_OF_A_SHAPE = 8.0  # nats
_REACH = 5.0  # deviations that a layer's grid spans each way
_STRAYS = 2.0  # charges' worth of the layer's Gaussian, which speaks where no charge is near
_OUTLYING = 6.0  # times the median squared length
_ROUNDS = 5
# What is expected before any outlier has been seen: it keeps a first burst from being believed.
_LOUDER, _ONSET, _PERSISTENCE = 100.0, 1e-5, 0.9
_PRICE_OF_A_LAYER = 10.0  # nats


@dataclass(frozen=True)
class Noise:
    middle: Doubles  # (channels,)
    whitener: Doubles  # makes the calm layer's covariance 1. Its first two rows span the table's plane.
    table: Floats  # (SIDE * SIDE, 2): each layer's density in that plane
    loudness: float  # the loud layer's variance outside the plane
    onset: float  # the chance that a calm symbol is followed by a loud one
    persistence: float  # and that a loud one is

    @property
    def has_bursts(self) -> bool:
        return self.onset > _ONSET and self.persistence > 0.5

    def calmed(self) -> "Noise | None":
        """As if no outlier had been seen; None if none was."""
        if self.onset <= _ONSET:
            return None
        table = self.table.copy()
        table[:, 1] = _density(np.empty((2, 0)), np.empty(0), _LOUDER * np.eye(2)) + FLOORS[1]
        return Noise(self.middle, self.whitener, table, _LOUDER, _ONSET, _PERSISTENCE)


class _Layers(NamedTuple):
    shares: Doubles  # (2, n): how far each innovation belongs to each
    covariances: Doubles
    onset: float
    persistence: float


def fit_noise(innovations: Doubles, means: Doubles, shaped: bool) -> Noise:
    """Both are (channels, n). The plane is that in which the patterns' `means` differ most."""
    lengths = _squared_lengths(innovations, innovations @ innovations.T)
    middle = np.compress(lengths < _OUTLYING * lengths.mean(), innovations, 1).mean(1)
    innovations = innovations - middle[:, None]
    layers = _split(innovations)
    whitener = np.linalg.inv(np.linalg.cholesky(layers.covariances[0]))
    spread = whitener @ (means - means.mean(1, keepdims=True))
    whitener = np.linalg.eigh(spread @ spread.T)[1].T[::-1] @ whitener
    points, covariances = (whitener @ innovations)[:2], whitener @ layers.covariances @ whitener.T
    table = [
        _density(points, shares * shaped, covariance[:2, :2])
        for shares, covariance in zip(layers.shares, covariances, strict=True)
    ]
    outside = np.diag(covariances[1])[2:]
    loudness = float(outside.mean()) if len(outside) else 1.0
    return Noise(
        middle,
        whitener,
        (np.stack(table, 1) + FLOORS).astype(np.float32),
        loudness,
        layers.onset,
        layers.persistence,
    )


def _squared_lengths(vectors: Doubles, covariance: Doubles) -> Doubles:
    lengths: Doubles = np.einsum("ij,ij->j", np.linalg.inv(covariance) @ vectors, vectors)
    return lengths


def _split(innovations: Doubles) -> _Layers:
    """Baum-Welch, from a first split at the outliers."""
    lengths = _squared_lengths(innovations, innovations @ innovations.T)
    loud = (lengths > _OUTLYING * np.median(lengths[::7])).astype(np.float64)
    onset = persistence = float(loud.mean()) + _ONSET
    count = len(loud)
    for _ in range(_ROUNDS):
        calm, wide = _covariances(innovations, loud)
        in_calm, in_wide = (_squared_lengths(innovations, each) + slogdet(each)[1] for each in (calm, wide))
        loud, continued, gain = _smooth(np.exp((in_calm - in_wide).clip(-80, 80) / 2), onset, persistence)
        total = float(loud.sum())
        onset = (total - continued) / (count - total + 1) + _ONSET
        persistence = (continued + _PERSISTENCE) / (total + 1)
    in_one = count * (len(calm) + slogdet(innovations @ innovations.T / count)[1])
    if gain + (in_one - np.minimum(in_calm, in_wide + 80).sum()) / 2 < _PRICE_OF_A_LAYER:
        loud, onset, persistence = np.zeros_like(loud), _ONSET, _PERSISTENCE
    return _Layers(np.stack((1 - loud, loud)), _covariances(innovations, loud), onset, persistence)


def _covariances(innovations: Doubles, loud: Doubles) -> Doubles:
    share, total = (innovations * loud) @ innovations.T, loud.sum()
    calm = (innovations * (1 - loud)) @ innovations.T / (len(loud) - total)
    return np.stack((calm, (share + 0.1 * _LOUDER * calm) / (total + 0.1)))


@kernel
def _smooth(odds: Doubles, onset: float, persistence: float) -> tuple[Doubles, float, float]:
    """The chance that each symbol is loud, given all; how many loud ones are followed by another; and the
    log likelihood over that of a calm stream.
    """
    loud, expected, gain = np.empty(len(odds)), onset, 0.0
    for n in range(len(odds)):
        likelihood = expected * odds[n] + 1 - expected
        loud[n], gain = expected * odds[n] / likelihood, gain + np.log(likelihood)
        expected = onset + loud[n] * (persistence - onset)
    continued = 0.0
    for n in range(len(odds) - 2, -1, -1):
        expected = onset + loud[n] * (persistence - onset)
        both = loud[n] * persistence * loud[n + 1] / expected
        loud[n] = min(both + loud[n] * (1 - persistence) * (1 - loud[n + 1]) / (1 - expected), 1.0)
        continued += both
    return loud, continued, gain


def _density(points: Doubles, charges: Doubles, covariance: Doubles) -> Doubles:
    """One layer's, at the middle of each of the table's cells."""
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    along = (np.arange(SIDE) + 0.5) / (SIDE / 2) - 1
    along *= KNEE / (1 - np.abs(along))
    cells = whitener @ np.stack((along.repeat(SIDE), np.tile(along, SIDE)))
    density = _gaussian(cells)
    if charges.sum() >= _FEWEST_FOR_A_SHAPE:
        held = charges > 0.5
        potential = _best_potential(whitener @ np.compress(held, points, 1))
        density = potential.at(cells) if potential else density
    return density * float(np.linalg.det(whitener))


def _gaussian(points: Doubles) -> Doubles:
    density: Doubles = np.exp(-np.minimum(points[0] ** 2 + points[1] ** 2, 200) / 2) / (2 * math.pi)
    return density


class _Potential:
    """Of (2, n) points with unit covariance."""

    def __init__(self, points: Doubles, width: float) -> None:
        cell = width / grid.CELLS_PER_WIDTH
        self._columns = 2 * math.ceil(_REACH / cell + grid.REACH + 2)
        self._chart = np.array(
            [[0, 0, 0], [1 / cell, 0, self._columns / 2], [0, 1 / cell, self._columns / 2]]
        )
        self._count, self._area = points.shape[1], 2 * math.pi * width**2
        charges, sums = np.zeros((2, self._columns**2)), np.zeros((2, self._columns**2), np.float32)
        # Reading between cells widens the kernel a little more, by a sixth of a cell squared.
        drawn_in = np.ascontiguousarray(points.T) * math.sqrt(1 - width**2 - cell**2 / 6)
        grid.stamp(charges, self._columns, self._chart, drawn_in, np.zeros(len(drawn_in), np.uint8), 1.0)
        grid.spread(charges, self._columns, sums)
        self._sums = sums[0]

    def at(self, points: Doubles) -> Doubles:
        sums = np.empty(points.shape[1], np.float32)
        grid.look_up(
            self._sums, self._columns, self._chart, 1.0, math.inf, np.ascontiguousarray(points.T), sums
        )
        charge = np.fmax(sums, 0) / self._area + _STRAYS * _gaussian(points)
        return np.asarray(charge / (self._count + _STRAYS), np.float64)


def _best_potential(points: Doubles) -> _Potential | None:
    """Half of the points judge the kernel that the other half carries. None if a Gaussian is as good."""
    carrying, judging = points[:, ::2], points[:, 1::2]
    best, best_score = None, np.log(_gaussian(judging)).sum() + _PRICE_OF_A_SHAPE
    for width in _WIDTHS:
        score = np.log(_Potential(carrying, width).at(judging)).sum()
        if score < best_score:
            break
        best, best_score = width, score
    return _Potential(points, best) if best else None
