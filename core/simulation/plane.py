"""Signals and noise in the I/Q plane, of which the channels are made. A bit carries unit energy."""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import i0e

from pfdemod.core.arrays import Bits, Doubles, Floats


def amplitude_of(db: float) -> float:
    return math.pow(10, db / 20)


def noise_deviation(ebn0_db: float) -> float:
    """Of the noise in one real channel: √(N₀/2) at Eb = 1."""
    return math.sqrt(0.5) / amplitude_of(ebn0_db)


def phasor(degrees: float) -> Doubles:
    return np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])


def squares(x: Doubles) -> Doubles:
    return np.asarray(np.einsum("ij,ij->i", x, x))


def white_noise(n: int, columns: int, deviation: float, rng: Generator) -> Floats:
    noise = rng.standard_normal((n, columns), np.float32)
    noise *= deviation
    return noise


def carrier(n: int, amplitude: float, rng: Generator) -> Floats:
    phase = rng.random(n, np.float32) * np.float32(2 * np.pi)
    return np.column_stack((amplitude * np.cos(phase), amplitude * np.sin(phase)))


def add_antipodal(samples: Floats, bits: Bits, signal: Doubles) -> Floats:
    samples += np.array([-signal, signal], np.float32).take(bits, axis=0)
    return samples


def ring_log_density(x: Doubles, radius: float, sigma: float) -> Doubles:
    """Rice's density in the plane, exp(-(ρ² + A²)/2σ²)·I₀(ρA/σ²), without its constant."""
    rho = np.sqrt(squares(x))
    return np.asarray(np.log(i0e(rho * radius / sigma**2)) - (rho - radius) ** 2 / (2 * sigma**2))
