"""The last minute of one stream's spectrum, at a byte for each bin."""

import base64
import math
from collections import deque
from typing import Any

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.messages import SpectrumData

ROWS = 240
MAX_BINS = 2048
STEPS_A_DB = 2


class Waterfall:
    def __init__(self) -> None:
        self._rows: deque[dict[str, Any]] = deque(maxlen=ROWS)

    def add(self, spectrum: SpectrumData, now: float) -> None:
        decibels, low, high = spectrum
        decibels = decibels.astype(np.float64)
        if not (2 <= len(decibels) <= MAX_BINS and np.isfinite(decibels).all() and 0 < high - low < math.inf):
            raise DataError("this spectrum cannot be drawn")
        peak = float(decibels.max())
        depths = np.minimum(STEPS_A_DB * (peak - decibels), 255).round().astype(np.uint8)
        self._rows.append(
            {
                "time": now,
                "low": low,
                "high": high,
                "peak": round(peak, 2),
                "floor": round(float(np.median(decibels)), 2),
                "step": 1 / STEPS_A_DB,
                "depths": base64.b64encode(depths.tobytes()).decode(),  # in steps below the peak
            }
        )

    def rows(self, after: float) -> list[dict[str, Any]]:
        """Oldest first."""
        return [row for row in self._rows if row["time"] > after]
