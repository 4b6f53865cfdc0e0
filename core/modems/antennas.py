"""Two antennas, whitened against each other before anything looks for the signal."""

from collections.abc import Callable

import numpy as np

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.quality import clarity
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.verdict import judge
from pfdemod.core.modems.modem import Symbols

CLEAR = 0.15  # a clarity that noise never reaches
# The loud beam must be this much clearer to win, because a tone or another station has a clear eye too.
QUIET_BEAM_FAVOUR = 6
LOWEST_POWER = 1e-9  # of the loud beam's: a dead or duplicated antenna must not be raised to full scale


def whiten(samples: IQ) -> tuple[IQ, IQ]:
    """Two uncorrelated beams of unit power from (n, 2) samples: the quiet direction, then the loud one."""
    centred = (samples - samples.mean(0)).astype(np.complex128)
    powers, directions = np.linalg.eigh(centred.T @ centred.conj() / len(samples))
    powers = np.maximum(powers, LOWEST_POWER * powers[-1] + TINY)
    quiet, loud = (directions.conj() / np.sqrt(powers)).T.astype(np.complex64) @ samples.T
    return quiet, loud


def recover(samples: IQ, from_beam: Callable[[IQ, IQ], Symbols]) -> Symbols:
    """A jammer fills the loud beam and leaves the signal in the quiet one; without one, the reverse."""
    quiet, loud = whiten(samples)
    under_jammer, in_the_open = from_beam(quiet, loud), from_beam(loud, quiet)
    quiet_clarity = clarity(under_jammer.soft)
    if quiet_clarity > CLEAR:
        if judge(in_the_open.soft).clear.any():  # no jammer, then, but a second station
            return under_jammer._replace(envelope=np.full_like(under_jammer.envelope, np.nan))
        return under_jammer
    return in_the_open if clarity(in_the_open.soft) > QUIET_BEAM_FAVOUR * quiet_clarity else under_jammer
