"""The best of the 924 choices of six features."""

from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers.metric import (
    MAX_PROBES,
    class_means,
    pooled_covariance,
    softmax,
    squared_distances,
    whitener,
)


def best_six(inputs: Doubles, classes: Indices) -> Indices:
    """The columns on which the linear rule, the potential at its widest, has the least log-loss.

    One covariance serves every choice, so all 924 are tried at once.
    """
    choices = np.array(list(combinations(range(inputs.shape[1]), 6)))
    metrics = whitener(pooled_covariance(inputs, classes)[choices[:, :, None], choices[:, None, :]])
    probes = slice(None, None, -(-len(inputs) // MAX_PROBES))

    def whitened(rows: Doubles) -> Doubles:
        return rows[:, choices].swapaxes(0, 1) @ metrics  # (choices, rows, 6)

    squares = squared_distances(whitened(inputs[probes]), whitened(class_means(inputs, classes)))
    truth = classes[probes]
    right = softmax(-squares / 2)[:, np.arange(truth.size), truth]
    best: Indices = choices[np.log(right + 1e-3).sum(axis=1).argmax()]
    return best
