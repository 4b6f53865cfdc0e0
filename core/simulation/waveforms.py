"""Oversampled BPSK, FSK, AFSK and OOK as a radio would deliver them, made from given bits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import butter, sosfilt
from scipy.special import ndtr

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.simulation.band import Band
from pfdemod.core.simulation.keying import Afsk, AfskOnFm, Bpsk, DiscriminatedFsk, Fsk, Keying, Ook, Wave
from pfdemod.core.simulation.sources import Page
from pfdemod.core.simulation.station import SILENT, Station
from pfdemod.core.simulation.troubles import MAX_DB, Troubles

Modulation = Literal["afsk", "fsk", "bpsk", "ook"]

BELL_202_HZ = 1200.0, 2200.0  # a one, and a zero
RIVAL_OFFSET_HZ = 150.0
LEVEL = 0.15  # rms of each output channel, so that peaks fit an integer format's full scale of 1

# The phase at each antenna. The directions are neither alike nor orthogonal.
SIGNAL_PHASES, JAMMER_PHASES, RIVAL_PHASES = np.array([[0.7, 1.6], [0.0, -1.1], [2.0, 4.5]])


@dataclass(frozen=True, kw_only=True)
class Waveform:
    """A signal and its channel.

    audio:        one real channel in place of I/Q: BPSK on a carrier of `offset_hz`, or FSK after a
                  discriminator. AFSK is audio unless it has a `deviation_hz`.
    clock_offset: how far the real baud is above the nominal one, as a fraction
    snr_db:       Es/N0 at each antenna; for audio, of the audio
    jammer_db:    white Gaussian noise from one direction, this far above the signal in the signal's band
    rolloff:      of BPSK's root-raised-cosine pulse
    deviation_hz: of FSK, whose pulse is Gaussian with BT = 0.5; a third of the baud unless given.
                  For AFSK, the peak deviation of an FM carrier.
    tones:        AFSK's mark and space, in Hz; 1200 and 2200 unless given
    troubles:     each as "KIND" or "KIND:DB"; see `troubles.KINDS`
    highpass_hz:  the corner of the receiver's second-order Butterworth filter
    collision_db: a rival station is this much weaker, and 150 Hz higher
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
    tones: tuple[float, float] | None = None
    troubles: Sequence[str] = ()
    highpass_hz: float | None = None
    collision_db: float | None = None

    def __post_init__(self) -> None:
        if self.modulation not in get_args(Modulation):
            raise SettingsError(f"modulation = {self.modulation!r} is not one of afsk, fsk, bpsk, ook")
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
        if self.audio and self.modulation == "ook":
            raise SettingsError("ook is made only as I/Q, and has no use with audio")
        half_band = self.baud * (1 + self.rolloff) / 2
        if self.audio and self.modulation == "bpsk" and self.offset_hz < half_band:
            raise SettingsError(
                f"offset_hz = {self.offset_hz:g} is too low for an audio carrier: the signal would fold "
                f"over at 0 Hz. Raise it above {half_band:g}."
            )
        if self.modulation == "afsk" and (self.tones or self.channels > 1):
            self._check_tones()
        elif self.tones:
            raise SettingsError(f"tones are for afsk, and have no use with modulation = {self.modulation!r}")
        if self.highpass_hz is not None and not 0 < self.highpass_hz < self.sample_rate / 2:
            raise SettingsError(
                f"highpass_hz = {self.highpass_hz:g} must be above 0 and below {self.sample_rate / 2:g}, "
                "which is half the sample rate"
            )
        if self.collision_db is not None:
            self._check_collision(self.collision_db)
        if isinstance(self.troubles, str):
            raise SettingsError(f"troubles = {self.troubles!r} must be a list, as in [{self.troubles!r}]")
        object.__setattr__(self, "troubles", tuple(self.troubles))
        Troubles(self.troubles, self.band)  # refuses those that do not fit

    def _check_tones(self) -> None:
        tones = self.tones or BELL_202_HZ
        if len(tones) != 2 or tones[0] == tones[1] or not all(0 < tone < math.inf for tone in tones):
            raise SettingsError(f"tones = {tones} must be two different frequencies above 0 Hz")
        reach_hz = abs(self.band.centre_hz) + self.band.half_width_hz
        if reach_hz > self.sample_rate / 2:
            raise SettingsError(
                f"AFSK on tones of {tones[0]:g} and {tones[1]:g} Hz at baud = {self.baud:g} reaches "
                f"{reach_hz:g} Hz here, and would alias. Raise sample_rate to {2 * reach_hz:g} or more."
            )

    def _check_collision(self, collision_db: float) -> None:
        if not 0 <= collision_db <= MAX_DB:
            raise SettingsError(f"collision_db = {collision_db:g} must be from 0 to {MAX_DB:g} dB weaker")
        if self._is_discriminated:
            raise SettingsError(
                "collision_db needs I/Q for FSK, because two stations do not add up behind a discriminator"
            )

    @property
    def channels(self) -> int:
        """Reals in one sample."""
        return 1 if self.audio or (self.modulation == "afsk" and not self.deviation_hz) else 2 * self.antennas

    @property
    def _is_discriminated(self) -> bool:
        return self.modulation == "fsk" and self.audio

    @property
    def band(self) -> Band:
        """Where the first station's signal starts out."""
        low, high = self.keying().edges_hz
        return Band(
            centre_hz=(low + high) / 2 + (0 if self._is_discriminated else self.offset_hz),
            half_width_hz=(high - low) / 2,
            baud=self.baud,
            sample_rate=self.sample_rate,
            audio=self.channels == 1,
        )

    def keying(self) -> Keying:
        """A new one, since each keeps its own phase."""
        deviation_hz = self.deviation_hz or self.baud / 3
        if self.modulation == "bpsk":
            return Bpsk(self.baud, self.rolloff)
        if self.modulation == "ook":
            return Ook(self.baud)
        if self._is_discriminated:
            return DiscriminatedFsk(self.baud, deviation_hz)
        if self.modulation == "fsk":
            return Fsk(self.baud, deviation_hz, self.sample_rate)
        audio = Afsk(self.baud, self.tones or BELL_202_HZ, self.sample_rate)
        return audio if self.channels == 1 else AfskOnFm(audio, deviation_hz, self.sample_rate)

    @property
    def samples_per_symbol(self) -> float:
        return self.sample_rate / (self.baud * (1 + self.clock_offset))

    @property
    def best_error_rate(self) -> float | None:
        """BPSK's error rate when timing, carrier and both directions are known; None for the others.

        Q(sqrt(2 s' R^-1 s)), with s the signal at the antennas and R the covariance of noise and jammer.
        Troubles and a rival are taken to be gone.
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
        self._station = _station(waveform, rival=False)
        self._rival = None if waveform.collision_db is None else _station(waveform, rival=True)
        self._rival_power = 0.0 if waveform.collision_db is None else _power(-waveform.collision_db)
        self._troubles = Troubles(waveform.troubles, waveform.band, waveform.antennas, seed)
        self._highpass_state = np.zeros((1, 2, waveform.channels))
        self._highpass = None
        if waveform.highpass_hz:
            self._highpass = butter(2, waveform.highpass_hz, "high", fs=waveform.sample_rate, output="sos")

    def send(self, bits: ArrayLike, rival_bits: ArrayLike | None = None) -> Floats:
        """Take (n,) bits, or SILENT; return (m, channels) samples, which lag the bits by REACH symbols."""
        if rival_bits is None:
            rival_bits = np.full(np.shape(bits), SILENT)
        elif self._rival is None:
            raise SettingsError("a rival's bits need a waveform with collision_db")
        elif np.shape(rival_bits) != np.shape(bits):
            raise DataError(f"{np.size(rival_bits)} rival bits for {np.size(bits)} bits: pad with SILENT")
        return self._receive(self._station.send(bits), self._rival.send(rival_bits) if self._rival else None)

    def flush(self) -> Floats:
        """The samples of the last REACH bits."""
        return self._receive(self._station.flush(), self._rival.flush() if self._rival else None)

    def _receive(self, signal: Wave, rival: Wave | None) -> Floats:
        """Add all else that the antennas hear, set the level, and filter."""
        wave = self.waveform
        air = np.outer(signal, self._gains(SIGNAL_PHASES))
        if rival is not None:
            air += math.sqrt(self._rival_power) * np.outer(rival, self._gains(RIVAL_PHASES))
        # The discriminator's audio is real already.
        samples = self._reals(air) if np.iscomplexobj(air) else air.real
        if wave.troubles:
            samples += self._reals(self._troubles.read(len(samples)))
        noise, jamming = (_power(db) * wave.samples_per_symbol / 2 for db in (-wave.snr_db, wave.jammer_db))
        self._add_noise(samples, noise, jamming)
        rms = math.sqrt((1 + self._rival_power) / min(wave.channels, 2) + noise + jamming)
        samples *= LEVEL / (rms + LEVEL * self._troubles.peak)
        if self._highpass is not None and len(samples):
            samples, self._highpass_state = sosfilt(self._highpass, samples, axis=0, zi=self._highpass_state)
        return samples.astype(np.float32)

    def _add_noise(self, samples: Doubles, noise: float, jamming: float) -> None:
        if self.waveform.channels == 1:
            samples += math.sqrt(noise + jamming) * self._rng.standard_normal(samples.shape)
            return
        iq = samples.view(np.complex128)
        draws = self._rng.standard_normal((len(iq), self.waveform.channels + 2)).view(np.complex128)
        iq += math.sqrt(noise) * draws[:, 1:]
        iq += math.sqrt(jamming) * np.outer(draws[:, 0], self._gains(JAMMER_PHASES))

    def _gains(self, phases: Doubles) -> Wave:
        """Audio has no direction."""
        return np.ones(1) if self.waveform.channels == 1 else np.exp(1j * phases[: self.waveform.antennas])

    def _reals(self, iq: Wave | Page) -> Doubles:
        return np.asarray(math.sqrt(2) * iq.real if self.waveform.channels == 1 else iq.view(np.float64))


def modulate(
    waveform: Waveform, bits: ArrayLike, seed: int = 0, rival_bits: ArrayLike | None = None
) -> Floats:
    """All of a transmission at once, as (m, channels) samples."""
    transmitter = Transmitter(waveform, seed)
    return np.concatenate((transmitter.send(bits, rival_bits), transmitter.flush()))


def _station(waveform: Waveform, *, rival: bool) -> Station:
    return Station(
        keying=waveform.keying(),
        sample_rate=waveform.sample_rate,
        samples_per_symbol=waveform.samples_per_symbol,
        offset_hz=waveform.offset_hz + rival * RIVAL_OFFSET_HZ,
        drift_hz_per_s=waveform.drift_hz_per_s,
        slips=rival,
    )


def _power(decibels: float) -> float:
    return math.pow(10, decibels / 10)
