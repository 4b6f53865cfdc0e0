"""Where the strongest signal lies: the edges of its channel, or its two tones. Frequencies are in bauds."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.quality import EYE_SPAN
from pfdemod.core.dsp.smoothing import TINY, local_power, smooth
from pfdemod.core.dsp.spectrum import POWER_STEPS, Spectrum

OUTSIDE = 0.03  # the share of the signal's power that may lie beyond each edge of the channel
ABOVE_NOISE = 1.3
MAX_AUDIO_SHIFT_HZ = 3000
SHOULDER = 0.12  # of the spectrum's peak: what is lower says nothing of the tones
KEYED = -0.45  # a correlation of two envelopes that noise does not reach


class Channel(NamedTuple):
    centre: float
    half_width: float
    power: float  # summed over the steps of `Spectrum.power`
    noise: float  # in one of them

    @property
    def snr(self) -> float:
        """Over the whole segment."""
        return self.power / self.noise / (2 * self.half_width * POWER_STEPS + 1)


def find_channel(spectrum: Spectrum, reach: float, noise_share: float) -> Channel:
    """What stands above the noise, within `reach` of the strongest signal. That share of it is only noise."""
    frequencies, power = _near_the_strongest(spectrum, reach)
    noise = float(np.quantile(power, noise_share)) + TINY
    excess = np.cumsum(np.maximum(power - ABOVE_NOISE * noise, 0) + TINY)
    first, last = np.searchsorted(excess, np.array([OUTSIDE, 1 - OUTSIDE]) * excess[-1])
    low, high = float(frequencies[first]), float(frequencies[last])
    return Channel((low + high) / 2, (high - low) / 2, float(excess[-1]), noise)


def noise_near(spectrum: Spectrum, centre: float, reach: float) -> float:
    frequencies, power = spectrum.power
    near = np.sort(power[np.abs(frequencies - centre) < reach])
    return float(near[len(near) // 5])


def find_tone_pair(spectrum: Spectrum, widest: float) -> tuple[float, float] | None:
    """The middles of the two halves into which the strongest signal's spectrum splits best (Otsu's rule)."""
    frequencies, power = _near_the_strongest(spectrum, 1.5 + widest)
    weights = np.maximum(power - max(ABOVE_NOISE * np.median(power), SHOULDER * power.max()), 0)
    below, moments = np.cumsum(weights, dtype=np.float64), np.cumsum(weights * frequencies)
    if np.count_nonzero(weights) < 2:
        return None
    above = below[-1] - below
    lows, highs = moments / (below + TINY), (moments[-1] - moments) / (above + TINY)
    split = np.argmax(below * above * (highs - lows) ** 2)
    return float(lows[split]), float(highs[split])


def are_keyed(spectrum: Spectrum, low: float, high: float) -> bool:
    """Whether, for a while, each tone is loud just when the other is quiet."""
    middle, apart = (low + high) / 2, max(high - low, 1)
    sizes = [np.abs(spectrum.band(middle + side * apart / 2, 0, 0.9, 2)) for side in (-1, 1)]
    a, b = (size - smooth(size, EYE_SPAN // 2) for size in sizes)
    together = smooth(a * b, 2 * EYE_SPAN)
    spread = np.sqrt(local_power(a * a, 2 * EYE_SPAN) * local_power(b * b, 2 * EYE_SPAN))
    return int(np.count_nonzero(together < KEYED * spread)) > EYE_SPAN


def _near_the_strongest(spectrum: Spectrum, reach: float) -> tuple[Doubles, Floats]:
    frequencies, power = spectrum.power
    strongest = frequencies[smooth(np.sqrt(power), POWER_STEPS // 2).argmax()]
    near = np.abs(frequencies - strongest) < reach
    return frequencies[near], smooth(power, POWER_STEPS // 8)[near]
