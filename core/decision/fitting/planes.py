"""For more than two channels: candidates for the two directions that matter.

Along a direction in which both classes are the same Gaussian, there is nothing to learn. That
leaves those in which they differ in mean or in power, and those in which the noise has structure.
"""

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.fitting.metrics import Scatter


def candidate_planes(points: Doubles, bits: Bits, scatter: Scatter) -> list[Doubles]:
    """Each is (2, dimensions), for (dimensions, n) points."""
    whitener = scatter.whitener
    residuals = whitener @ scatter.residuals(points, bits)
    residuals /= np.sqrt(1 + np.maximum((residuals**2).mean(0) - 4, 0) / 4)  # reins in impulses
    fisher = whitener @ (scatter.means[1] - scatter.means[0])
    power, structure = _unequal_power(residuals, bits), _least_gaussian(residuals)
    pairs = (fisher, structure[0]), (fisher, structure[1]), (fisher, power[0]), power[:2], structure[:2]
    return [np.linalg.qr(np.transpose(pair))[0].T @ whitener for pair in pairs]


def plane_of_clusters(points: Doubles, bits: Bits, plane: Doubles) -> Doubles | None:
    """If the classes fall into clusters in this plane, the one in which those lie farthest apart.

    `points` are whitened as a whole, so that is where the clusters are tightest: the leading
    eigenvectors of their inverse covariance, which follows from pairs as in `metrics.local`.
    """
    flat = plane @ points
    pooled = metrics.pooled(flat, bits)
    clusters = metrics.local(flat, bits, pooled)
    if clusters.collapsed or clusters.area > pooled.area / 2:
        return None
    differences = metrics.pair_differences(points, bits)
    weights = metrics.nearness(plane @ differences, clusters)
    moments = (differences * weights) @ differences.T / weights.sum()
    window = clusters.whitener @ plane
    precision = np.linalg.pinv(moments, hermitian=True) - window.T @ window / 2
    return np.linalg.eigh(precision)[1].T[-2:]


def _unequal_power(residuals: Doubles, bits: Bits) -> Doubles:
    """Directions, by how much the classes' variances differ along them."""
    contrast = np.where(bits, 1 / max(bits.sum(), 1), -1 / max(len(bits) - bits.sum(), 1))
    values, vectors = np.linalg.eigh((residuals * contrast) @ residuals.T)
    return vectors.T[np.argsort(-np.abs(values))]


def _least_gaussian(residuals: Doubles) -> Doubles:
    """Directions, flattest distribution first: FastICA with the kurtosis, from the fourth moments' axes."""
    count = residuals.shape[1]
    directions = np.linalg.eigh((residuals * (residuals**2).sum(0)) @ residuals.T)[1].T
    for _ in range(8):
        along = directions @ residuals
        pulled = (along * along * along) @ residuals.T / count - 3 * directions
        left, _, right = np.linalg.svd(pulled)
        directions = left @ right
    squares = (directions @ residuals) ** 2
    kurtosis = (squares**2).mean(1) / (squares.mean(1) ** 2 + 1e-12)
    return directions[np.argsort(-np.abs(np.log((kurtosis + 1e-12) / 3)))]
