"""The linear receiver to compare with."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.errors import DataError


@dataclass(frozen=True)
class LinearReceiver:
    """Fisher's discriminant: what an LMS equaliser converges to, and ideal in Gaussian noise."""

    weights: Doubles
    threshold: float

    @classmethod
    def fit(cls, samples: Floats, bits: Bits) -> "LinearReceiver":
        """w = S⁻¹(m₁ - m₀), S being the pooled covariance within the classes."""
        if bits.all() or not bits.any():
            raise DataError("a linear receiver needs both ones and zeros to learn from")
        means = np.array([samples[bits == bit].mean(axis=0, dtype=np.float64) for bit in (0, 1)])
        residuals = samples - means[bits]
        scatter = residuals.T @ residuals
        # Not a pseudo-inverse: a direction without noise is the best one, not one to drop.
        scatter += (1e-14 * np.trace(scatter) or 1) * np.eye(len(scatter))
        weights = np.asarray(np.linalg.solve(scatter, means[1] - means[0]), np.float64)
        return cls(weights, float(weights @ means.mean(axis=0)))

    def decide(self, samples: Floats) -> Bits:
        return (samples @ self.weights > self.threshold).view(np.uint8)
