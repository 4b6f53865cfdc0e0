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
FIRST_GAIN, _LEAST_GAIN = 1 / 2, 1 / 64  # of the loop
_OUT_OF_LOCK = 0.35  # the share of recent symbols that were loud
_SWITCHING = 1e-4  # the chance that a neighbour starts or stops
_NEXT_TRY = 2.4  # radians of the unkeyed carrier: the golden angle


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
    phases: int  # of a neighbour; 0 without one
    circle: Floats  # (2, 2): takes its carrier's cosine and sine to its place


class State(NamedTuple):
    """The two histories hold the past, and then room for the new symbols."""

    beliefs: Floats  # (states,)
    expected: Floats  # (2, states, ages): each earlier bit's mean sign, given the state; and a spare
    predictor: Floats  # (channels, lags * channels), oldest first
    residuals: Floats  # interleaved
    signs: Floats
    chances: Floats  # that the next symbol is loud, that a recent one was, and that a neighbour is sending
    loop: Doubles  # a neighbour's phase, its turn in a symbol, and the gain of the loop that follows them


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
def _layers(table: Floats, x: float, y: float) -> tuple[float, float]:
    """The calm and the loud density."""
    cell = min(U(_cell(x) * SIDE + _cell(y)), U(SIDE * SIDE - 1))
    return table[cell, 0], table[cell, 1]


@inline_kernel
def _place_neighbour(circle: Floats, phase: float, places: Floats) -> None:
    """Where each of its symbols lies. The next one round is also the way in which that one moves."""
    cosine, sine = np.cos(F(phase)), np.sin(F(phase))
    for c in range(2):
        places[0, c] = circle[c, 0] * cosine + circle[c, 1] * sine
        places[1, c] = circle[c, 1] * cosine - circle[c, 0] * sine
        places[2, c], places[3, c] = -places[0, c], -places[1, c]


@inline_kernel
def _layers_about(
    table: Floats, x: float, y: float, places: Floats, phases: int
) -> tuple[float, float, float]:
    """Both densities beside a neighbour, and the calm one's slope as the neighbour turns."""
    calm = wild = slope = F(0)
    for k in range(0, 4, 2 if phases == 2 else 1):
        across, up, onward = x - places[U(k), 0], y - places[U(k), 1], U(k + 1 & 3)
        near, far = _layers(table, across, up)
        calm, wild = calm + near, wild + far
        slope += near * (across * places[onward, 0] + up * places[onward, 1])
    share = F(1) / F(phases)
    return calm * share, wild * share, slope * share  # type: ignore[return-value]


@inline_kernel
def _steer(loop: Doubles, error: float) -> None:
    """A critically damped phase-locked loop, which begins wide and narrows."""
    phase = loop[0] + loop[1] + loop[2] * error
    loop[0] = phase - 2 * np.pi * np.rint(phase * (0.5 / np.pi))
    loop[1] += _LEAST_GAIN**2 / 4 * error
    loop[2] = max(loop[2] * (1 - loop[2] / 2), _LEAST_GAIN)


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
    loud, unrest, sending = state.chances[0], state.chances[1], state.chances[2]
    echo, told = np.empty(channels, F), np.empty(channels, F)
    innovation, weights = np.empty(channels, F), np.empty(patterns, F)
    smoothing, spare = expected.shape[2] > 0, 1
    outer_scale = F(model.loudness ** (1 - channels / 2))
    phases, loop, places = model.phases, state.loop, np.empty((4, 2), F)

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

        if phases:
            _place_neighbour(model.circle, loop[0], places)

        total = in_loud = ones = zeros = fed_back = pull = beside = F(0)
        for p in range(patterns):
            prior = beliefs[U(p >> 1)]
            if len(labels) and labels[n] >= 0 and (p >> model.labelled & 1) != labels[n]:
                prior *= F(_DISTRUST)
            x, y = innovation[0] - means[0, U(p)], innovation[1] - means[1, U(p)]
            calm, wild = _layers(table, x, y)
            if phases:
                near, far, slope = _layers_about(table, x, y, places, phases)
                calm, wild = calm + sending * (near - calm), wild + sending * (far - wild)
                pull, beside = pull + prior * slope, beside + prior * ((F(1) - loud) * near + loud * far)
            if channels > 2:
                outside = F(0)
                for c in range(2, channels):
                    outside += (innovation[c] - means[c, p]) ** 2
                calm = calm * np.exp(F(-0.5) * outside) + F(FLOORS[0])
                wild = wild * outer_scale * np.exp(F(-0.5 / model.loudness) * outside) + F(FLOORS[1])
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
        unrest += F(_RESTLESS) * (in_loud - unrest)
        if phases:
            pull *= (F(1) - loud) * sending * scale * F(heard)
            sending *= beside * scale if heard else F(1)
            sending = F(_SWITCHING) + F(1 - 2 * _SWITCHING) * min(sending, F(1))
            _steer(loop, pull / (places[1, 0] ** 2 + places[1, 1] ** 2))
            if unrest > F(_OUT_OF_LOCK):  # half of the symbols can hold it at a wrong phase
                loop[0], loop[2], unrest = loop[0] + _NEXT_TRY / phases, FIRST_GAIN, F(0)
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
    state.chances[0], state.chances[1], state.chances[2] = loud, unrest, sending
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
