"""The potential on samples: the locally optimum detector (Kassam, Signal Detection in Non-Gaussian Noise).

A weak signal in a disturbance of density p is best heard after each sample is replaced by -∇ ln p. That
gradient is the decision rule's own llr between two classes: the disturbance moved a little out, and a little
in. Gaussian noise comes through unchanged, impulses are shrunk, and a constant envelope is cancelled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.decision.rules.layer import Bounds, Layer
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.dsp.smoothing import TINY

CHARGES = 1 << 14  # samples that the density is learned from
WIDTH = 0.2  # of the kernel, in deviations of the sizes
NUDGE = WIDTH / 2
LEVEL_WIDTH = 0.25  # of the kernel, in nepers of the level
FLOOR = 2.0  # charges that both classes are taken to have everywhere, so that a few strays make no slope

_PLANE = Shape("input", np.zeros(2), np.diag([1, WIDTH / LEVEL_WIDTH]), WIDTH)


class Potential:
    """The density of (n,) samples' sizes, over the `levels` that those usually have nearby.

    The level is the density's second axis, so that a disturbance may fade, or come and go.
    """

    def __init__(self, samples: NDArray[Any], levels: Floats) -> None:
        step = len(samples) // CHARGES | 1
        sizes = np.abs(samples[::step]) / levels[::step]
        low, self._middle, high = np.quantile(sizes, [0.16, 0.5, 0.84]).tolist()
        self._deviation = (high - low) / 2 + TINY
        charges, count = self._points((sizes - self._middle) / self._deviation, levels[::step]), len(sizes)
        self._layer = Layer(_PLANE, Bounds(_PLANE.project(charges)))
        for bit, shift in enumerate((-NUDGE, NUDGE)):
            self._layer.stamp(charges + np.array([shift, 0]), np.full(count, bit, np.uint8))
        self._layer.refresh(count, count, floor=FLOOR)

    def gains(self, samples: NDArray[Any], levels: Floats) -> Floats:
        """What to multiply each sample by: 1 throughout Gaussian noise whose deviation is `levels`."""
        sizes = np.abs(samples) / levels + np.float32(TINY)
        away, llr = (sizes - self._middle) / self._deviation, np.empty(len(sizes), np.float32)
        self._layer.look_up(self._points(away, levels), llr)
        # -d/dr ln p, by the chain rule. Complex samples of size r spread over a circle, hence the 1/r.
        stretch = np.sqrt(1 + away * away)
        slope = (np.nan_to_num(llr, copy=False) / (2 * NUDGE) + away / stretch) / (stretch * self._deviation)
        gain: Floats = (slope + 1 / sizes if samples.dtype.kind == "c" else slope) / sizes
        gain[sizes < 2.5 * WIDTH * self._deviation * stretch] = 1  # a kernel that reaches past zero misleads
        return gain

    @staticmethod
    def _points(away: Floats, levels: Floats) -> Doubles:
        """On this scale the kernel widens with the distance from the middle, as the samples thin out."""
        return np.stack([np.arcsinh(away), np.log(levels)], axis=1, dtype=np.float64)
