"""A wide band of I/Q with any number of stations in it, over noise of unit power."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import resample_poly

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.simulation.waveforms import Waveform, modulate

SAMPLES_PER_HERTZ = 8  # of a station's half width, at which it is made before it is interpolated
WINDOW = "kaiser", 10  # leaves images 100 dB down


class Scene:
    def __init__(self, sample_rate: float, seconds: float, seed: int = 0) -> None:
        self.sample_rate, self._rng = sample_rate, np.random.default_rng(seed)
        reals = self._rng.standard_normal(2 * round(sample_rate * seconds), np.float32)
        self.samples: IQ = (reals * np.float32(0.5**0.5)).view(np.complex64)

    def add_station(self, wave: Waveform, bits: ArrayLike, start: float = 0) -> None:
        """`wave` gives its frequency, drift and Es/N0. `start` is in seconds. What runs over is cut off."""
        factor = max(int(self.sample_rate / (SAMPLES_PER_HERTZ * wave.band.half_width_hz)), 1)
        clean = replace(
            wave, sample_rate=self.sample_rate / factor, snr_db=math.inf, offset_hz=0, drift_hz_per_s=0
        )
        narrow = modulate(clean, bits, int(self._rng.integers(2**32))).view(np.complex64).ravel()
        powers = np.abs(narrow) ** 2
        on_air = powers[powers > powers.max() / 1000].mean()
        size = math.sqrt(10 ** (wave.snr_db / 10) * wave.baud / self.sample_rate / on_air)
        self.add(
            size * resample_poly(narrow, factor, 1, window=WINDOW), wave.offset_hz, wave.drift_hz_per_s, start
        )

    def add(self, samples: ArrayLike, hertz: float, drift: float = 0, start: float = 0) -> None:
        """Any signal at the scene's own rate, moved to this frequency."""
        room = self.samples[round(start * self.sample_rate) :]
        signal = np.asarray(samples, np.complex64)[: len(room)]
        seconds = np.arange(len(signal)) / self.sample_rate
        room[: len(signal)] += turn_back(signal, -seconds * (hertz + drift * seconds / 2))
