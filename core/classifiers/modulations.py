"""Six modulations in white noise, and the two entropies of their spectra.

The publication names the modulations but not their parameters: those here are this project's choice.
Frequencies are in cycles a sample.
"""

from typing import Any

import numpy as np

from pfdemod.core.arrays import Doubles

MODULATIONS = ("AM", "FM", "PM", "2ASK", "2FSK", "BPSK")

SAMPLES, SAMPLES_PER_SYMBOL = 256, 8
CARRIER, TONE = 1 / 4, 1 / 64
AM_DEPTH, FM_INDEX, PM_INDEX, FSK_SHIFT = 0.8, 5.0, 1.5, 1 / 8


def signals(modulation: str, count: int, rng: np.random.Generator) -> Doubles:
    """(count, SAMPLES), each of unit power and with its own phases and data."""
    n = np.arange(SAMPLES)
    carrier, message = (2 * np.pi * (frequency * n + rng.random((count, 1))) for frequency in (CARRIER, TONE))
    # As many ones as zeros. Otherwise the data would make the classes overlap at any SNR.
    symbols = rng.permuted(np.tile([0, 1], (count, SAMPLES // SAMPLES_PER_SYMBOL // 2)), axis=1)
    bits = symbols.repeat(SAMPLES_PER_SYMBOL, axis=1)
    laws: dict[str, tuple[Any, Any]] = {
        "AM": (1 + AM_DEPTH * np.cos(message), 0),
        "FM": (1, FM_INDEX * np.sin(message)),
        "PM": (1, PM_INDEX * np.cos(message)),
        "2ASK": (bits, 0),
        "2FSK": (1, 2 * np.pi * FSK_SHIFT * (bits - 0.5) * n),
        "BPSK": (1, np.pi * bits),
    }
    amplitude, phase = laws[modulation]
    waves = amplitude * np.cos(carrier + phase)
    scaled: Doubles = waves / np.sqrt(np.mean(waves**2, axis=1, keepdims=True))
    return scaled


def entropies(waves: Doubles) -> Doubles:
    """(n, 2): Shannon's -Σ p log₂ p and the exponential Σ p·e^(1 - p), where p is the power spectrum."""
    power = np.abs(np.fft.rfft(waves)) ** 2
    p = power / power.sum(axis=1, keepdims=True)
    shannon = -np.sum(p * np.log2(np.maximum(p, 1e-300)), axis=1)
    return np.column_stack([shannon, np.sum(p * np.exp(1 - p), axis=1)])


def observe(count: int, snr_db: float, rng: np.random.Generator) -> Doubles:
    """(modulations, count, 2): the features of `count` noisy signals of each modulation."""
    deviation = 10 ** (-snr_db / 20)
    return np.array(
        [
            entropies(signals(modulation, count, rng) + deviation * rng.standard_normal((count, SAMPLES)))
            for modulation in MODULATIONS
        ]
    )
