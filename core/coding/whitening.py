"""Sequences that are added to a frame's bits, each from a shift register."""

from functools import cache, lru_cache

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.polynomials import continued

ALL_ONES = -1

_TAPS = {
    "ccsds": (0, 1, 3, 5, 8),  # CCSDS 131.0-B
    "pn9": (0, 4, 9),  # TI's note DN509
    "mobitex": (0, 5, 9),
    "ao40-sync": (0, 4, 7),
}


@lru_cache(maxsize=64)
def sequence(name: str, count: int, start: int = ALL_ONES) -> Bits:
    """Its first `count` bits, which are shared and must not be changed. That of "none" is all zeros.

    The register's `start` comes out first, from its lowest bit up.
    """
    return np.zeros(count, np.uint8) if name == "none" else np.resize(_cycle(name, start), count)


@cache
def _cycle(name: str, start: int) -> Bits:
    """Eight periods, which make whole bytes."""
    memory = _TAPS[name][-1]
    opening = (start >> np.arange(memory) & 1).astype(np.uint8)
    bits = continued(opening, np.zeros(8 * (2**memory - 1) - memory, np.uint8), _TAPS[name])
    return (
        bits.reshape(-1, 8)[:, ::-1].ravel() if name == "pn9" else bits
    )  # TI fills bytes from their low end
