"""When a tone is on: a gate from 0 to 1 for each sample, such that the samples are nearest to gate·tone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.prediction import convolve, precision_of
from pfdemod.core.dsp.smoothing import TINY, fade, local_mean, local_power, smooth
from pfdemod.core.jit import kernel

SWITCH_PRICE = 12  # noise powers that each switch must explain: a signal mimics that once in 10^5 tries
SLOWEST_EDGE = 1 / 32  # of the segment
SHORTEST_TRIED = 200  # samples: below this, a wrong edge may hide the gain of a slower one
OVERSHOOT = 0.2
EDGE_STEP = 1.25


def rough_gate(x: NDArray[Any], tone: NDArray[Any], noise: float, blur: int) -> Floats:
    """`noise` is all else near the tone's frequency, as the variance of equally dense white noise.

    The evidence is smoothed over `blur` samples, so that what is far off in frequency has no say.
    """
    return _switch(smooth(_evidence(x, tone), blur), np.full(len(x), SWITCH_PRICE * noise, np.float32))


def refined_gate(x: NDArray[Any], tone: NDArray[Any], rough: Floats) -> Floats:
    """With edges as slow as the sender's or, if they are hard, placed to the sample.

    A hard edge splatters beyond the signal, where there is only noise to blur it: so the fit is whitened.
    """
    toneless = x - tone * rough
    precision = precision_of(toneless)
    surprise = convolve(toneless, precision)
    noise = float(np.vdot(surprise, surprise).real) / len(x)
    evidence = (tone.conj() * convolve(2 * x - tone, precision)).real.copy()
    prices = _splatter(tone, precision) + np.float32(SWITCH_PRICE * noise)
    sharp = _debounced(_switch(evidence, prices), evidence, prices, reach=len(precision))

    def misfit(gate: Floats) -> float:
        rest = x - tone * gate
        return float(np.vdot(rest, convolve(rest, precision)).real)

    return min(sharp, _softened(x, tone, rough), key=misfit)


def _splatter(tone: NDArray[Any], precision: NDArray[Any]) -> Floats:
    """The whitened energy of an edge before each sample: that of the pairs of samples which it parts."""
    reach = len(precision) // 2
    padded = np.pad(tone, 2 * reach)
    one_sided = precision * np.sign(np.arange(-reach, reach + 1))
    parted = np.cumsum((padded.conj() * convolve(padded, one_sided)).real, dtype=np.float64)
    return parted[2 * reach - 1 : -2 * reach - 1].clip(0).astype(np.float32)


def _debounced(gate: Floats, evidence: Floats, prices: Floats, reach: int) -> Floats:
    """Edges within the filter's reach of each other were priced wrongly, so each cluster becomes one."""
    steady = local_mean(gate, np.ones_like(gate), reach) > 0.5
    gathered, out = np.cumsum(evidence, dtype=np.float64) - evidence, steady.astype(np.float32)
    for edge in (np.flatnonzero(np.diff(steady)) + 1).tolist():
        near, rising = slice(max(edge - reach, 0), edge + reach), steady[edge]
        best = np.argmin(prices[near] + (gathered[near] if rising else -gathered[near]))
        out[near] = (np.arange(len(out[near])) >= best) == rising
    return out


def _softened(x: NDArray[Any], tone: NDArray[Any], gate: Floats) -> Floats:
    energy, heard, everywhere = np.abs(tone) ** 2, (x * tone.conj()).real, np.ones_like(gate)
    best, most, best_span, span = gate, 0.0, 0, 2
    while span < SLOWEST_EDGE * len(gate):
        soft = local_mean(gate, everywhere, span)
        if (gain := float((soft - gate) @ (2 * heard - (soft + gate) * energy))) > most:
            best, most, best_span = soft, gain, span
        elif span > 4 * best_span + SHORTEST_TRIED:
            break
        span = int(span * EDGE_STEP) + 1
    return _reshaped(best, gate, heard, energy, best_span) if best_span else gate


def _reshaped(soft: Floats, hard: Floats, heard: Floats, energy: Floats, span: int) -> Floats:
    """A keyer gives all its edges one shape, and that is fitted in turns with the place of each."""
    edges = np.flatnonzero(np.diff(hard))
    reach = 3 * span
    # Beyond the ends, the padding has no energy and so no say.
    soft, heard, energy = np.pad(soft, reach, "edge"), np.pad(heard, reach), np.pad(energy, reach)
    places, signs = edges[:, None] + np.arange(2 * reach + 1), (hard[edges + 1] - hard[edges])[:, None]
    weights, taper = energy[places], fade(2 * reach + 1, span)
    for _ in range(3):
        slopes, rest = np.gradient(soft)[places], (heard - soft * energy)[places]
        shifts = (rest * slopes).sum(1) / ((weights * slopes**2).sum(1) + TINY)
        change = shifts.clip(-span / 2, span / 2)[:, None] * slopes
        rest = (signs * (rest - change * weights)).sum(0)
        change += signs * smooth(rest, span // 2 + 1) / local_power(weights.sum(0), span // 2 + 1)
        soft += np.bincount(places.ravel(), (change * taper).ravel(), len(soft)).astype(np.float32)
        soft = soft.clip(-OVERSHOOT, 1 + OVERSHOOT)
    return soft[reach:-reach]


def _evidence(x: NDArray[Any], tone: NDArray[Any]) -> Floats:
    """By how much the tone explains each sample: |x|² - |x - tone|²."""
    evidence: Floats = (tone.conj() * (2 * x - tone)).real.copy()
    return evidence


@kernel
def _switch(evidence: Floats, prices: Floats) -> Floats:
    """Where to be on, for the most evidence less the price of each switch: Viterbi's search."""
    gate, lead = np.empty(len(evidence), np.float32), 0.0
    for n in range(len(evidence)):
        lead = min(max(lead, -prices[n]), prices[n]) + evidence[n]
        gate[n] = lead
    gate[-1] = lead > 0
    for n in range(len(evidence) - 1, 0, -1):
        gate[n - 1] = gate[n - 1] > (-prices[n] if gate[n] else prices[n])
    return gate
