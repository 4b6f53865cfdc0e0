"""A trained perceptron's weights, so that it can be stored without pickle and run without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.classifiers.metric import softmax


@dataclass(frozen=True)
class NetworkRule:
    hidden_weights: Doubles  # (features, units)
    hidden_bias: Doubles
    output_weights: Doubles  # (units, classes)
    output_bias: Doubles

    def scores(self, samples: Doubles) -> Doubles:
        hidden = np.tanh(samples @ self.hidden_weights + self.hidden_bias)
        return softmax(hidden @ self.output_weights + self.output_bias)
