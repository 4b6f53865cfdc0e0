"""Channels at one sample per symbol, each with the best possible decision beside it.

    bits = random_bits(10_000, rng)
    samples = CHANNELS["tone"].transmit(bits, rng)
    best = CHANNELS["tone"].bayes(samples)

Apart from the published model, a bit carries unit energy and columns are I and Q.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.plane import (
    add_antipodal,
    amplitude_of,
    carrier,
    noise_deviation,
    phasor,
    ring_log_density,
    squares,
    white_noise,
)

MAX_DB = 120.0


def random_bits(n: int, rng: Generator) -> Bits:
    return np.unpackbits(rng.integers(0, 256, -(-n // 8), np.uint8), count=n)


@dataclass(frozen=True, kw_only=True)
class Channel(ABC):
    channels: ClassVar[int] = 2  # reals per symbol

    def __post_init__(self) -> None:
        for field in fields(self):
            limit = MAX_DB if field.name.endswith("_db") else 1e9
            self._require(field.name, -limit, limit)

    @abstractmethod
    def transmit(self, bits: Bits, rng: Generator) -> Floats:
        """What arrives for (n,) bits: (n, channels)."""

    @abstractmethod
    def llr(self, samples: Floats) -> Doubles:
        """The true ln p(x|1)/p(x|0)."""

    def bayes(self, samples: Floats) -> Bits:
        """The decisions that no receiver beats on average."""
        return (self.llr(samples) > 0).view(np.uint8)

    def draw(self, n: int, rng: Generator) -> tuple[Floats, Bits]:
        """Samples for n random bits, and the bits."""
        bits = random_bits(n, rng)
        return self.transmit(bits, rng), bits

    def _require(self, name: str, low: float, high: float) -> None:
        value = getattr(self, name)
        if not low <= value <= high:
            raise SettingsError(f"{name} = {value!r} must be from {low:g} to {high:g}")


@dataclass(frozen=True, kw_only=True)
class LinearChannel(Channel):
    """Bits at ±signal in Gaussian noise: the best decision is a linear one."""

    @property
    @abstractmethod
    def signal(self) -> Doubles:
        """(channels,)"""

    @property
    @abstractmethod
    def mixing(self) -> Doubles:
        """(sources, channels): how each independent unit noise source reaches each channel."""

    @property
    def best_accuracy(self) -> float:
        """Φ(½·√(mᵀS⁻¹m)), m being the step from a zero to a one."""
        return float(ndtr(math.sqrt(self.signal @ self._weights)))

    def transmit(self, bits: Bits, rng: Generator) -> Floats:
        samples = white_noise(len(bits), len(self.mixing), 1, rng) @ self.mixing.astype(np.float32)
        return add_antipodal(samples, bits, self.signal)

    def llr(self, samples: Floats) -> Doubles:
        return 2 * (samples @ self._weights)

    @property
    def _weights(self) -> Doubles:
        covariance = self.mixing.T @ self.mixing
        # A trace of noise in every direction gives the right limit where the covariance is singular.
        floor = 1e-14 * np.trace(covariance) * np.eye(self.channels)
        return np.asarray(np.linalg.solve(covariance + floor, self.signal), np.float64)


@dataclass(frozen=True, kw_only=True)
class Published(LinearChannel):
    """Troickiy and Yakubov's model: y₁ = aξ/2 + ε + ζ, y₂ = bξ/2 + η + hζ, with ξ = ±1.

    ε and η have deviation `sigma` and correlation r. ζ has `zeta` times that deviation.
    """

    a: float = 1.0
    b: float = 2.0
    h: float = 1.0
    r: float = 0.9
    sigma: float = 2.5
    zeta: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("r", -1, 1)
        self._require("sigma", 1e-9, 1e9)
        self._require("zeta", 0, 1e6)

    @property
    def signal(self) -> Doubles:
        return np.array([self.a / 2, self.b / 2])

    @property
    def mixing(self) -> Doubles:
        shared, own, common = [1, self.r], [0, math.sqrt(1 - self.r**2)], [self.zeta, self.zeta * self.h]
        return self.sigma * np.array([shared, own, common], np.float64)


@dataclass(frozen=True, kw_only=True)
class Gaussian(LinearChannel):
    """BPSK in white noise. The default gives one error in 1,000."""

    ebn0_db: float = 6.8

    @property
    def signal(self) -> Doubles:
        return phasor(0)

    @property
    def mixing(self) -> Doubles:
        return noise_deviation(self.ebn0_db) * np.eye(2)


@dataclass(frozen=True, kw_only=True)
class TwoAntennas(LinearChannel):
    """BPSK on two antennas, under a Gaussian jammer from another direction.

    The jammer's phase step from one antenna to the other exceeds the signal's by `phase_deg`.
    """

    channels: ClassVar[int] = 4
    ebn0_db: float = 7.0
    interference_db: float = 30.0
    phase_deg: float = 90.0

    @property
    def signal(self) -> Doubles:
        return np.concatenate((phasor(0), phasor(0)))

    @property
    def mixing(self) -> Doubles:
        jammer = [np.concatenate((phasor(part), phasor(part + self.phase_deg))) for part in (0, 90)]
        strength = amplitude_of(self.interference_db) / math.sqrt(2)
        return np.vstack((noise_deviation(self.ebn0_db) * np.eye(4), strength * np.array(jammer)))


@dataclass(frozen=True, kw_only=True)
class Interfered(Channel):
    """BPSK in white noise and an interference that is not Gaussian."""

    ebn0_db: float
    interference_db: float

    def transmit(self, bits: Bits, rng: Generator) -> Floats:
        samples = white_noise(len(bits), 2, noise_deviation(self.ebn0_db), rng)
        self._interfere(samples, rng)
        return add_antipodal(samples, bits, phasor(0))

    def llr(self, samples: Floats) -> Doubles:
        return self._log_density(samples - phasor(0)) - self._log_density(samples + phasor(0))

    @abstractmethod
    def _interfere(self, samples: Floats, rng: Generator) -> None:
        """Add the interference in place."""

    @abstractmethod
    def _log_density(self, x: Doubles) -> Doubles:
        """Of noise and interference together, up to a constant."""


@dataclass(frozen=True, kw_only=True)
class CoChannel(Interfered):
    """A stronger BPSK neighbour on the same frequency, `phase_deg` away in phase."""

    ebn0_db: float = 8.0
    interference_db: float = 5.0
    phase_deg: float = 15.0

    @property
    def _neighbour(self) -> Doubles:
        return amplitude_of(self.interference_db) * phasor(self.phase_deg)

    def _interfere(self, samples: Floats, rng: Generator) -> None:
        add_antipodal(samples, random_bits(len(samples), rng), self._neighbour)

    def _log_density(self, x: Doubles) -> Doubles:
        scale = -0.5 / noise_deviation(self.ebn0_db) ** 2
        above, below = (scale * squares(x + sign * self._neighbour) for sign in (-1, 1))
        return np.asarray(np.logaddexp(above, below))


@dataclass(frozen=True, kw_only=True)
class Tone(Interfered):
    """An unmodulated carrier off our frequency, so that each symbol meets it at another phase."""

    ebn0_db: float = 18.0
    interference_db: float = 5.0

    def _interfere(self, samples: Floats, rng: Generator) -> None:
        samples += carrier(len(samples), amplitude_of(self.interference_db), rng)

    def _log_density(self, x: Doubles) -> Doubles:
        return ring_log_density(x, amplitude_of(self.interference_db), noise_deviation(self.ebn0_db))


@dataclass(frozen=True, kw_only=True)
class Impulses(Interfered):
    """Gaussian bursts along the direction `phase_deg`, which hit a symbol with the given probability."""

    ebn0_db: float = 7.0
    interference_db: float = 26.0
    phase_deg: float = 40.0
    probability: float = 0.08

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("probability", 1e-9, 1 - 1e-9)

    def _interfere(self, samples: Floats, rng: Generator) -> None:
        hit = np.flatnonzero(rng.random(len(samples), np.float32) < self.probability)
        samples[hit] += white_noise(len(hit), 1, amplitude_of(self.interference_db), rng) * phasor(
            self.phase_deg
        )

    def _log_density(self, x: Doubles) -> Doubles:
        along, across = x @ phasor(self.phase_deg), x @ phasor(self.phase_deg + 90)
        calm = noise_deviation(self.ebn0_db) ** 2
        loud = calm + amplitude_of(self.interference_db) ** 2
        spared, hit = (
            math.log(weight / math.sqrt(variance)) - along**2 / (2 * variance)
            for weight, variance in ((1 - self.probability, calm), (self.probability, loud))
        )
        return np.asarray(np.logaddexp(spared, hit) - across**2 / (2 * calm))


@dataclass(frozen=True, kw_only=True)
class OnOffKeyed(Channel):
    """A one is a carrier of unknown phase and a zero is silence: the classes share their mean."""

    ebn0_db: float = 10.0
    _ON: ClassVar[float] = math.sqrt(2)

    def transmit(self, bits: Bits, rng: Generator) -> Floats:
        samples = white_noise(len(bits), 2, noise_deviation(self.ebn0_db), rng)
        samples += carrier(len(bits), self._ON, rng) * bits[:, None]
        return samples

    def llr(self, samples: Floats) -> Doubles:
        x, sigma = samples.astype(np.float64), noise_deviation(self.ebn0_db)
        return ring_log_density(x, self._ON, sigma) - ring_log_density(x, 0, sigma)


CHANNELS: dict[str, Channel] = {
    "published": Published(),
    "gaussian": Gaussian(),
    "jammer": Published(a=1.5, b=-1.0, h=1.0, r=0.0, sigma=0.3, zeta=100.0),
    "co-channel": CoChannel(),
    "tone": Tone(),
    "impulses": Impulses(),
    "ook": OnOffKeyed(),
    "two-antennas": TwoAntennas(),
}
