"""What the symbols say of their signal: its baud, its carrier and its strength."""

import math
from typing import NamedTuple

import numpy as np

from pfdemod.core.modems.modem import Symbols

CLEANEST_DB = 60


class Measures(NamedTuple):
    baud: float
    carrier: float | None  # Hz
    snr_db: float  # the Es/N0 at which ideal BPSK would have as open an eye


def measure(symbols: Symbols, sample_rate: float, nominal_baud: float) -> Measures:
    """These symbols are consecutive, and all hold the signal."""
    times, sizes = symbols.times, np.abs(symbols.soft)
    baud = sample_rate * (len(times) - 1) / float(times[-1] - times[0])
    carrier = nominal_baud * float(symbols.carrier.mean())
    noise = 2 * float(sizes.var() / sizes.mean() ** 2) + 10 ** (-CLEANEST_DB / 10)
    return Measures(
        round(baud, 1), None if math.isnan(carrier) else round(carrier, 1), round(-10 * math.log10(noise), 1)
    )
