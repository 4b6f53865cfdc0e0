"""How open a two-level eye is, judged without labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.averaging import BLOCK, adaptive_mean, adaptive_power, block_means, each_sample
from pfdemod.core.dsp.smoothing import TINY, triangle
from pfdemod.core.jit import summing_kernel

EYE_SPAN = 64  # symbols; the least
SCALES = 3  # so up to 16 times that, where the eye is steady

NOISE_CLOSURE = 1 - 2 / np.pi  # what `closure` gives for Gaussian noise
FAINT_CLOSURE = 0.32  # that of an Es/N0 of -3 dB. Noise, once all is fitted to it, has 0.34 to 0.36.
FAINT_RUN = 512  # symbols
SIGNAL_CLOSURE = 0.2  # below this, there is probably a signal
REDEEMABLE_CLOSURE = 0.15  # above this, no equaliser will make a frame of it without a code
DOUBTFUL = 0.1


def _closure_at(snr: Floats) -> Floats:
    """From the mean of a folded normal distribution."""
    size = np.sqrt(2 / np.pi) * np.exp(-snr / 2) + np.sqrt(snr) * erf(np.sqrt(snr / 2))
    closures: Floats = 1 - size * size / (1 + snr)
    return closures


# The level's square over the noise's variance, which is twice Es/N0. Less than the last can't be measured.
_SNRS = np.geomspace(1e4, 0.5, 100, dtype=np.float32)
_CLOSURES = _closure_at(_SNRS)


class Quality:
    """Of soft values, with one number for each `BLOCK` of them."""

    def __init__(self, soft: Floats) -> None:
        self._powers = block_means(soft * soft)
        # The share of the local power that two levels do not explain: 0 for a clean eye.
        self.closure = _closure(block_means(np.abs(soft)), self._powers)

    @property
    def power(self) -> Floats:
        return adaptive_power(self._powers, EYE_SPAN // BLOCK, SCALES)

    @property
    def snr(self) -> Floats:
        return np.interp(self.closure, _CLOSURES, _SNRS).astype(np.float32)

    @property
    def trust(self) -> Floats:
        """How much each decision should weigh in a fit: next to nothing where there is only noise."""
        openness = np.maximum(1 - self.closure / NOISE_CLOSURE, 0.05)
        weights: Floats = np.square(openness * openness)
        return weights

    @property
    def clarity(self) -> float:
        """From 0 for noise to 1 for an eye that is wide open throughout."""
        return float(self.trust.mean())

    @property
    def faint(self) -> NDArray[np.bool_]:
        """Where a signal goes on for long that only a code could read."""
        return _long_runs((self.closure > REDEEMABLE_CLOSURE) & (self.closure < FAINT_CLOSURE))


@summing_kernel
def _closure(sizes: Floats, powers: Floats) -> Floats:
    """From each block's mean size over the local root mean square, less what its own power accounts for."""
    span, one, ones = EYE_SPAN // BLOCK, np.float32(1), np.ones_like(sizes)
    mass, size_nearby, power_nearby = triangle(ones, span), triangle(sizes, span), triangle(powers, span)
    votes = np.empty_like(sizes)
    for k in range(len(votes)):
        size, power = size_nearby[k] / mass[k], abs(power_nearby[k]) / mass[k] + np.float32(TINY)
        votes[k] = (sizes[k] - size * (powers[k] / power - one) / (one + one)) / np.sqrt(power)
    closure = adaptive_mean(votes, ones, span, np.int64(SCALES))  # type: ignore[arg-type]
    for k in range(len(closure)):
        closure[k] = max(one - closure[k] * closure[k], one - one)
    return closure


@summing_kernel
def _long_runs(inside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    kept, start = np.zeros_like(inside), 0
    for k in range(len(inside) + 1):
        if k == len(inside) or not inside[k]:
            if k - start > FAINT_RUN // BLOCK:
                kept[start:k] = True
            start = k + 1
    return kept


def closure(soft: Floats) -> Floats:
    return each_sample(Quality(soft).closure, len(soft))


def trust(soft: Floats) -> Floats:
    return each_sample(Quality(soft).trust, len(soft))


def clarity(soft: Floats) -> float:
    return Quality(soft).clarity


def in_doubt(soft: Floats) -> bool:
    """Whether more work could pay: a symbol lies near the threshold, and not in mere noise."""
    quality = Quality(soft)
    near = np.flatnonzero(np.abs(soft) < DOUBTFUL) // BLOCK
    return bool((quality.closure[near] < REDEEMABLE_CLOSURE).any() or quality.faint.any())


def slicer_llr(soft: Floats) -> Floats:
    """A plain slicer's llr: two levels in Gaussian noise, both measured near each symbol."""
    quality = Quality(soft)
    snr = quality.snr
    return soft * each_sample(2 * np.sqrt(snr * (1 + snr) / quality.power), len(soft))
