"""Takes from one radio's samples what a second, locked to it, hears too: Widrow's noise canceller."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.smoothing import TINY, fade, smooth

HOP = 16  # samples that share a gain
BANDS, BAND_SPAN = 64, 10  # of the spectrum, and how many each way share a response
REWEIGHINGS = 3


class Cancelled(NamedTuple):
    rest: IQ
    share: float  # of the power, that was taken
    delay: float  # samples by which the second was early
    frequency: float  # and cycles a sample by which it was too high


def cancelled(first: IQ, second: IQ, span: int) -> Cancelled:
    """Their oscillators wander, so the gain is followed over `span` samples. As many at each end are spoilt.

    The length is a multiple of `BANDS`.
    """
    sums = (first * second.conj()).reshape(-1, HOP).sum(1)
    powers = np.square(second.view(np.float32)).reshape(-1, 2 * HOP).sum(1)
    gains = smooth(sums, span // HOP) / (np.abs(smooth(powers, span // HOP)) + np.float32(TINY))
    window = fade(len(first), span // 2)
    ours, theirs = fft.fft(first * window), fft.fft(second * gains.repeat(HOP) * window)
    own, cross, other = (
        fft.fftshift((x * y.conj()).reshape(BANDS, -1).sum(1)).astype(np.complex128)
        for x, y in ((ours, ours), (ours, theirs), (theirs, theirs))
    )

    # A plain fit would also take the wanted signal, where that is strong. It is the bands with much left
    # that hold one, so they weigh less, and their response comes from their neighbours.
    response, floor = np.ones(BANDS, np.complex128), 1e-6 * own.real.mean() + TINY
    for _ in range(REWEIGHINGS):
        left = (own - 2 * response.conj() * cross + np.abs(response) ** 2 * other).real + floor
        weights = floor / left
        response = _nearby(weights * cross) / (_nearby(weights * other.real) + TINY**3)
    rest = ours - theirs * fft.ifftshift(response).astype(np.complex64).repeat(len(ours) // BANDS)

    apart = span // HOP // 2
    frequency = -np.angle(np.vdot(gains[:-apart], gains[apart:])) / (2 * np.pi * apart * HOP)
    return Cancelled(
        fft.ifft(rest), 1 - left.sum() / (own.real.sum() + floor), _delay(cross), float(frequency)
    )


def _nearby(bands: np.typing.NDArray[np.inexact]) -> np.typing.NDArray[np.inexact]:
    return np.convolve(bands, np.bartlett(2 * BAND_SPAN + 1), "same")


def _delay(cross: np.typing.NDArray[np.complex128]) -> float:
    """From the slope of the cross-spectrum's phase."""
    weights, frequencies = np.abs(cross) + TINY, 2 * np.pi * np.arange(BANDS) / BANDS
    frequencies -= np.average(frequencies, weights=weights)
    phases = np.angle(cross * cross.sum().conj())
    return -float(
        np.average(phases * frequencies, weights=weights)
        / (np.average(frequencies**2, weights=weights) + TINY)
    )
