"""A search for the likeliest sequence of waveforms when the carrier's phase is unknown.

Per-survivor processing (Raheli, Polydoros and Tzou, 1995): each state keeps the carrier as its own best path
has seen it. A backward pass over the same branch metrics gives the soft values (max-log BCJR).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Bits, Floats, Indices
from pfdemod.core.jit import kernel, summing_kernel

Table = NDArray[np.uint32]  # unsigned, which spares a check on each index


class Trellis(NamedTuple):
    """The first three are (ways, states): the branches that lead into each state."""

    sources: Table
    waveforms: Table  # which one a branch sends
    costs: Floats  # for being unlikely, in units of one symbol's correlation
    bits: Bits  # that each waveform stands for


class Path(NamedTuple):
    """For each symbol."""

    margins: Floats  # by how much the best path with a one beats the best with a zero
    waveforms: Indices  # of the best path


def gains(trellis: Trellis, correlations: IQ, turns: IQ, memory: float) -> Floats:
    """How much each symbol adds to the best path's metric."""
    return _forward(*trellis[:3], correlations, turns, np.float32(1 - 1 / memory))[1]


def best_path(trellis: Trellis, correlations: IQ, turns: IQ, memory: float) -> Indices:
    """The waveforms that `search` would give, for less work."""
    *_, metrics, choices = _forward(*trellis[:3], correlations, turns, np.float32(1 - 1 / memory))
    return _trace_back(trellis.sources, trellis.waveforms, choices, int(metrics[-1].argmax()))


def search(trellis: Trellis, correlations: IQ, turns: IQ, memory: float) -> Path:
    """correlations: (symbols, waveforms), each waveform starting at a phase of zero
    turns:        (waveforms,), the phasor at which each ends
    memory:       the symbols over which a survivor averages the carrier
    """
    branches, _, metrics, _ = _forward(*trellis[:3], correlations, turns, np.float32(1 - 1 / memory))
    return Path(*_backward(trellis.sources, trellis.waveforms, trellis.bits, branches, metrics))


@summing_kernel
def _forward(
    sources: Table, waveforms: Table, costs: Floats, correlations: IQ, turns: IQ, kept: np.float32
) -> tuple[Floats, Floats, Floats, Bits]:
    """A branch with correlation c adds |z + c| - |z| to a survivor whose carrier is z.

    Returns each branch's metric, each symbol's gain, the states' metrics ahead of each symbol, and the way
    by which each survivor came.
    """
    (ways, states), count = sources.shape, len(correlations)
    branches, choices = np.empty((count, ways, states), np.float32), np.empty((count, states), np.uint8)
    metrics, gained = np.zeros((count + 1, states), np.float32), np.empty(count, np.float32)
    carriers, sizes = np.zeros(states, np.complex64), np.zeros(states, np.float32)
    new_carriers, new_sizes = carriers.copy(), sizes.copy()
    for k in range(count):
        highest = np.float32(-np.inf)
        for state in range(states):
            best, chosen = np.float32(-np.inf), np.uint32(0)
            for way in range(ways):
                source = sources[way, state]
                z = carriers[source] + correlations[k, waveforms[way, state]]
                branch = np.sqrt(z.real * z.real + z.imag * z.imag) - sizes[source] - costs[way, state]
                branches[k, way, state] = branch
                total = metrics[k, source] + branch
                chosen += np.uint32(total > best) * (np.uint32(way) - chosen)  # a jump would be mispredicted
                best = max(best, total)
            source, waveform = sources[chosen, state], waveforms[chosen, state]
            z = (carriers[source] + correlations[k, waveform]) * turns[waveform]
            new_carriers[state] = complex(kept * z.real, kept * z.imag)
            new_sizes[state] = kept * (branches[k, chosen, state] + sizes[source] + costs[chosen, state])
            metrics[k + 1, state], choices[k, state], highest = best, chosen, max(highest, best)
        for state in range(states):
            metrics[k + 1, state] -= highest
            carriers[state], sizes[state] = new_carriers[state], new_sizes[state]
        gained[k] = highest
    return branches, gained, metrics, choices


@kernel
def _trace_back(sources: Table, waveforms: Table, choices: Bits, state: int) -> Indices:
    path = np.empty(len(choices), np.int64)
    for k in range(len(choices) - 1, -1, -1):
        path[k], state = waveforms[choices[k, state], state], sources[choices[k, state], state]
    return path


@summing_kernel
def _backward(
    sources: Table, waveforms: Table, bits: Bits, branches: Floats, metrics: Floats
) -> tuple[Floats, Indices]:
    count, ways, states = branches.shape
    margins, path = np.empty(count, np.float32), np.zeros(count, np.int64)
    ahead, earlier = np.zeros(states, np.float32), np.empty(states, np.float32)
    for k in range(count - 1, -1, -1):
        earlier[:] = -np.inf
        one = zero = never = np.float32(-np.inf)
        for way in range(ways):
            for state in range(states):
                source, waveform = sources[way, state], waveforms[way, state]
                onward = branches[k, way, state] + ahead[state]
                earlier[source] = max(earlier[source], onward)
                total = metrics[k, source] + onward
                path[k] = waveform if total > max(one, zero) else path[k]
                one = max(one, total if bits[waveform] else never)
                zero = max(zero, never if bits[waveform] else total)
        margins[k] = one - zero
        for state in range(states):
            ahead[state] = earlier[state] - max(one, zero)
    return margins, path
