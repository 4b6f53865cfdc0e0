"""One station's clean signal, made from its bits."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.arrays import Doubles
from pfdemod.core.simulation.keying import Carrier, Keying, Wave
from pfdemod.core.simulation.pulses import REACH, shape

SILENT = 2  # in place of a bit: the station is off the air for that symbol
SLIP_SYMBOLS = 31_000  # a slipping clock falls a symbol behind and catches up in this many: 100 ppm at most

_MEMORY = 2 * REACH + 1  # symbols whose pulses are not over, with one for the slip


@dataclass(kw_only=True)
class Station:
    """Its samples lag its bits by REACH symbols. One that `slips` does not keep step with another."""

    keying: Keying
    sample_rate: float
    samples_per_symbol: float
    offset_hz: float
    drift_hz_per_s: float
    slips: bool = False
    _recent: Doubles = field(init=False, default_factory=lambda: np.zeros((2, _MEMORY)))
    _symbols: int = field(init=False, default=0)
    _samples: int = field(init=False, default=0)

    def send(self, bits: ArrayLike) -> Wave:
        bits = np.asarray(bits)
        silent = bits == SILENT
        return self._advance(np.stack((np.where(silent, 0.0, 2.0 * bits - 1), silent)))

    def flush(self) -> Wave:
        return self._advance(np.stack((np.zeros(REACH), np.full(REACH, self._recent[1, -1]))))

    def _advance(self, new: Doubles) -> Wave:
        """`new` has two rows: the symbols, and 1 where they are silent."""
        step = 1 / self.samples_per_symbol
        first_symbol = self._symbols - _MEMORY
        self._symbols += new.shape[1]
        symbols, silent = rows = np.hstack((self._recent, new))
        self._recent = rows[:, -_MEMORY:].copy()
        index = np.arange(self._samples, max(self._samples, math.ceil((self._symbols - REACH) / step)))
        self._samples += len(index)
        times = index * np.float64(step)
        if self.slips:
            times -= (1 + np.sin(2 * np.pi * times / SLIP_SYMBOLS)) / 2
        power_on = np.ones(len(times))
        if silent.any():
            power_on -= shape(silent, first_symbol, times, self.keying.pulse)
        carrier = Carrier(index / self.sample_rate, self.offset_hz, self.drift_hz_per_s)
        return self.keying.key(shape(symbols, first_symbol, times, self.keying.pulse), power_on, carrier)
