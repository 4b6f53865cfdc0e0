"""How open a two-level eye is, judged without labels."""

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.smoothing import local_power, smooth

EYE_SPAN = 64  # symbols

NOISE_CLOSURE = 1 - 2 / np.pi  # what `closure` gives for Gaussian noise
SIGNAL_CLOSURE = 0.2  # below this, there is probably a signal
REDEEMABLE_CLOSURE = 0.15  # above this, no equaliser will make a frame of it
DOUBTFUL = 0.2


def closure(soft: Floats) -> Floats:
    """The share of the local power that two levels do not explain: 0 for a clean eye."""
    power = local_power(soft * soft, EYE_SPAN)
    unexplained = power - np.square(smooth(np.abs(soft), EYE_SPAN))
    unexplained /= power
    return unexplained


def trust(soft: Floats) -> Floats:
    """How much each decision should weigh in a fit: next to nothing where there is only noise."""
    openness = np.maximum(1 - closure(soft) / NOISE_CLOSURE, 0.05)
    weights: Floats = np.square(openness * openness)
    return weights


def clarity(soft: Floats) -> float:
    """From 0 for noise to 1 for an eye that is wide open throughout."""
    return float(trust(soft).mean())


def in_doubt(soft: Floats) -> bool:
    """Whether more work could pay: a symbol lies near the threshold, and not in mere noise."""
    return bool((closure(soft)[np.abs(soft) < DOUBTFUL] < REDEEMABLE_CLOSURE).any())


def slicer_llr(soft: Floats) -> Floats:
    """A plain slicer's llr: two levels in Gaussian noise, both measured near each symbol."""
    size = np.abs(soft)
    mean = smooth(size, EYE_SPAN)
    return 2 * mean * soft / local_power((size - mean) ** 2, 2 * EYE_SPAN)
