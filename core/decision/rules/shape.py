"""What defines a potential function, apart from the symbols that carry its charges."""

import math
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles

MAX_LLR = 30.0


@dataclass(frozen=True)
class Shape:
    """The potential of class c, and the llr that follows from the two:

        g_c(x) = mean over the class's known symbols of exp(-|axes (x - x_i)|^2 / (2 width^2))
        llr(x) = clip(scale (ln(g_1 / g_0) + offset), -ceiling, ceiling)

    The first two rows of `axes` span the plane in which a field is kept.
    """

    metric: str  # how `axes` was found
    origin: Doubles  # (channels,), in the thick of the samples
    axes: Doubles  # (2 or more, channels)
    width: float
    scale: float = 1.0
    offset: float = 0.0
    ceiling: float = MAX_LLR
    least_potential: float = 0.0  # where g_0 + g_1 is lower, another rule knows better

    @np.errstate(over="ignore", invalid="ignore")
    def project(self, samples: Doubles) -> Doubles:
        """(n, channels) samples to (2, n) points in the plane."""
        return self.axes[:2] @ np.subtract(samples.T, self.origin[:, None], order="C")


def literal_shape(samples: Doubles, alpha: float | None = None) -> Shape:
    """Distances in the input's own units; with an `alpha`, the kernel exp(-alpha d^2)."""
    channels = samples.shape[1]
    width = 1.0 if alpha is None else 1 / math.sqrt(2 * alpha)
    origin = np.median(samples, 0) if len(samples) else np.zeros(channels)
    return Shape("input", origin, np.eye(max(channels, 2), channels), width)
