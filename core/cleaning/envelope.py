"""Cancelling a strong constant envelope, such as an FM voice, that lies on top of the signal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.cleaning.humps import Profile
from pfdemod.core.cleaning.neighbours import filtered
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.dsp.smoothing import TINY, local_mean

LEVEL_SPAN = 48  # symbols
STEADY = 0.12  # the envelope's variance over its squared mean; noise has 0.27
SKIRT = 3  # times the floor, down to which the disturbance's band reaches


def cancel_envelope(samples: NDArray[Any], band: Profile, period: float) -> NDArray[Any] | None:
    if not band.humps:
        return None
    low, _, high = band.humps[0]
    inside = np.zeros_like(band.power)
    inside[low : high + 1] = band.power[low : high + 1] > SKIRT * band.power[[low, high]].min()
    reach = min(round(1.0 / period / (band.frequencies[1] - band.frequencies[0])), len(inside) // 2 - 1)
    inside = (np.convolve(inside, np.ones(2 * reach + 1), "same") > 0).astype(np.float32)
    narrowed = filtered(samples, band.frequencies, inside)
    is_real = samples.dtype.kind == "f"
    if is_real:
        size = fft.next_fast_len(samples.shape[1], real=True)
        narrowed = fft.ifft(fft.rfft(narrowed, size), size)[:, : samples.shape[1]]
    span, shaped = round(LEVEL_SPAN * period), []
    for row in narrowed:
        sizes = np.abs(row)
        everywhere = np.ones_like(sizes)
        levels = local_mean(sizes, everywhere, span) + 1e-6
        if np.mean(local_mean((sizes / levels - 1) ** 2, everywhere, span) < STEADY) < 0.1:
            return None
        shaped.append(row * (Potential(row, levels).gains(row, levels) / levels))
    out: NDArray[Any] = np.stack(shaped)
    out /= out.std() + TINY
    return out.real.copy() if is_real else out
