"""A clutter map, as in radar: the signs that cleaning has followed in vain, and need not follow each time.

Many are the signal's own: a preamble, an idle tone, or the carrier of its FM. Others are the clicks and faint
whistles that real recordings hold throughout, which cost far more to remove than to bear.
"""

from collections.abc import Hashable

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.cleaning.screen import Signs
from pfdemod.core.dsp.smoothing import running_max

DRIFT = 2  # bins
MARGIN = 4  # by which a power may grow
DOUBT_MARGIN = 2
OWN = 2  # times the signal's power: a stronger line between bursts is not its own, and may yet fall on one
MASKING = 1 / 8  # of the signal's power: under any less it would still be heard
# The searches spared after each that was in vain. One costs as much as 10 to 50 calm segments.
RESTS = (0, 4, 16, 64, 256)
IN_DOUBT = 8  # what one counts for, if a symbol may be wrong and no code would mend it
LIFETIME = 32  # segments without a signal: the next may be a weaker one


class ClutterMap:
    """Powers are kept in the input's units, since each segment has its own `scale`."""

    def __init__(self, is_coded: bool = False) -> None:
        self._in_doubt = 1 if is_coded else IN_DOUBT
        self._was_harmed = False
        self._forget()

    def _forget(self) -> None:
        self._harmless: dict[Hashable, Doubles | float] = {}
        self._in_vain = self._rest = self._unheard = 0
        self._signal_power = np.inf

    def spares(self, signs: Signs, scale: float, is_heard: bool) -> bool:
        """Whether a segment needs no search. Call it once for each."""
        self._unheard = 0 if is_heard else self._unheard + 1
        if self._unheard > LIFETIME:
            self._forget()
        if not signs:
            return True
        if self._rest <= 0 or self._is_news(signs, scale) or (not is_heard and self._may_mask(signs, scale)):
            return False
        self._rest -= self._in_doubt if signs.doubt else 1
        return True

    def learn(self, signs: Signs, scale: float, signal_power: float) -> None:
        """A signal was read as well with these as without."""
        self._signal_power = min(self._signal_power, signal_power * scale**2)
        ceilings = {False: OWN * signal_power, True: np.inf}
        lines = {
            (length, in_a_burst): np.minimum(MARGIN * running_max(each, DRIFT), ceilings[in_a_burst])
            for (length, in_a_burst), each in signs.lines.items()
        }
        allowed = Signs(
            lines,
            MARGIN * signs.impulses,
            MARGIN * signs.neighbours,
            MARGIN * signs.envelope,
            DOUBT_MARGIN * signs.doubt,
        )
        for key, size in _sizes(allowed, scale).items():
            self._harmless[key] = np.maximum(size, self._harmless.get(key, 0))

    def back_off(self, signs: Signs, scale: float) -> None:
        """A search was in vain. That counts only if a signal has borne its signs: they may hide one."""
        if not self._is_news(signs, scale):
            self._rest = RESTS[min(self._in_vain, len(RESTS) - 1)]
            self._in_vain += 1

    def alarm(self) -> None:
        """A search gained something."""
        self._was_harmed = True
        self._forget()

    def _may_mask(self, signs: Signs, scale: float) -> bool:
        """What was beside the signal when it did no harm may now be on top of it.

        Strong lines between bursts are mostly the sender's own, until the channel has shown otherwise.
        """
        lines = [each.max() for each in signs.lines.values()] if self._was_harmed else []
        strongest = max(signs.neighbours, signs.envelope, *lines)
        return bool(strongest * scale**2 > MASKING * self._signal_power)

    def _is_news(self, signs: Signs, scale: float) -> bool:
        return any(np.any(size > self._harmless.get(key, 0)) for key, size in _sizes(signs, scale).items())


def _sizes(signs: Signs, scale: float) -> dict[Hashable, Doubles | float]:
    powers = {"impulses": signs.impulses, "neighbours": signs.neighbours, "envelope": signs.envelope}
    sizes: dict[Hashable, Doubles | float] = {key: power * scale**2 for key, power in powers.items()}
    sizes |= {key: lines.astype(np.float64) * scale**2 for key, lines in signs.lines.items()}
    return sizes | {"doubt": signs.doubt}
