"""Oversampled BPSK, FSK and AFSK as a radio would deliver them, made from given bits."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.errors import SettingsError
from pfdemod.core.jit import kernel

Modulation = Literal["afsk", "fsk", "bpsk"]

REACH = 8  # symbols that a pulse spreads to either side
TABLE_STEPS = 512  # points per symbol in a pulse's table
AFSK_CENTRE_HZ, AFSK_DEVIATION_HZ = 1700.0, -500.0  # Bell 202: a one is 1200 Hz, a zero 2200 Hz
LEVEL = 0.15  # rms of each output channel, so that peaks fit an integer format's full scale of 1

# The phase at each antenna. The two directions are neither alike nor orthogonal.
SIGNAL_PHASES, JAMMER_PHASES = np.array([0.7, 1.6]), np.array([0.0, -1.1])


@dataclass(frozen=True, kw_only=True)
class Waveform:
    """A signal and its channel.

    audio:        one real channel in place of I/Q: BPSK on a carrier of `offset_hz`, or FSK after a
                  discriminator. AFSK is always audio.
    clock_offset: how far the real baud is above the nominal one, as a fraction
    snr_db:       Es/N0 at each antenna; for audio, of the audio
    jammer_db:    white Gaussian noise from one direction, this far above the signal in the signal's band
    rolloff:      of BPSK's root-raised-cosine pulse
    deviation_hz: of FSK, whose pulse is Gaussian with BT = 0.5; a third of the baud unless given
    """

    modulation: Modulation = "bpsk"
    baud: float = 1200.0
    sample_rate: float = 48_000.0
    audio: bool = False
    offset_hz: float = 0.0
    drift_hz_per_s: float = 0.0
    clock_offset: float = 0.0
    snr_db: float = math.inf
    antennas: int = 1
    jammer_db: float = -math.inf
    rolloff: float = 0.35
    deviation_hz: float | None = None

    def __post_init__(self) -> None:
        if self.modulation not in get_args(Modulation):
            raise SettingsError(f"modulation = {self.modulation!r} is not one of afsk, fsk, bpsk")
        if not 0 < self.baud < self.sample_rate < math.inf:
            raise SettingsError(
                f"baud = {self.baud:g} must be positive and below sample_rate = {self.sample_rate:g}"
            )
        if not abs(self.clock_offset) < 0.5:
            raise SettingsError(
                f"clock_offset = {self.clock_offset:g} must be a small fraction, such as 0.003"
            )
        if self.antennas not in (1, 2) or (self.antennas == 2 and self.channels == 1):
            raise SettingsError(f"antennas = {self.antennas} must be 1, or 2 for I/Q")
        if not 0 < self.rolloff <= 1:
            raise SettingsError(f"rolloff = {self.rolloff:g} must be above 0 and at most 1")
        half_band = self.baud * (1 + self.rolloff) / 2
        if self.audio and self.modulation == "bpsk" and self.offset_hz < half_band:
            raise SettingsError(
                f"offset_hz = {self.offset_hz:g} is too low for an audio carrier: the signal would fold "
                f"over at 0 Hz. Raise it above {half_band:g}."
            )

    @property
    def channels(self) -> int:
        """Reals in one sample."""
        return 1 if self.audio or self.modulation == "afsk" else 2 * self.antennas

    @property
    def samples_per_symbol(self) -> float:
        return self.sample_rate / (self.baud * (1 + self.clock_offset))

    @property
    def best_error_rate(self) -> float | None:
        """BPSK's error rate when timing, carrier and both directions are known; None for FSK and AFSK.

        Q(sqrt(2 s' R^-1 s)), with s the signal at the antennas and R the covariance of noise and jammer.
        """
        if self.modulation != "bpsk":
            return None
        signal, jammer = (np.exp(1j * phases[: self.antennas]) for phases in (SIGNAL_PHASES, JAMMER_PHASES))
        noise, jamming = _power(-self.snr_db), _power(self.jammer_db)
        # R has two eigenvalues: one along the jammer's direction, and the noise alone across it.
        along = abs(np.vdot(jammer, signal)) ** 2 / self.antennas
        across = self.antennas - along
        tiny = 1e-30
        snr = along / (noise + self.antennas * jamming + tiny) + (self.antennas - 1) * across / (noise + tiny)
        return float(ndtr(-math.sqrt(2 * snr)))


class Transmitter:
    """Bits in, samples out. Bit k is centred on sample (k + 0.5) * samples_per_symbol.

    The samples depend on the bits and the seed alone, never on how the bits were cut into calls.
    """

    def __init__(self, waveform: Waveform, seed: int = 0) -> None:
        self.waveform = waveform
        self._rng = np.random.default_rng(seed)
        self._pulse = _pulse_table(waveform)
        self._recent = np.zeros(2 * REACH)  # the last symbols, whose pulses are not over
        self._symbols = self._samples = 0
        self._swing = 0.0  # turns of phase that the keying has added so far

    def send(self, bits: ArrayLike) -> Floats:
        """Take (n,) bits; return (m, channels) samples, which lag the bits by REACH symbols."""
        return self._advance(2.0 * np.asarray(bits) - 1)

    def flush(self) -> Floats:
        """The samples of the last REACH bits."""
        return self._advance(np.zeros(REACH))

    def _advance(self, symbols: Doubles) -> Floats:
        step = 1 / self.waveform.samples_per_symbol
        first_symbol = self._symbols - len(self._recent)
        self._symbols += len(symbols)
        symbols = np.concatenate((self._recent, symbols))
        self._recent = symbols[-2 * REACH :].copy()
        index = np.arange(self._samples, max(self._samples, math.ceil((self._symbols - REACH) / step)))
        self._samples += len(index)
        baseband = _shape(symbols, first_symbol, index * np.float64(step), self._pulse)
        return self._receive(self._modulate(baseband, index / self.waveform.sample_rate))

    def _modulate(self, baseband: Doubles, seconds: Doubles) -> NDArray[np.complex128] | Doubles:
        """The signal at unit power: complex for I/Q, real for audio."""
        wave = self.waveform
        turns = (wave.offset_hz + wave.drift_hz_per_s * seconds / 2) * seconds
        deviation_hz = wave.deviation_hz or wave.baud / 3
        if wave.modulation == "bpsk":
            signal = baseband * np.exp(2j * np.pi * turns)
        elif wave.modulation == "afsk":
            turns += AFSK_CENTRE_HZ * seconds + self._integrate(AFSK_DEVIATION_HZ * baseband)
            signal = np.exp(2j * np.pi * turns)
        elif wave.audio:
            return baseband + (wave.offset_hz + wave.drift_hz_per_s * seconds) / deviation_hz
        else:
            signal = np.exp(2j * np.pi * (turns + self._integrate(deviation_hz * baseband)))
        return np.asarray(math.sqrt(2) * signal.real if wave.channels == 1 else signal)

    def _integrate(self, frequency_hz: Doubles) -> Doubles:
        turns = np.cumsum(np.concatenate(([self._swing], frequency_hz / self.waveform.sample_rate)))
        self._swing = turns[-1]
        return turns[1:]

    def _receive(self, signal: NDArray[np.complex128] | Doubles) -> Floats:
        """Add each antenna's noise and the jammer, and set the level."""
        wave = self.waveform
        noise, jamming = (_power(db) * wave.samples_per_symbol / 2 for db in (-wave.snr_db, wave.jammer_db))
        if wave.channels == 1:
            samples = signal.real + math.sqrt(noise + jamming) * self._rng.standard_normal(len(signal))
            return (LEVEL / math.sqrt(1 + noise + jamming) * samples).astype(np.float32)[:, None]
        draws = self._rng.standard_normal((len(signal), 2 * wave.antennas + 2)).view(np.complex128)
        iq = np.outer(signal, np.exp(1j * SIGNAL_PHASES[: wave.antennas]))
        iq += math.sqrt(noise) * draws[:, 1:]
        iq += math.sqrt(jamming) * np.outer(draws[:, 0], np.exp(1j * JAMMER_PHASES[: wave.antennas]))
        return (LEVEL / math.sqrt(0.5 + noise + jamming) * iq).astype(np.complex64).view(np.float32)


def modulate(waveform: Waveform, bits: ArrayLike, seed: int = 0) -> Floats:
    """All of a transmission at once, as (m, channels) samples."""
    transmitter = Transmitter(waveform, seed)
    return np.concatenate((transmitter.send(bits), transmitter.flush()))


def _power(decibels: float) -> float:
    return math.pow(10, decibels / 10)


def _pulse_table(waveform: Waveform) -> Doubles:
    """One symbol's pulse, from REACH symbols before its centre to REACH after."""
    t = np.arange(-REACH * TABLE_STEPS, REACH * TABLE_STEPS + 1) / TABLE_STEPS
    if waveform.modulation == "bpsk":
        # The root raised cosine at unit energy, in a form that has no 0/0.
        beta = waveform.rolloff
        edges = sum(np.cos(np.pi * (t + side)) * np.sinc(beta * t + side) for side in (0.25, -0.25))
        return np.asarray((1 - beta) * np.sinc((1 - beta) * t) + beta * edges)
    # A rectangle through a Gaussian filter; AFSK's tones switch all but at once.
    blur = math.sqrt(math.log(2)) / (2 * math.pi * 0.5) if waveform.modulation == "fsk" else 0.01
    return np.asarray(ndtr((t + 0.5) / blur) - ndtr((t - 0.5) / blur))


@kernel
def _shape(symbols: Doubles, first_symbol: int, times: Doubles, pulse: Doubles) -> Doubles:
    """y(t) = sum over k of a[k] p(t - k - 1/2), with t in symbols and symbols[0] = a[first_symbol]."""
    shaped = np.zeros(times.size)
    for n in range(times.size):
        since_centre = times[n] - 0.5
        before = math.floor(since_centre)
        place = (since_centre - before) * TABLE_STEPS
        entry = min(int(place), TABLE_STEPS - 1)
        weight = place - entry
        newest = before + REACH - first_symbol
        for age in range(max(0, newest + 1 - symbols.size), min(2 * REACH, newest + 1)):
            at = age * TABLE_STEPS + entry
            shaped[n] += symbols[newest - age] * (pulse[at] + weight * (pulse[at + 1] - pulse[at]))
    return shaped
