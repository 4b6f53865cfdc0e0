"""A model at work on a stream."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Labels
from pfdemod.core.decision.memory.model import Model
from pfdemod.core.decision.memory.recursion import ABSURD, FIRST_GAIN, Constants, State, draw_path, forward
from pfdemod.core.decision.rules.shape import MAX_LLR
from pfdemod.core.jit import kernel

_NO_LABELS = np.empty(0, np.int8)
_NO_TRACE = np.empty((0, 0), np.float32)


class Run(NamedTuple):
    llr: Floats  # of the symbols `lookahead` earlier
    evidence: Floats  # each sample's density, in calm deviations; NaN where there was no sample


class Draw(NamedTuple):
    signs: Doubles
    cleaned: Doubles  # (channels, n) in the model's units, with outliers and holes filled in
    told: Doubles  # what the predictor gave


class Trellis:
    def __init__(self, model: Model, lookahead: int = 0) -> None:
        self.model = model
        response, noise, exact = model.response, model.noise, model.exact_lags
        whitener, channels = noise.whitener, len(noise.whitener)
        self._chart = np.ascontiguousarray(whitener @ model.units.matrix)
        predictor = whitener @ model.predictor @ np.linalg.inv(whitener)

        patterns, answered = np.arange(2 ** (response.span + exact)), response.lead + lookahead
        own = [whitener @ response.means[:, (patterns >> k) % 2**response.span] for k in range(exact + 1)]
        means = own[0] + (whitener @ noise.middle)[:, None] - sum(map(np.matmul, predictor, own[1:]))
        is_in_pattern = answered < response.span + exact
        phases, size, turn = model.neighbour or (0, 0.0, 0.0)
        self._constants = Constants(
            tuple(range(channels)),
            _single(means),
            _single(own[exact]),
            _single((whitener @ response.far_taps)[:, ::-1]),
            noise.table,
            exact,
            response.span - 1,
            answered if is_in_pattern else 0,
            response.lead,
            noise.onset,
            noise.persistence,
            noise.loudness,
            model.step,
            phases,
            _single(size * self._chart),
        )
        states = len(patterns) // 2
        self._state = State(
            np.full(states, 1 / states, np.float32),
            np.zeros((2, states, 0 if is_in_pattern else answered + 1), np.float32),
            _single(predictor[::-1].transpose(1, 0, 2).reshape(channels, len(predictor) * channels)),
            np.zeros(len(predictor) * channels, np.float32),
            np.zeros(response.far_taps.shape[1], np.float32),
            np.array([0.5, 1, 0.5], np.float32),  # with no past, the first predictions are not to be trusted
            np.array([0, turn, FIRST_GAIN]),
        )

    def run(self, samples: Doubles) -> Run:
        odds, evidence = self._forward(_whiten(samples, self.model.units.origin, self._chart))
        with np.errstate(divide="ignore"):
            return Run(np.log(odds, out=odds).clip(-MAX_LLR, MAX_LLR, out=odds), evidence)

    def draw(self, samples: Doubles, labels: Labels, rng: np.random.Generator) -> Draw:
        """Bits that could have been sent, as likely as they are given the samples and the labels."""
        whitened = _whiten(samples, self.model.units.origin, self._chart)
        channels, patterns = self._constants.means.shape
        trace = np.empty((len(samples), patterns + channels), np.float32)
        self._forward(whitened, labels, trace)
        signs = np.roll(draw_path(trace, patterns // 2, rng.random(len(trace))), self.model.response.lead)
        back = np.linalg.inv(self.model.noise.whitener)
        return Draw(signs, back @ np.nan_to_num(whitened).T, back @ trace[:, patterns:].T)

    def adapted(self) -> Model:
        """The model with its predictor, and a neighbour's frequency, as they are now."""
        model, whitener = self.model, self.model.noise.whitener
        if model.neighbour:
            model = replace(model, neighbour=model.neighbour._replace(turn=float(self._state.loop[1])))
        if not model.step:
            return model
        predictor = self._state.predictor.reshape(len(whitener), -1, len(whitener)).transpose(1, 0, 2)[::-1]
        return replace(model, predictor=np.linalg.inv(whitener) @ predictor @ whitener)

    def _forward(
        self, samples: Floats, labels: Labels = _NO_LABELS, trace: Floats = _NO_TRACE
    ) -> tuple[Floats, Floats]:
        state, count = self._state, len(samples)
        residuals = np.concatenate((state.residuals, np.empty(samples.size, np.float32)))
        signs = np.concatenate((state.signs, np.empty(count, np.float32)))
        odds, evidence = np.empty(count, np.float32), np.empty(count, np.float32)
        roomy = state._replace(residuals=residuals, signs=signs)
        forward(samples, labels, self._constants, roomy, odds, evidence, trace)
        state.residuals[:], state.signs[:] = residuals[samples.size :], signs[count:]
        return odds, evidence


def _single(values: Doubles) -> Floats:
    return np.array(values, np.float32, order="C")


@kernel
def _whiten(samples: Doubles, origin: Doubles, chart: Doubles) -> Floats:
    """A sample that is no number, or absurd, gets a NaN in its first channel."""
    out = np.empty((len(samples), len(chart)), np.float32)
    for n in range(len(samples)):
        sane = True
        for row in range(len(chart)):
            total = 0.0
            for c in range(len(origin)):
                total += chart[row, c] * (samples[n, c] - origin[c])
            out[n, row], sane = total, sane & (abs(total) < ABSURD)
        if not sane:
            out[n, 0] = np.nan
    return out
