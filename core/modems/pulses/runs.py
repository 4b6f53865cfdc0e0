"""From soft values to runs of on and off, by a hidden semi-Markov model that learns the burst's own widths.

See Yu, "Hidden semi-Markov models", Artificial Intelligence 174 (2010). Time counts ticks.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.jit import summing_kernel

TICKS = 8  # in a unit
AGES = 20 * TICKS  # the longest run whose length is told apart
GLITCH = 3  # a shorter run is not keying, but a transmitter's turning on or off
LONG_RUN = 10  # the mean of the longer runs, in longest ones
STRAY = 0.01  # the share of runs that have none of the burst's widths
SUREST = 8.0  # nats in one tick


class Runs(NamedTuple):
    edges: Indices  # each pulse's start and stop
    on: Doubles  # for each tick, the probability

    @property
    def widths(self) -> Indices:
        return np.diff(self.edges)

    @property
    def unit(self) -> float:
        """The shortest width that is common, of pulses or of gaps."""
        kinds = self.widths[::2], self.widths[1::2]
        return min(float(each[each <= 1.4 * np.quantile(each, 0.15)].mean()) for each in kinds)

    def doubts(self) -> Doubles:
        """For each run, and the silence at both ends, the chance that more than its edges is wrong."""
        bounds = np.concatenate(([0], self.edges, [len(self.on)]))
        return _worst_inside(self.on, bounds, round(0.55 * TICKS))


def decide(llr: Doubles, priors: Doubles) -> Runs:
    """`llr` is ln P(on)/P(off) for each tick. `priors` is (2, ages), for the widths of gaps and pulses."""
    odds = np.exp(np.clip(llr, -SUREST, SUREST))
    lasting = priors[:, ::-1].cumsum(1)[:, ::-1]
    hazards = priors / lasting
    hazards[:, -1] = 1 / (LONG_RUN * priors.shape[1])
    on = _posterior(odds, np.ascontiguousarray(hazards))
    edges = np.flatnonzero(np.diff(on > 0.5, prepend=False, append=False))
    for first in 1, 0:  # gaps, and then pulses
        glitches = first + 2 * np.flatnonzero(np.diff(edges)[first::2] < GLITCH)
        edges = np.delete(edges, np.concatenate((glitches, glitches + 1)))
    return Runs(edges, on)


def any_widths(shortest: float, longest: int = AGES) -> Doubles:
    """Priors that know no scale, above the shortest."""
    ages = np.arange(1, longest + 1)
    chances = np.minimum(ages / shortest, 1) ** 6 / ages**1.5
    chances[-1] = 2 / longest**0.5  # the sum of all the rest
    return np.tile(chances / chances.sum(), (2, 1))


def own_widths(widths: Doubles, jitter: float) -> Doubles:
    """Priors from the widths that were read: their potential, with a kernel as wide as an edge's jitter."""
    priors, ages = STRAY * any_widths(TICKS), np.arange(1, AGES + 1)
    for prior, kind in zip(priors, (widths[1::2], widths[::2]), strict=True):
        values, counts = np.unique(np.minimum(kind, AGES), return_counts=True)
        kernels = np.exp(-0.5 * ((ages - values[:, None]) / jitter) ** 2)
        # A width must not vouch for itself, so each is counted less one.
        prior += (counts - 0.9) / len(kind) @ (kernels / kernels.sum(1, keepdims=True))
    return priors


def snapped(widths: Indices, jitter: float) -> Doubles:
    """Each becomes the mean of its cluster, which is a hill of their potential. Pulses and gaps differ."""
    result = widths.astype(np.float64)
    for kind in result[::2], result[1::2]:
        values, members, counts = np.unique(kind, return_inverse=True, return_counts=True)
        modes = values
        for _ in range(12):  # mean shift
            pulls = counts * np.exp(-0.5 * ((modes[:, None] - values) / jitter) ** 2)
            modes = pulls @ values / pulls.sum(1)
        clusters = np.cumsum(np.diff(modes, prepend=modes[0]) > jitter)[members]
        kind[:] = (np.bincount(clusters, kind) / np.bincount(clusters))[clusters]
    return result


@summing_kernel
def _posterior(odds: Doubles, hazards: Doubles) -> Doubles:
    """The forward-backward algorithm. A state is off or on, and its age; the oldest may last.

    Each pass keeps only what concerns a run that is just beginning, which gives the chance of an edge there.
    """
    count, ages = len(odds), hazards.shape[1]
    stays = 1 - hazards
    begun, scales = np.empty((count, 2)), np.empty(count)
    now, then = np.zeros((2, ages)), np.zeros((2, ages))
    now[0, -1] = 1
    for t in range(count):
        now, then = then, now
        rises = falls = off = on = 0.0
        for age in range(ages):
            rises += then[0, age] * hazards[0, age]
            falls += then[1, age] * hazards[1, age]
            off += then[0, age]
            on += then[1, age]
        scales[t] = 1 / (off - rises + falls + odds[t] * (on - falls + rises))
        for state in range(2):
            gain = scales[t] * (odds[t] if state else 1.0)
            older, younger, stay = now[state, 1:], then[state], stays[state]
            for age in range(ages - 1):
                older[age] = younger[age] * stay[age] * gain + 1e-200  # denormals are slow
            older[-1] += younger[-1] * stay[-1] * gain
            now[state, 0] = begun[t, state] = (rises if state else falls) * gain
    changes = np.empty(count)
    now[:] = 1
    for t in range(count - 1, -1, -1):
        now, then = then, now
        changes[t] = begun[t, 1] * then[1, 0] - begun[t, 0] * then[0, 0]
        for state in range(2):
            gain = scales[t] * (odds[t] if state else 1.0)
            leaving = then[1 - state, 0] * scales[t] * (1.0 if state else odds[t])
            younger, older, stay, hazard = now[state], then[state, 1:], stays[state], hazards[state]
            for age in range(ages - 1):
                younger[age] = older[age] * stay[age] * gain + hazard[age] * leaving
            younger[-1] = older[-1] * stay[-1] * gain + hazard[-1] * leaving
    for t in range(1, count):
        changes[t] += changes[t - 1]
    return changes


@summing_kernel
def _worst_inside(on: Doubles, bounds: Indices, margin: int) -> Doubles:
    doubts = np.zeros(len(bounds) - 1)
    for run in range(len(doubts)):
        start, stop = bounds[run], bounds[run + 1]
        inset = min(margin, (stop - start - 1) // 2)
        for t in range(max(start + inset, 1), min(stop - max(inset, 0), len(on) - 1)):
            sides = (on[t - 1], on[t + 1]) if inset else (on[t], on[t])  # a glitch does not reach both
            doubts[run] = max(doubts[run], 1 - max(sides) if run % 2 else min(sides))
    return doubts
