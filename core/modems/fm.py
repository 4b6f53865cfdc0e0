"""An FM receiver, for FSK and AFSK that arrive as I/Q."""

import math
from collections.abc import Callable

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.dsp.spectrum import POWER_STEPS, Spectrum
from pfdemod.core.modems.modem import Symbols

MAX_DEVIATION_HZ = 6000
OUTSIDE = 0.03  # the share of the signal's power that may lie beyond each edge of the channel
FLAT, STOP = 0.9, 1.4  # in half widths of the channel


def recover(
    iq: IQ,
    samples_per_symbol: float,
    baud: float,
    audio_hz: float,
    from_audio: Callable[[Floats, float], Symbols],
) -> Symbols:
    """Filters the channel to its own width, no less than ±`audio_hz`, and hands its frequency on."""
    spectrum = Spectrum(iq, samples_per_symbol, keep_offset=True)  # a carrier may lie at zero
    low, high = _find_channel(spectrum, reach=1 + 2 * MAX_DEVIATION_HZ / baud)
    half_width = max((high - low) / 2, audio_hz / baud)
    oversampling = 4 * math.ceil(half_width * 1.25)
    channel = spectrum.band((low + high) / 2, FLAT * half_width, STOP * half_width, oversampling)
    times, values, _ = from_audio(np.angle(channel[1:] * channel[:-1].conj()), oversampling)
    carrier = np.full(len(times), (low + high) / 2, np.float32)
    return Symbols((times + 0.5) * (spectrum.samples_per_symbol / oversampling), values, carrier)


def _find_channel(spectrum: Spectrum, reach: float) -> list[float]:
    """The edges of what stands above the noise, within `reach` of the strongest signal."""
    frequencies, power = spectrum.power()
    strongest = frequencies[smooth(np.sqrt(power), POWER_STEPS // 2).argmax()]
    near = np.abs(frequencies - strongest) < reach
    frequencies, power = frequencies[near], smooth(power, POWER_STEPS // 8)[near]
    excess = np.cumsum(np.maximum(power - 1.3 * np.median(power), 0) + TINY)
    return [
        float(frequencies[np.searchsorted(excess, share * excess[-1])]) for share in (OUTSIDE, 1 - OUTSIDE)
    ]
