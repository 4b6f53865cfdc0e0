"""What a search's decisions tell of the sender.

`bare` is the signal with their modulation taken off, as (symbols, steps). It should be a plain carrier.
"""

from collections.abc import Iterable

import numpy as np

from pfdemod.core.arrays import IQ, Doubles, Indices
from pfdemod.core.dsp.smoothing import TINY, Signal, smooth, unit
from pfdemod.core.modems.phase.models import PhaseModel

CARRIER_SPAN = 300  # symbols
RIDGE = 1e-6
AS_GOOD = 0.004  # a share of the correlation: 0.03 dB


def carrier_misses(bare: IQ, span: int) -> Doubles:
    """Its frequency in bauds, from products of means over `span` symbols: a wrong symbol spoils few."""
    near, lag = smooth(_sums(bare), span), 2 * span - 1
    turned = np.zeros_like(near)
    turned[span - 1 : -span] = near[lag:] * near[:-lag].conj()
    return np.angle(smooth(turned, CARRIER_SPAN)).astype(np.float64) / (2 * np.pi * lag)


def refit(model: PhaseModel, waveforms: Indices, bare: IQ, memory: int) -> tuple[PhaseModel, Doubles]:
    """One step of Gauss-Newton on its phase, for the model and for how late each symbol comes."""
    (count, steps), samples = bare.shape, bare.ravel()
    span, along = memory * steps, np.linspace(-1, 1, count, dtype=np.float32)
    *slopes, delay = model.slopes(waveforms, steps)
    # What is slow cannot be told from the carrier.
    rows = np.stack([row - smooth(row, span) for row in (*slopes, delay, delay * along.repeat(steps))])
    seen = samples * smooth(samples, span).conj()
    power = float(seen.real.sum() - np.vdot(samples, samples).real / span) / len(samples)  # less the noise's
    rows, errors = rows[:, span:-span], seen.imag[span:-span] / (2 * np.pi * abs(power) + TINY)
    stiffness = len(errors) * (RIDGE + np.array([*(each.stiffness for each in model.learned.values()), 0, 0]))
    normal, wanted = np.einsum("in,jn", rows, rows), np.einsum("in,n", rows, errors)  # which spares BLAS
    *changes, late, stretch = np.linalg.solve(normal + np.diag(stiffness), wanted)
    return model.moved(changes).retuned(waveforms), late + stretch * along.astype(np.float64)


def best_memory(bare: IQ, memories: Iterable[int]) -> int:
    """The longest with which the past foretells each symbol's phase as well as with any."""
    sums = _inner(_sums(bare))

    def foretold(memory: int) -> float:
        weights = (1 - 1 / memory) ** np.arange(3 * memory, dtype=np.float32)
        past = np.asarray(np.convolve(sums, weights), np.complex64)[: len(sums) - 1]
        return float((unit(past).conj() @ sums[1:]).real)

    scores = {memory: foretold(memory) for memory in memories}
    best = max(scores.values())
    return max(memory for memory, score in scores.items() if score >= best - AS_GOOD * abs(best))


def misfit(bare: IQ, memory: int) -> float:
    """The variance of its phase that noise does not explain, in square radians.

    Noise scatters the samples as far along the carrier as across it. A wrong phase does so only across.
    """
    carrier = smooth(bare.ravel(), memory * bare.shape[1])
    scatter, size = _inner((bare.ravel() - carrier) * unit(carrier).conj()), _inner(np.abs(carrier))
    return -float((scatter @ scatter).real / (size @ size + TINY))


def _sums(bare: IQ) -> IQ:
    sums: IQ = np.einsum("ks->k", bare)
    return sums


def _inner(x: Signal) -> Signal:
    """Without the ends, which may be noise."""
    return x[len(x) // 12 : len(x) - len(x) // 12]
