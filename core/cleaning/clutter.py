"""A clutter map, as in radar: the lines that cleaning has tried in vain, so that it need not try each time.

They are mostly the signal's own: a preamble, an idle tone, or the carrier of its FM.
"""

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.cleaning.screen import Signs
from pfdemod.core.dsp.smoothing import running_max

LIFETIME = 64  # segments
DRIFT = 2  # bins
MARGIN = 4  # by which a line may grow
OWN = 2  # times the signal's power: no line of its own is stronger


class ClutterMap:
    """Powers are kept in the input's units, since each segment has its own `scale`."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._harmless: dict[tuple[int, bool], Doubles] = {}
        self._age = 0

    def is_news(self, signs: Signs, scale: float) -> bool:
        """Call it once for each segment."""
        self._age += bool(self._harmless)
        if self._age > LIFETIME:
            self.forget()
        if signs.impulses or signs.neighbours or signs.envelope:
            return True
        return any(
            (lines > self._harmless.get(key, 0) / scale**2).any() for key, lines in signs.lines.items()
        )

    def learn(self, signs: Signs, scale: float, signal_power: float) -> None:
        for key, lines in signs.lines.items():
            allowed = np.minimum(MARGIN * running_max(lines, DRIFT), OWN * signal_power).astype(np.float64)
            self._harmless[key] = np.maximum(allowed * scale**2, self._harmless.get(key, 0))
