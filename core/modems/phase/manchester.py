"""Manchester code, in which a bit's two symbols differ. A search that knows it has fewer ways to err."""

import numpy as np

from pfdemod.core.arrays import IQ, Bits
from pfdemod.core.modems.phase.models import PhaseModel

SURE = 8.0  # deviations, by which one way of pairing the symbols must beat the other
MOST_ALIKE = 0.3  # of the pairs, in the noisiest signal that is of use


def first_half(symbols: Bits) -> int | None:
    """Whether bits begin with the even symbols or the odd, if that is plain. A preamble suits both."""
    alike = (symbols[1:] == symbols[:-1])[: (len(symbols) - 1) // 2 * 2].reshape(-1, 2)
    shares = alike.mean(0)
    is_plain = shares.min() < MOST_ALIKE and np.ptp(shares) * np.sqrt(2 * len(alike)) > SURE
    return int(shares.argmin()) if is_plain else None


def within_the_code(correlations: IQ, model: PhaseModel, first: int | None) -> IQ:
    """A waveform that breaks the code earns nothing."""
    if first is None or (patterns := model.patterns()) is None:
        return correlations
    alike, middle = patterns[:, 1:] == patterns[:, :-1], patterns.shape[1] // 2
    for k in 0, 1:
        correlations[k::2, alike[:, (first + middle + k) % 2 :: 2].any(1)] = 0
    return correlations
