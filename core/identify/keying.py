"""Whether a carrier is keyed on and off."""

import numpy as np

from pfdemod.core.arrays import IQ
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum

PLAIN = 10  # the level from which on and off can be told apart
FEWEST_PULSES = 8
OFF = 0.25  # of the size of a pulse. The dips of noise and of phase keying are less deep
LEAST_OFF = 0.2  # of the time
LONGEST_PULSE = 12  # over the width. What lasts longer is wide because it is modulated


def is_on_off(samples: IQ, rate: float, emission: Emission) -> bool:
    centre, width = emission.centre or 0, emission.width
    if not width or (emission.level or 0) < PLAIN:
        return False
    spectrum = Spectrum(samples, rate / width, keep_offset=True)
    sizes = np.abs(spectrum.band(centre / width, 1, 2))
    is_on = sizes > np.quantile(sizes[::OVERSAMPLING], 0.98) / 2
    edges = np.flatnonzero(np.diff(is_on, prepend=False, append=False))
    if len(edges) < 2 * FEWEST_PULSES:
        return False
    sizes, is_on = sizes[edges[0] : edges[-1]], is_on[edges[0] : edges[-1]]
    return bool(
        is_on.mean() < 1 - LEAST_OFF
        and np.median(sizes[~is_on]) < OFF * np.median(sizes[is_on])
        and np.median(np.diff(edges)[::2]) < LONGEST_PULSE * OVERSAMPLING
    )
