"""The forward recursion over the patterns of the newest bits, in coordinates where calm noise is white.

A state is a pattern without its oldest bit. What lies farther back is fed back as one soft estimate that all
states share, which is how a reduced-state sequence estimator keeps a long memory cheap.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Labels
from pfdemod.core.decision.memory.noise import FLOORS, KNEE, SIDE
from pfdemod.core.jit import inline_kernel, kernel, summing_kernel

F = np.float32
U = np.uint64  # unsigned indices spare numba its test for negative ones
ABSURD = 1e7  # deviations
_DISTRUST = 1e-3  # the chance that a label is wrong
_RESTLESS = 1 / 16  # the pace at which a run of outliers comes to be taken for the truth
_UNLIKELY = 1e-14  # no state is ever ruled out, so none can be stuck


class Constants(NamedTuple):
    channels: tuple[int, ...]  # as a tuple their count is part of the type, and so their loops unroll
    means: Floats  # (channels, patterns): each pattern's part in the prediction
    own: Floats  # (channels, patterns): its response `exact_lags` symbols ago
    far_taps: Floats  # (channels, bits), oldest first
    table: Floats
    exact_lags: int
    fed_back: int  # the age of the bit that joins the far ones
    answered: int  # and of the one that is decided
    labelled: int  # and of the one that the sample's label speaks of
    onset: float
    persistence: float
    loudness: float
    step: float


class State(NamedTuple):
    """The two histories hold the past, and then room for the new symbols."""

    beliefs: Floats  # (states,)
    expected: Floats  # (2, states, ages): each earlier bit's mean sign, given the state; and a spare
    predictor: Floats  # (channels, lags * channels), oldest first
    residuals: Floats  # interleaved
    signs: Floats
    loud: Floats  # the chance that the next symbol is loud, and the share of recent ones that were


@inline_kernel
def _add_products(weights: Floats, history: Floats, start: int, totals: Floats, channels: int) -> None:
    for row in range(0, channels, 2):
        first, second = F(0), F(0)
        for k in range(weights.shape[1]):
            first += weights[U(row), U(k)] * history[U(start + k)]
            second += weights[U(row + 1), U(k)] * history[U(start + k)]
        totals[U(row)] += first
        totals[U(row + 1)] += second


@inline_kernel
def _cell(x: float) -> int:
    return np.int32(F(SIDE / 2) + F(SIDE / 2 - 0.001) * x / (F(KNEE) + abs(x)))  # type: ignore[return-value]


@inline_kernel
def _bounded(x: float) -> float:
    """A predictor that is left to itself, as in a gap, may run away."""
    return x if abs(x) < F(ABSURD) else F(0)  # type: ignore[return-value]


@inline_kernel
def _look_back(weights: Floats, beliefs: Floats, before: Floats, after: Floats) -> float:
    """Fixed-lag smoothing: each state averages what its two ancestors believed. Returns the oldest sign."""
    states, ages = before.shape
    oldest = F(0)
    for state in range(states):
        low, high = U(state >> 1), U((state + states) >> 1)
        share = weights[U(state + states)] / (weights[U(state)] + weights[U(state + states)] + F(1e-37))
        after[U(state), 0] = F(2) * (F(state & 1) + share * F(states == 1)) - F(1)
        for age in range(ages - 1):
            after[U(state), U(age + 1)] = before[low, U(age)] + share * (
                before[high, U(age)] - before[low, U(age)]
            )
        oldest += beliefs[U(state)] * after[U(state), U(ages - 1)]
    return oldest  # type: ignore[return-value]


@inline_kernel
def _adapt(predictor: Floats, history: Floats, start: int, errors: Floats, step: float) -> None:
    energy = F(1)
    for k in range(predictor.shape[1]):
        energy += history[U(start + k)] * history[U(start + k)]
    for row in range(len(errors)):
        gain = F(step) * errors[U(row)] / energy
        for k in range(predictor.shape[1]):
            predictor[U(row), U(k)] += gain * history[U(start + k)]


@summing_kernel
def forward(
    samples: Floats,
    labels: Labels,
    model: Constants,
    state: State,
    odds: Floats,
    evidence: Floats,
    trace: Floats,
) -> None:
    """Take (n, channels) samples, of which NaN ones say nothing, and clean them of outliers in place.

    odds:     P(1)/P(0) of the answered bit, given all so far
    evidence: the density of each sample, given those before it
    trace:    each pattern's weight, given the labels, and then the prediction. Empty but in learning.
    """
    means, own, far_taps, table = model.means, model.own, model.far_taps, model.table
    beliefs, expected, predictor, residuals, signs = state[:5]
    channels, patterns = len(model.channels), means.shape[1]
    states, lags = patterns // 2, predictor.shape[1] // channels
    loud, unrest = state.loud[0], state.loud[1]
    echo, told = np.empty(channels, F), np.empty(channels, F)
    innovation, weights = np.empty(channels, F), np.empty(patterns, F)
    smoothing, spare = expected.shape[2] > 0, 1
    outer_scale = F(model.loudness ** (1 - channels / 2))

    for n in range(len(samples)):
        heard = samples[n, 0] == samples[n, 0]
        for c in range(channels):
            echo[U(c)] = told[U(c)] = 0
        if far_taps.shape[1]:
            _add_products(far_taps, signs, n, echo, channels)
        if lags:
            _add_products(predictor, residuals, n * channels, told, channels)
        for c in range(channels):
            innovation[U(c)] = samples[n, c] - echo[U(c)] - told[U(c)] if heard else F(0)

        total = in_loud = ones = zeros = fed_back = F(0)
        for p in range(patterns):
            cell = _cell(innovation[0] - means[0, U(p)]) * SIDE + _cell(innovation[1] - means[1, U(p)])
            cell = min(U(cell), U(SIDE * SIDE - 1))  # type: ignore[assignment]
            calm, wild = table[cell, 0], table[cell, 1]
            if channels > 2:
                outside = F(0)
                for c in range(2, channels):
                    outside += (innovation[c] - means[c, p]) ** 2
                calm = calm * np.exp(F(-0.5) * outside) + F(FLOORS[0])
                wild = wild * outer_scale * np.exp(F(-0.5 / model.loudness) * outside) + F(FLOORS[1])
            prior = beliefs[U(p >> 1)]
            if len(labels) and labels[n] >= 0 and (p >> model.labelled & 1) != labels[n]:
                prior *= F(_DISTRUST)
            wild = prior * loud * (wild if heard else F(1))
            weight = prior * (F(1) - loud) * (calm if heard else F(1)) + wild
            weights[U(p)] = weight
            total, in_loud = total + weight, in_loud + wild
            bit = F(p >> model.answered & 1)
            ones, zeros = ones + weight * bit, zeros + weight * (F(1) - bit)
            fed_back += weight * F(p >> model.fed_back & 1)
        scale = F(1) / total
        for s in range(states):
            beliefs[U(s)] = (weights[U(s)] + weights[U(s + states)]) * scale + F(_UNLIKELY)
        in_loud *= scale
        loud = F(model.onset) + in_loud * F(model.persistence - model.onset)
        if smoothing:
            sign = _look_back(weights, beliefs, expected[1 - spare], expected[spare])
            ones, zeros, spare = max(F(1) + sign, F(3e-7)), max(F(1) - sign, F(3e-7)), 1 - spare
        odds[n], evidence[n] = ones / zeros, total if heard else F(np.nan)
        signs[U(n + far_taps.shape[1])] = F(2) * fed_back * scale - F(1)
        if len(trace):
            for p in range(patterns):
                trace[n, p] = weights[p]
            for c in range(channels):
                trace[n, patterns + c] = told[c]
        if not lags:
            continue

        # An outlier would spoil the next predictions, so what was foretold stands in for it. Many in a
        # row mean that the predictions are wrong, and then it must not.
        unrest += F(_RESTLESS) * (in_loud - unrest)
        doubt = in_loud * F(model.exact_lags == 0 and unrest < F(0.25)) if heard else F(1)
        newest = (n + lags) * channels
        for c in range(channels):
            mean = response = F(0)
            for p in range(patterns):
                mean, response = (
                    mean + weights[U(p)] * means[U(c), U(p)],
                    response + weights[U(p)] * own[U(c), U(p)],
                )
            error = innovation[U(c)] - mean * scale
            residuals[U(newest + c)] = _bounded(told[U(c)] + innovation[U(c)] - doubt * error)
            samples[n, c] = residuals[U(newest + c)] + echo[U(c)]
            residuals[U(newest - model.exact_lags * channels + c)] -= response * scale
            innovation[U(c)] = (F(1) - doubt) * error
        if model.step:
            _adapt(predictor, residuals, n * channels, innovation, model.step)
    state.loud[0], state.loud[1] = loud, unrest
    if smoothing and not spare:
        for s in range(states):
            for age in range(expected.shape[2]):
                expected[0, s, age] = expected[1, s, age]


@kernel
def draw_path(trace: Floats, states: int, chances: Doubles) -> Doubles:
    """The signs of the newest bits along one path, drawn from the posterior by uniform `chances`."""
    signs, state = np.empty(len(trace)), np.argmax(trace[-1, : 2 * states]) % states
    for n in range(len(trace) - 1, -1, -1):
        low, high = trace[n, state], trace[n, state + states]
        pattern = state + states * (chances[n] * (low + high) < high)
        signs[n], state = 2 * (pattern & 1) - 1, pattern >> 1
    return signs
