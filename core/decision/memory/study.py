"""Fits a model to consecutive symbols, of which few or none are known, by stochastic EM.

The unknown bits are drawn from what the last model believes, and the next is fitted as if all were known.
Unlike decisions, draws are wrong as often as they should be, so the model does not grow sure of itself.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Indices, Labels
from pfdemod.core.decision.memory.bends import SLIGHT, amid_known, pattern_means, unfiltered, widened
from pfdemod.core.decision.memory.model import (
    MOST_AHEAD,
    MOST_BEHIND,
    MOST_IN_A_PATTERN,
    Model,
    Response,
    Units,
)
from pfdemod.core.decision.memory.neighbour import Sighting, is_flat, sight
from pfdemod.core.decision.memory.noise import fit_noise
from pfdemod.core.decision.memory.regression import fit_predictor, foretold, refit_taps
from pfdemod.core.decision.memory.trellis import Trellis
from pfdemod.core.decision.teachers.clusters import whitened

Mask = NDArray[np.bool_]

_OUTLYING = 6.0  # times the median squared innovation
_LEAST_NOISE = 0.01  # of the signal's size, so that a dead or noiseless channel has a density too
_STRONG = 0.3  # a lag whose weight is this large needs each pattern's own residual
_MOST_EXACT = 2
_PRICE_OF_A_NEIGHBOUR = 0.02  # nats a symbol


class Study:
    def __init__(self, samples: Doubles, labels: Labels, units: Units, shaped: bool, turning: bool) -> None:
        """Without `shaped` the layers stay Gaussian: unlabelled, a shape could as well be the signal's."""
        self._samples, self._labels, self._units, self._shaped = samples, labels, units, shaped
        self._turning = turning  # a neighbour has been seen to turn
        rows = units.convert(samples)
        self._heard, self._rows = ~np.isnan(rows[0]), np.nan_to_num(rows)
        self._least = np.where(
            np.ptp(self._rows, 1, keepdims=True) > 0, 1e-9, 1
        )  # a dead channel says nothing
        self._rng = np.random.default_rng(0)
        self._dither = self._rng.standard_normal(rows.shape)

    def unexplained(self) -> tuple[Doubles, Doubles]:
        """The predictor of the samples themselves, and the (channels, n) innovations that it leaves."""
        centred = self._rows - self._rows.mean(1, keepdims=True)
        predictor = fit_predictor(centred)
        if len(outliers := self._outliers(centred - foretold(predictor, centred))):
            predictor = fit_predictor(centred, outliers)
        return predictor, centred - foretold(predictor, centred)

    def begin(self, signs: Doubles, predictor: Doubles) -> Model:
        """From signs that are 0 where the bit is unknown: those bits then count as noise."""
        taps = np.zeros((len(self._rows), MOST_AHEAD + 1 + MOST_BEHIND))
        return self._fit(signs, self._rows, Response(taps, 0, taps[:, :2]), predictor, None)

    def improve(self, model: Model) -> Model:
        signs, cleaned, _ = Trellis(model).draw(self._samples, self._labels, self._rng)
        return self._fit(signs, cleaned, model.response, model.predictor, model)

    def around_adaptation(self, model: Model) -> Model:
        """The noise that is left when the predictor adapts, which is less than a fixed one leaves."""
        signs, _, told = Trellis(model).draw(self._samples, self._labels, self._rng)
        left = self._rows - model.response.to(signs) - told
        settled = self._heard & (np.arange(len(signs)) > len(signs) // 4)
        around = self._finish(
            model.response, model.predictor, left, settled, signs if model.neighbour else None, False
        )
        return replace(model, noise=around.noise, neighbour=around.neighbour)

    def without_signal(self) -> Model:
        predictor, left = self.unexplained()
        taps = np.zeros((len(left), MOST_AHEAD + 1 + MOST_BEHIND))
        middle = self._rows.mean(1, keepdims=True).repeat(2, 1)
        return self._finish(Response(taps, 0, middle), predictor, left, self._heard, None, False)

    def without_memory(self, model: Model) -> Model:
        """The same bits, each taken alone."""
        signs = Trellis(model).draw(self._samples, self._labels, self._rng).signs
        taps = model.response.taps * (np.arange(MOST_AHEAD + 1 + MOST_BEHIND) == MOST_AHEAD)
        response = Response(taps, 0, np.zeros((len(taps), 2)))
        left, crowded = self._rows - response.linear(signs), signs if model.neighbour else None
        alone = self._finish(response, model.predictor[:0], left, self._heard, crowded)
        onset = alone.noise.onset / (1 + alone.noise.onset - alone.noise.persistence)
        return replace(alone, noise=replace(alone.noise, onset=onset, persistence=onset))

    def _fit(
        self, signs: Doubles, cleaned: Doubles, response: Response, predictor: Doubles, last: Model | None
    ) -> Model:
        """`last` drew the signs. Without one, they are the labels."""

        def innovations(means: Doubles) -> Doubles:
            past = cleaned - means
            offset = past.mean(1, keepdims=True)
            left = self._rows - means - offset - foretold(predictor, past - offset)
            return np.where(self._heard, left, 0)

        left = innovations(response.linear(signs))
        weights = self._weights(left)
        taps = refit_taps(response.taps, predictor, left, weights, signs)
        response = _outline(taps, left * weights, min(_exact_lags(predictor), 1))
        means = response.linear(signs)
        weights *= amid_known(signs)
        left = innovations(means) * weights
        in_deviations = last.noise.whitener @ left if last else left / _deviation(left, weights)
        response = widened(response, in_deviations, signs)
        bends = unfiltered(pattern_means(response, signs, left, weights), predictor)
        bends += (cleaned - means).mean(1, keepdims=True)
        response = replace(response, bends=bends)
        means += bends.take(response.patterns(signs), 1)
        predictor = fit_predictor(cleaned - means, self._outliers(innovations(means)))
        left = self._rows - means - foretold(predictor, cleaned - means)
        counted = self._heard & (signs != 0)
        # Without labels, a new neighbour could as well be the signal.
        crowded = last and (self._shaped or last.neighbour)
        return self._finish(response, predictor, left, counted, signs if crowded else None, bool(last))

    def _finish(
        self,
        response: Response,
        predictor: Doubles,
        left: Doubles,
        counted: Mask,
        signs: Doubles | None,
        shaped: bool = True,
    ) -> Model:
        """Fits the noise to what is `left`. Given the `signs`, it first takes a neighbour out of that."""
        neighbour, sizes = None, self._units.sizes[:, None]
        if signs is not None and (seen := self._sight(left, counted)):
            neighbour, left = seen.neighbour, left - seen.draw(left * sizes, self._rng) / sizes
            weights = self._weights(left) * counted
            change = pattern_means(response, signs, left * weights, weights)  # hidden until now
            left -= change.take(response.patterns(signs), 1)
            response = replace(response, bends=response.bends + unfiltered(change, predictor))
            shaped = False  # a shape would learn what wrong draws leave, and so keep them coming
        left = left + self._dither * (
            _LEAST_NOISE * np.linalg.norm(response.taps[:, MOST_AHEAD]) + self._least
        )
        counted = counted & (np.arange(len(counted)) >= 2 * len(predictor))
        noise = fit_noise(np.compress(counted, left, 1), response.means, shaped and self._shaped)
        exact = min(_exact_lags(predictor), max(MOST_IN_A_PATTERN + 1 - response.span, 1))
        return Model(self._units, response, predictor, exact, noise, neighbour)

    def _sight(self, left: Doubles, counted: Mask) -> Sighting | None:
        sizes = self._units.sizes[:, None]
        if len(sizes) != 2 or not (self._turning or is_flat(whitened(left.T.compress(counted, 0)))):
            return None
        seen = sight(left * counted * sizes)
        return seen if seen and (self._turning or seen.gain > _PRICE_OF_A_NEIGHBOUR) else None

    def _outliers(self, innovations: Doubles) -> Indices:
        """Those that are large, and those that are small by chance in the middle of a burst."""
        large = self._weights(innovations) < 0.5
        return np.flatnonzero(large | (np.convolve(large, np.ones(7), "same") > 2))

    def _weights(self, innovations: Doubles) -> Doubles:
        squares = np.einsum("ij,ij->j", innovations, innovations)
        limit = _OUTLYING * np.median(squares[::7]) + 1e-30
        weights: Doubles = self._heard * limit / np.maximum(squares, limit)
        return weights


def _outline(taps: Doubles, innovations: Doubles, reserved: int) -> Response:
    """Which of the bits go into the pattern."""
    noise = innovations @ innovations.T / innovations.shape[1]
    powers = np.einsum("ik,ik->k", taps, np.linalg.pinv(noise) @ taps)
    matters = np.flatnonzero(powers > SLIGHT) - MOST_AHEAD
    lead = -int(matters.min(initial=0))
    span = lead + 1 + int(matters[matters < MOST_IN_A_PATTERN - reserved - lead].max(initial=0))
    taps = taps * (np.arange(taps.shape[1]) >= MOST_AHEAD - lead)
    return Response(taps, lead, np.zeros((len(taps), 2**span)))


def _deviation(weighted: Doubles, weights: Doubles) -> float:
    return math.sqrt(np.vdot(weighted, weighted) / (len(weighted) * weights.sum() + 1)) + 1e-30


def _exact_lags(predictor: Doubles) -> int:
    sizes = np.sqrt(np.abs(np.einsum("kij,kij->k", predictor, predictor))[:_MOST_EXACT] / 2)
    return int(np.flatnonzero(sizes > _STRONG).max(initial=-1)) + 1
