"""Following a spectral line that drifts, comes and goes. Both the clock and the carrier are such lines."""

from collections.abc import Sequence

import numpy as np

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.averaging import BLOCK, STEP, adaptive_mean, block_means
from pfdemod.core.dsp.ridge import overruled, spectrogram, steady_frequency, sweep
from pfdemod.core.jit import kernel, summing_kernel


def follow(line: IQ, limit: float, hop: int, spans: Sequence[int], expected: float = 0) -> Doubles:
    """The phase, in turns, of the strongest line within ±`limit` cycles a sample.

    Its frequency is measured as often as every `hop` samples, and if it is faint, sought near the `expected`.
    Its phase is averaged adaptively over `spans`, each a quarter of the last.
    """
    found = np.full(len(line) // hop + 2, steady_frequency(line, limit, expected))
    if len(line) >= STEP * STEP * hop:
        found = overruled(found, spectrogram(line, limit, STEP * hop), STEP * hop, STEP)
    return _phase(line, overruled(found, spectrogram(line, limit, hop), hop), hop, spans)


def follow_sweep(line: IQ, limit: float, hop: int, spans: Sequence[int]) -> Doubles:
    """The same for a line that may sweep, which would smear in a long window if that were not undone."""
    powers, long_hop = spectrogram(line, limit, hop), STEP * hop // BLOCK
    found = sweep(powers, hop)
    rest = spectrogram(block_means(turn_back(line, _integral(found, hop, len(line)))), 0.5, long_hop)
    found += overruled(np.zeros_like(found), rest, long_hop, STEP) / BLOCK
    return _phase(line, overruled(found, powers, hop), hop, spans)


def _phase(line: IQ, frequencies: Doubles, hop: int, spans: Sequence[int]) -> Doubles:
    """Samples are averaged in pairs, for speed."""
    turns = _integral(frequencies, hop, len(line))
    rest = turn_back(line, turns)
    pairs = rest[::2].copy()
    pairs[: len(rest) // 2] += rest[1::2]
    fine = unwrapped_turns(adaptive_mean(pairs, np.ones(len(pairs), np.float32), spans[-1] // 2, len(spans)))
    turns[::2] += fine
    turns[1::2] += fine[: len(rest) // 2]
    return turns


@kernel
def _integral(frequencies: Doubles, hop: int, length: int) -> Doubles:
    """The running sum of a frequency that goes in straight lines from each of these to the next."""
    turns, total = np.empty((len(frequencies) - 1, hop)), 0.0
    for row in range(len(turns)):
        start, slope = frequencies[row], (frequencies[row + 1] - frequencies[row]) / hop
        for n in range(hop):
            turns[row, n] = total + n * (start + slope * n / 2)
        total += hop * (start + slope * hop / 2)
    return turns.ravel()[:length]


def turn_back(z: IQ, turns: Doubles) -> IQ:
    """z·exp(-2πj·turns), many times quicker than numpy's complex exponential."""
    return z * _phasors(np.ascontiguousarray(turns, np.float64).ravel()).reshape(turns.shape)


@summing_kernel
def _phasors(turns: Doubles) -> IQ:
    """From the sine and cosine of a quarter of the angle, by Taylor's series, doubled twice."""
    out, one, two = np.empty(len(turns), np.complex64), np.float32(1), np.float32(2)
    for n in range(len(turns)):
        x = np.float32((np.rint(turns[n]) - turns[n]) * (np.pi / 2))
        y = x * x
        sin = x * (
            one - y * np.float32(1 / 6) * (one - y * np.float32(1 / 20) * (one - y * np.float32(1 / 42)))
        )
        cos = np.sqrt(one - sin * sin)
        sin, cos = two * sin * cos, one - two * sin * sin
        out[n] = complex(one - two * sin * sin, two * sin * cos)
    return out


def unwrapped_turns(z: IQ) -> Doubles:
    turns = np.angle(z).astype(np.float64) / (2 * np.pi)
    turns[1:] -= np.rint(turns[1:] - turns[:-1]).cumsum()
    return turns
