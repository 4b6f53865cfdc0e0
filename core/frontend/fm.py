"""An FM receiver, for FSK and AFSK that arrive as I/Q."""

import math
from collections.abc import Callable

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.frontend.smoothing import TINY, smooth
from pfdemod.core.frontend.spectrum import POWER_STEPS, Spectrum
from pfdemod.core.frontend.symbols import Symbols

MIN_HALF_WIDTH = 0.55  # bauds
MAX_DEVIATION_HZ = 6000
WIDTH = 1.5  # half widths to one standard deviation of the spectrum


def recover(
    iq: IQ, samples_per_symbol: float, baud: float, from_audio: Callable[[Floats, float], Symbols]
) -> Symbols:
    """Filters the channel to its own width, and hands its frequency to `from_audio`."""
    spectrum = Spectrum(iq, samples_per_symbol)
    centre, half_width = _find_channel(spectrum, reach=1 + 2 * MAX_DEVIATION_HZ / baud)
    oversampling = 4 * math.ceil(half_width * 1.25)
    channel = spectrum.band(centre, 0.8 * half_width, 1.3 * half_width, oversampling)
    times, values = from_audio(np.angle(channel[1:] * channel[:-1].conj()), oversampling)
    return Symbols((times + 0.5) * (spectrum.samples_per_symbol / oversampling), values)


def _find_channel(spectrum: Spectrum, reach: float) -> tuple[float, float]:
    """The middle and half width of what stands above the noise, within `reach` of the strongest signal."""
    frequencies, power = spectrum.power()
    strongest = frequencies[smooth(np.sqrt(power), POWER_STEPS // 2).argmax()]
    near = np.abs(frequencies - strongest) < reach
    frequencies, power = frequencies[near], smooth(power, POWER_STEPS // 8)[near]
    excess = np.maximum(power - 1.3 * np.median(power), 0) + TINY
    centre = np.average(frequencies, weights=excess)
    spread = math.sqrt(np.average((frequencies - centre) ** 2, weights=excess))
    return float(centre), max(MIN_HALF_WIDTH, WIDTH * spread)
