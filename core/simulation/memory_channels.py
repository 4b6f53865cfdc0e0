"""Channels in which a sample depends on those before it, each with the best possible decision beside it.

    y[n] = response(newest bits) + interference[n] + r[n]          r[n] = pole r[n - 1] + e[n]

The interference has one mood or two, which set what it adds and the deviation of the white noise e.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.decision.settings import require_whole
from pfdemod.core.simulation.channels import Channel
from pfdemod.core.simulation.plane import amplitude_of, noise_deviation
from pfdemod.core.simulation.posterior import posterior_llr

Complexes = NDArray[np.complex128]

# Symbols, over which a channel's past fades by a factor of e or more. After a page of a stream, less is
# left of it than single precision holds.
LONGEST_MEMORY = 1000
MAX_DELAY = 4  # the best decision costs twice as much with each symbol more
MAX_CARRIERS = 16
_GOLDEN = (3 - math.sqrt(5)) / 2  # steps of this many cycles never meet, and leave no wide gap


@dataclass(frozen=True, kw_only=True)
class ChannelWithMemory(Channel):
    """`transmit`, `llr` and `bayes` take a stream from its first symbol on. Zeros were sent before that."""

    ebn0_db: float

    def transmit(self, bits: Bits, rng: Generator) -> Floats:
        return self.shape(bits, self.dice(len(bits), rng), 0)

    def dice(self, n: int, rng: Generator) -> Doubles:
        """All that is random, and independent from symbol to symbol: two normals and a uniform."""
        return np.column_stack((rng.standard_normal((n, 2)), rng.random(n)))

    def shape(self, bits: Bits, dice: Doubles, start: int) -> Floats:
        """What arrives with these dice, if `start` is the stream index of `bits[0]`."""
        if not len(bits):
            return np.empty((0, 2), np.float32)
        rows, means, moods = np.arange(len(bits)), self._means, self._moods(dice[:, 2])
        patterns = np.convolve(bits, 2 ** np.arange(len(means).bit_length() - 1))[: len(bits)]
        noise = lfilter([1], [1, -self._pole], self._deviations[moods] * (dice[:, 0] + 1j * dice[:, 1]))
        samples = means[patterns] + self._interference(start + rows.astype(np.float64))[rows, moods] + noise
        return np.column_stack((samples.real, samples.imag)).astype(np.float32)

    def llr(self, samples: Floats, lookahead: int = 0) -> Doubles:
        """Of a receiver that is told the whole channel, and sees this many samples beyond a bit's own."""
        means, pole, variances = self._means, self._pole, self._deviations**2
        left = (samples @ [1, 1j])[:, None] - self._interference(np.arange(len(samples), dtype=np.float64))
        left -= pole * np.vstack((np.full((1, len(variances)), means[0]), left))[:-1]
        means = means - pole * means[np.arange(len(means)) >> 1]
        logs = -(np.abs(left[:, None] - means[:, None]) ** 2) / (2 * variances) - np.log(variances)
        moods = self._renewal * self._shares + (1 - self._renewal) * np.eye(len(variances))
        return posterior_llr(logs, moods, self._shares, lookahead)

    def bayes(self, samples: Floats, lookahead: int = 0) -> Bits:
        return (self.llr(samples, lookahead) > 0).view(np.uint8)

    @property
    def _means(self) -> Complexes:
        """The response to each pattern of bits, with the newest as the lowest."""
        return _through(1)

    @property
    def _pole(self) -> complex:
        """With one, a pattern has to hold a bit more than its response needs."""
        return 0

    @property
    def _shares(self) -> Doubles:
        """Of the symbols, in each mood."""
        return np.ones(1)

    @property
    def _renewal(self) -> float:
        """The chance that the mood is drawn anew at a symbol."""
        return 1

    @property
    def _deviations(self) -> Doubles:
        return np.full(len(self._shares), noise_deviation(self.ebn0_db))

    def _interference(self, time: Doubles) -> Complexes:
        """(n, moods)"""
        return np.zeros((len(time), len(self._shares)), np.complex128)

    def _moods(self, uniform: Doubles) -> NDArray[np.intp]:
        chances = uniform / self._renewal
        chances[0] = chances[0] if chances[0] < 1 else (uniform[0] - self._renewal) / (1 - self._renewal)
        last_drawn = np.maximum.accumulate(np.arange(len(chances)) * (chances < 1))
        return np.cumsum(self._shares)[:-1].searchsorted(chances[last_drawn])


def _through(*taps: complex) -> Complexes:
    signs = 2 * (np.arange(2 ** len(taps))[:, None] >> np.arange(len(taps)) & 1) - 1
    return np.asarray(signs @ taps, np.complex128)


def _turned(cycles: Doubles) -> Complexes:
    return np.asarray(np.exp(2j * np.pi * (cycles % 1)), np.complex128)


@dataclass(frozen=True, kw_only=True)
class Carriers(ChannelWithMemory):
    """The first turns by `cycles` a symbol, and that grows by `drift`. Each other is 6 dB under the last."""

    ebn0_db: float = 6.0
    interference_db: float = 10.0
    cycles: float = 0.11
    drift: float = 0.0
    carriers: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("cycles", -0.5, 0.5)
        self._require("drift", -1e-3, 1e-3)
        require_whole("carriers", self.carriers, 1, MAX_CARRIERS)

    def _interference(self, time: Doubles) -> Complexes:
        each, time = np.arange(self.carriers), time[:, None]
        phasors = _turned((self.cycles + _GOLDEN * each) * time + self.drift / 2 * time**2)
        return np.asarray(phasors @ (amplitude_of(self.interference_db) / 2.0 ** each[:, None]))


@dataclass(frozen=True, kw_only=True)
class NarrowNoise(ChannelWithMemory):
    """White noise of `ebn0_db`, through a resonance at `cycles` that raises it to `interference_db`."""

    ebn0_db: float = 4.0
    interference_db: float = 12.0
    cycles: float = -0.17

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("cycles", -0.5, 0.5)
        most_gain_db = round(10 * math.log10(LONGEST_MEMORY / 2))
        self._require("interference_db", -self.ebn0_db, most_gain_db - self.ebn0_db)

    @property
    def _means(self) -> Complexes:
        return _through(1, 0)

    @property
    def _pole(self) -> complex:
        gain = amplitude_of(self.interference_db + self.ebn0_db) ** 2
        return cmath.rect(math.sqrt(1 - 1 / gain), 2 * math.pi * self.cycles)


@dataclass(frozen=True, kw_only=True)
class Echo(ChannelWithMemory):
    """A second path, `delay` symbols longer. Eb is that of the first."""

    ebn0_db: float = 6.0
    echo_db: float = -3.0
    delay: int = 2
    phase_deg: float = 30.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("delay", self.delay, 1, MAX_DELAY)

    @property
    def _means(self) -> Complexes:
        echo = cmath.rect(amplitude_of(self.echo_db), math.radians(self.phase_deg))
        return _through(1, *[0] * (self.delay - 1), echo)


@dataclass(frozen=True, kw_only=True)
class Smeared(ChannelWithMemory):
    """Each bit is spread over three symbols as (smear, 1, smear), and then bent by tanh(drive x)."""

    ebn0_db: float = 8.0
    smear: float = 0.6
    drive: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("smear", 0, 1)
        self._require("drive", 0, 100)

    @property
    def _means(self) -> Complexes:
        means = _through(self.smear, 1, self.smear)
        bent = np.tanh(self.drive * means) if self.drive > 1e-9 else means
        return np.asarray(bent / math.sqrt(np.mean(np.abs(bent) ** 2)), np.complex128)


@dataclass(frozen=True, kw_only=True)
class Product(ChannelWithMemory):
    """An echo of the product of the bits one and three symbols back, which no correlation shows."""

    ebn0_db: float = 6.0
    echo_db: float = -2.0

    @property
    def _means(self) -> Complexes:
        return _through(1, 0, 0, 0) + amplitude_of(self.echo_db) * _through(0, 1, 0, 0) * _through(0, 0, 0, 1)


@dataclass(frozen=True, kw_only=True)
class _SometimesLoud(ChannelWithMemory):
    """White noise of `interference_db` joins in, for a share `probability` of the symbols."""

    interference_db: float
    probability: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("probability", 0, 0.5)

    @property
    def _shares(self) -> Doubles:
        return np.array([1 - self.probability, self.probability])

    @property
    def _deviations(self) -> Doubles:
        return np.hypot(noise_deviation(self.ebn0_db), [0, noise_deviation(-self.interference_db)])


@dataclass(frozen=True, kw_only=True)
class EchoWithImpulses(_SometimesLoud, Echo):
    ebn0_db: float = 7.0
    interference_db: float = 20.0
    probability: float = 0.01


@dataclass(frozen=True, kw_only=True)
class Bursts(_SometimesLoud):
    """Gilbert and Elliott's channel. A burst lasts `length` symbols on average."""

    ebn0_db: float = 7.0
    interference_db: float = 12.0
    probability: float = 0.04
    length: float = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("length", 2, LONGEST_MEMORY)

    @property
    def _renewal(self) -> float:
        return 1 / (self.length * (1 - self.probability))


@dataclass(frozen=True, kw_only=True)
class OffFrequency(ChannelWithMemory):
    """A BPSK neighbour whose phase turns by `cycles` a symbol. Its bit is the mood."""

    ebn0_db: float = 10.0
    interference_db: float = 3.0
    cycles: float = 0.002

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("cycles", -0.5, 0.5)

    @property
    def _shares(self) -> Doubles:
        return np.full(2, 0.5)

    def _interference(self, time: Doubles) -> Complexes:
        return np.outer(_turned(self.cycles * time), [-1, 1]) * amplitude_of(self.interference_db)


MEMORY_CHANNELS: dict[str, ChannelWithMemory] = {
    "steady-tone": Carriers(),
    "drifting-tone": Carriers(drift=1e-7),
    "several-tones": Carriers(interference_db=16, carriers=4),
    "narrow-noise": NarrowNoise(),
    "echo": Echo(),
    "echo-impulses": EchoWithImpulses(),
    "smeared": Smeared(),
    "clipped": Smeared(drive=1.0),
    "product": Product(),
    "bursts": Bursts(),
    "off-frequency": OffFrequency(),
}
