"""One piece for each modulation: its pulse, its band, and how the shaped symbols move the carrier."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles
from pfdemod.core.simulation.pulses import blurred_rectangle, root_raised_cosine

Wave = NDArray[np.complex128] | Doubles

GAUSSIAN_BLUR = math.sqrt(math.log(2)) / (2 * math.pi * 0.5)  # BT = 0.5
SWITCH_BLUR = 0.01  # AFSK's tones switch all but at once


@dataclass(frozen=True)
class Carrier:
    """The bare carrier over a stretch of samples."""

    seconds: Doubles
    offset_hz: float
    drift_hz_per_s: float

    @property
    def hertz(self) -> Doubles:
        return self.offset_hz + self.drift_hz_per_s * self.seconds

    @property
    def turns(self) -> Doubles:
        return (self.offset_hz + self.drift_hz_per_s * self.seconds / 2) * self.seconds


class Integrator:
    """Hertz in, turns of phase out, carried on from call to call."""

    def __init__(self, sample_rate: float) -> None:
        self._sample_rate, self._turns = sample_rate, 0.0

    def __call__(self, hertz: Doubles) -> Doubles:
        turns = np.cumsum(np.concatenate(([self._turns], hertz / self._sample_rate)))
        self._turns = turns[-1]
        return turns[1:]


class Keying(Protocol):
    pulse: Doubles
    edges_hz: tuple[float, float]  # of the band, when the carrier has no offset

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        """The signal at unit power. `power_on` falls from 1 to 0 in a pause, and so does `baseband`."""


def phasor(turns: Doubles) -> NDArray[np.complex128]:
    return np.asarray(np.exp(2j * np.pi * turns))


class Bpsk:
    def __init__(self, baud: float, rolloff: float) -> None:
        self.pulse = root_raised_cosine(rolloff)
        self.edges_hz = _either_side(baud * (1 + rolloff) / 2)

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        return baseband * phasor(carrier.turns)


class Ook:
    def __init__(self, baud: float) -> None:
        self.pulse = blurred_rectangle(GAUSSIAN_BLUR / 2)
        self.edges_hz = _either_side(baud)

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        return (power_on + baseband) * math.sqrt(0.5) * phasor(carrier.turns)


class Fsk:
    def __init__(self, baud: float, deviation_hz: float, sample_rate: float) -> None:
        self.pulse = blurred_rectangle(GAUSSIAN_BLUR)
        self.edges_hz = _either_side(deviation_hz + baud / 2)
        self._deviation_hz, self._integrate = deviation_hz, Integrator(sample_rate)

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        return power_on * phasor(carrier.turns + self._integrate(self._deviation_hz * baseband))


class DiscriminatedFsk:
    """FSK as an FM receiver's audio, where a carrier's offset is a level."""

    def __init__(self, baud: float, deviation_hz: float) -> None:
        self.pulse = blurred_rectangle(GAUSSIAN_BLUR)
        self.edges_hz = 0.0, baud / 2
        self._deviation_hz = deviation_hz

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        return baseband + power_on * carrier.hertz / self._deviation_hz


class Afsk:
    def __init__(self, baud: float, tones_hz: tuple[float, float], sample_rate: float) -> None:
        mark, space = tones_hz
        self.pulse = blurred_rectangle(SWITCH_BLUR)
        self.edges_hz = max(0.0, min(tones_hz) - baud / 2), max(tones_hz) + baud / 2
        self._centre_hz, self._shift_hz = (mark + space) / 2, (mark - space) / 2
        self._integrate = Integrator(sample_rate)

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        return power_on * phasor(carrier.turns + self.tone_turns(baseband, carrier.seconds))

    def tone_turns(self, baseband: Doubles, seconds: Doubles) -> Doubles:
        return self._centre_hz * seconds + self._integrate(self._shift_hz * baseband)


class AfskOnFm:
    def __init__(self, audio: Afsk, deviation_hz: float, sample_rate: float) -> None:
        self.pulse = audio.pulse
        self.edges_hz = _either_side(deviation_hz + audio.edges_hz[1])
        self._audio, self._deviation_hz, self._integrate = audio, deviation_hz, Integrator(sample_rate)

    def key(self, baseband: Doubles, power_on: Doubles, carrier: Carrier) -> Wave:
        sound = np.cos(2 * np.pi * self._audio.tone_turns(baseband, carrier.seconds))
        return power_on * phasor(carrier.turns + self._integrate(self._deviation_hz * sound))


def _either_side(hertz: float) -> tuple[float, float]:
    return -hertz, hertz
