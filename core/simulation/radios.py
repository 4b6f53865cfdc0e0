"""The same air as radios take it that share no clock."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.signal import resample_poly

OVERSAMPLING = 4


@dataclass(frozen=True, kw_only=True)
class Radio:
    lead: float = 0  # seconds by which it started earlier
    clock: float = 1  # its sample rate, over the air's
    tuning_hz: float = 0  # by which it hears I/Q higher
    wander: float = 0  # of its oscillator's phase, in radians after a second
    noise: float = 0  # its own, as the deviation of each real

    def heard(self, air: NDArray[Any], rate: float, seed: int = 0) -> NDArray[Any]:
        """`air` is (n,), audio or I/Q."""
        rng, fine = np.random.default_rng(seed), resample_poly(air, OVERSAMPLING, 1)
        places = (
            np.arange((len(air) + self.lead * rate) * self.clock) / self.clock - self.lead * rate
        ) * OVERSAMPLING
        samples = np.nan_to_num(CubicSpline(np.arange(len(fine)), fine, extrapolate=False)(places))
        if air.dtype.kind != "c":
            return np.asarray(samples + self.noise * rng.standard_normal(len(samples)), np.float32)
        period = 1 / (rate * self.clock)
        steps = rng.normal(2 * np.pi * self.tuning_hz * period, self.wander * period**0.5, len(samples))
        own = self.noise * rng.standard_normal(2 * len(samples)).view(complex)
        return np.asarray(samples * np.exp(1j * steps.cumsum()) + own, np.complex64)
