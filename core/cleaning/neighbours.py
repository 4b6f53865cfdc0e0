"""A stronger signal beside the channel is pressed down to the noise, so that the search passes it over."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.cleaning.humps import Profile

MOST_NEIGHBOURS = 4


def press_down(samples: NDArray[Any], band: Profile) -> Iterator[tuple[NDArray[Any], float]]:
    """The samples less their highest hump, then less the next too, and so on; and where each was."""
    gain, floor = np.ones_like(band.power), np.quantile(band.power, 0.2)
    for low, top, high in band.humps[:-1][:MOST_NEIGHBOURS]:
        hump = band.power[low : high + 1]
        gain[low : high + 1] = np.minimum(max(floor, min(hump[0], hump[-1]) / 4) / hump, 1) ** 0.5
        yield filtered(samples, band.frequencies, gain), float(band.frequencies[top])


def filtered(samples: NDArray[Any], frequencies: Doubles, gain: Floats) -> NDArray[Any]:
    count = samples.shape[1]
    size = fft.next_fast_len(count + 2 * len(gain), real=True)
    is_real = samples.dtype.kind == "f"
    forward, back, bins = (fft.rfft, fft.irfft, fft.rfftfreq) if is_real else (fft.fft, fft.ifft, fft.fftfreq)
    response = np.exp(np.interp(bins(size), frequencies, np.log(gain + 1e-6)).astype(np.float32))
    out: NDArray[Any] = back(forward(samples, size) * response, size)[:, :count]
    return out
