"""Taking a decoded transmission out of the samples, to hear what lies beneath it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Bits, Floats
from pfdemod.core.dsp.smoothing import TINY, local_power, smooth

GAIN_SPAN = 96  # symbols; of a signal beneath, about one part in this many is taken out too
BLOCK = 64  # symbols
BEATING = 3  # times what noise alone would do to the envelope: any weaker station could not be decoded
FAINTEST = 0.003  # the envelope's relative variance under a station 22 dB down; a sender's faults do as much


def hides_something(envelope: Floats, sent: Bits) -> bool:
    """Whether a frame's envelope, in units of the noise, shakes more than noise and its symbols explain."""
    if not envelope[0]:
        return False
    if np.isnan(envelope.sum()):
        return True
    count = (len(sent) - 2) // BLOCK * BLOCK
    patterns, sizes = (sent[:-2] + 2 * sent[1:-1] + 4 * sent[2:])[:count], envelope[1:-1][:count]
    usual = np.bincount(patterns, sizes) / (np.bincount(patterns) + TINY)
    shaking = (sizes - usual[patterns]).reshape(-1, BLOCK)
    variances = (np.square(shaking).sum(1) - np.square(shaking.sum(1)) / BLOCK) / BLOCK
    return bool(count and variances.max() > BEATING / 2 + FAINTEST * (sizes.sum() / count) ** 2)


def subtract(samples: NDArray[Any], model: IQ, certain: slice, period: float) -> tuple[int, int]:
    """In place, at the gain and timing that fit nearby, and as far beyond `certain` as the model holds.

    Returns where that starts and stops.
    """
    is_real = samples.dtype.kind == "f"
    heard = (samples * model.conj()).real * (1 + is_real)
    energy = np.abs(model) ** 2
    gain = heard[certain].sum() / (energy[certain].sum() + TINY)
    evidence = np.concatenate(([0], np.cumsum(heard - gain / 2 * energy, dtype=np.float64)))
    start = int(evidence[: certain.start + 1].argmin())
    stop = certain.stop + int(evidence[certain.stop :].argmax())

    rest, model, span = samples[start:stop], model[start:stop], round(GAIN_SPAN * period)
    slope = np.gradient(model)
    slope -= model * (np.vdot(model, slope) / (np.vdot(model, model) + TINY))
    for part in model, slope, model:
        weights = smooth(rest * part.conj(), span) / local_power(np.abs(part) ** 2, span)
        if part is slope:
            weights = weights.real
        rest -= 2 * (weights * part).real if is_real else weights * part
    return start, stop
