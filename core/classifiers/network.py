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

    def __post_init__(self) -> None:
        (_, units), (inputs, classes) = self.hidden_weights.shape, self.output_weights.shape
        if (inputs, self.hidden_bias.shape, self.output_bias.shape) != (units, (units,), (classes,)):
            raise ValueError("the layers do not fit each other")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.hidden_weights), self.output_bias.size

    def scores(self, samples: Doubles) -> Doubles:
        hidden = np.tanh(samples @ self.hidden_weights + self.hidden_bias)
        return softmax(hidden @ self.output_weights + self.output_bias)
