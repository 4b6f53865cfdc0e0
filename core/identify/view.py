"""An emission as each kind of receiver would see it. The families share this work. Frequencies are in Hz."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.smoothing import TINY, local_power
from pfdemod.core.identify.cyclic import Line, Whitened, clock_lines
from pfdemod.core.identify.relief import Hump, find_hump

LOWEST_BAUD, HIGHEST_BAUD = 300, 250_000
BEYOND_NOISE = 24.0  # a prominence that noise reaches in about one look of a hundred, over all bauds
LEVEL_SECONDS = 0.01
SAME_BAUD, MOST_HARMONICS = 0.007, 6
STEADY = 0.85  # of its median, that an envelope keeps for nine tenths of the time
WIDEST_FM = 48  # bauds


class View:
    """`samples` is (n,): real audio, or I/Q. `emission` says what the detector has measured of them."""

    def __init__(self, samples: NDArray[Any], rate: float, emission: Emission) -> None:
        self.emission, self.seconds, self.is_audio = emission, len(samples) / rate, samples.dtype.kind == "f"
        samples = samples - samples.mean() if self.is_audio else samples
        power = np.square(np.abs(samples))
        level = local_power(power, max(int(rate * LEVEL_SECONDS), 8)) + np.float32(1e-3 * power.mean() + TINY)
        self.spectrum = Whitened(samples / np.sqrt(level), rate)
        self.band = Hump(emission.centre or 0, emission.width) if emission.width else find_hump(samples, rate)

    @cached_property
    def _baseband(self) -> tuple[IQ, float]:
        return baseband(self.spectrum, self.band)

    @cached_property
    def is_steady(self) -> bool:
        """Whether its envelope is plainly constant, as FM's is."""
        low, middle = np.quantile(np.abs(self._baseband[0][::7]), (0.1, 0.5))
        return not self.is_audio and bool(low > STEADY * middle)

    @cached_property
    def audio(self) -> Whitened:
        """What an FM receiver gives."""
        return self.spectrum if self.is_audio else discriminated(*self._baseband)

    @cached_property
    def audio_lines(self) -> list[Line]:
        if self.is_audio:
            return lines_about(self.audio, 0, LOWEST_BAUD, 0.8 * self.audio.rate)
        return lines_about(self.audio, 0, self.band.width / WIDEST_FM, 1.4 * self.band.width)

    @cached_property
    def band_lines(self) -> list[Line]:
        """Between the edges of its own band."""
        return lines_about(self.spectrum, self.band.centre, self.band.width / 3, 2 * self.band.width)

    @cached_property
    def audio_carrier(self) -> float | None:
        """BPSK and MSK have their strongest line at twice their carrier."""
        line = max(self.audio_lines, key=lambda each: each.prominence, default=None)
        return line.baud / 2 if line and line.prominence > BEYOND_NOISE else None


def lines_about(spectrum: Whitened, centre: float, lowest: float, highest: float) -> list[Line]:
    return list(clock_lines(spectrum, centre, max(lowest, LOWEST_BAUD), min(highest, HIGHEST_BAUD)))


def fundamental(lines: list[Line]) -> list[Line]:
    """The highest frequency of which every plain line is a multiple, if there is one."""
    plain = sorted(line for line in lines if line.prominence > BEYOND_NOISE)
    for divisor in range(1, MOST_HARMONICS if plain else 0):
        if all(harmonic(line.baud, plain[0].baud / divisor) for line in plain):
            times = harmonic(plain[-1].baud, plain[0].baud / divisor)
            return [Line(plain[-1].baud / times, max(line.prominence for line in plain))]
    return []


def harmonic(frequency: float, fundamental: float) -> int:
    """Which one it is, or 0."""
    times = round(frequency / fundamental)
    return times * (abs(frequency - times * fundamental) < SAME_BAUD * frequency)


def baseband(spectrum: Whitened, band: Hump) -> tuple[IQ, float]:
    """The band's samples, in which it lies at the middle frequency; and their rate."""
    size = 2 * fft.next_fast_len(int(1.5 * band.width / spectrum.spacing) + 2, real=True)
    return spectrum.band(band.centre, 0.85 * band.width, size, whitened=False), size * spectrum.spacing


def discriminated(signal: IQ, rate: float) -> Whitened:
    """Of a `baseband`. Without a limiter a discriminator has no clicks, and fades gently into the noise."""
    turned = signal * np.roll(signal, 1).conj()
    return Whitened(-turned.imag / local_power(np.abs(turned), 64), rate)
