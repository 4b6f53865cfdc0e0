"""The six classifiers as scikit-learn estimators. After `fit`, `rule_` is what was learned."""

# ruff: noqa: N803 - scikit-learn's interface calls the samples X

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers import Rule
from pfdemod.core.classifiers.grey import GreyRule, fit_grey
from pfdemod.core.classifiers.metric import by_class, class_means
from pfdemod.core.classifiers.network import NetworkRule
from pfdemod.core.classifiers.potential import fit_potential
from pfdemod.core.errors import DataError, SettingsError


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The interface that all six share."""

    rule_: Rule
    # True where the method itself falls short of the 83% that scikit-learn's checks ask on their blobs.
    _poor_score = False

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` marks samples that are not independent, such as the frames of one video."""
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if self.classes_.size < 2:
            raise DataError("the samples are of one class; it takes two to classify")
        members = np.arange(classes.size) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.rule_ = self._learn(samples, classes, members)
        return self

    def class_scores(self, X: ArrayLike) -> Doubles:
        """(n, classes), each from 0 to 1: probabilities, or degrees of grey relation."""
        samples = self._checked(X)
        return self.rule_.scores(samples)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self._winners(self.class_scores(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self._poor_score
        return tags

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        raise NotImplementedError

    def _checked(self, X: ArrayLike) -> Doubles:
        check_is_fitted(self)
        samples: Doubles = validate_data(self, X, dtype=np.float64, reset=False)
        return samples

    def _winners(self, scores: Doubles) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes_[scores.argmax(axis=1)]
        return labels


class PotentialClassifier(RuleClassifier):
    """The potential function. `width` is in within-class deviations; None learns it."""

    def __init__(self, width: float | None = None) -> None:
        self.width = width

    def predict_proba(self, X: ArrayLike) -> Doubles:
        return self.class_scores(X)

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        if self.width is not None and not 0 < self.width < np.inf:
            raise SettingsError(f"width = {self.width!r} is not a positive number. Leave it out to learn it.")
        return fit_potential(samples, classes, groups, self.width)


class NetworkClassifier(RuleClassifier):
    """scikit-learn's `MLPClassifier` on standardised features, with one hidden layer. It is `network_`."""

    def __init__(self, units: int = 12, alpha: float = 0.1, random_state: int | None = 0) -> None:
        self.units, self.alpha, self.random_state = units, alpha, random_state

    def predict_proba(self, X: ArrayLike) -> Doubles:
        return self.class_scores(X)

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        self.scaler_ = scaler = StandardScaler().fit(samples)
        self.network_ = network = MLPClassifier(
            (self.units,), "tanh", solver="lbfgs", alpha=self.alpha, random_state=self.random_state
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # 200 steps are the budget
            network.fit(scaler.transform(samples), classes)
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        if output_bias.size == 1:  # two classes share one output: the logit of the second against the first
            output, output_bias = np.pad(output, [(0, 0), (1, 0)]), np.pad(output_bias, (1, 0))
        hidden = hidden / scaler.scale_[:, None]
        return NetworkRule(hidden, hidden_bias - scaler.mean_ @ hidden, output, output_bias)


class OrdinaryGreyClassifier(RuleClassifier):
    """Grey relation to one training sample of each class, picked at random."""

    _poor_score = True

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        rng = check_random_state(self.random_state)
        picked = np.array([members[rng.randint(len(members))] for members in by_class(samples, classes)])
        return fit_grey(samples, picked, picked, adaptive=False)


class MeanGreyClassifier(RuleClassifier):
    """Grey relation to each class's mean."""

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        means = class_means(samples, classes)
        return fit_grey(samples, means, means, adaptive=False)


class AdaptiveGreyClassifier(RuleClassifier):
    """Grey relation to each class's mean, with the features weighted by entropy for each sample."""

    _poor_score = True

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        means = class_means(samples, classes)
        return fit_grey(samples, means, means, adaptive=True)


class IntervalGreyClassifier(RuleClassifier):
    """Entropy-weighted grey relation to each class's interval, from its least value to its greatest.

    `predict` takes each sample as an interval of no width; `predict_intervals` takes several observations.
    """

    rule_: GreyRule

    def predict_intervals(self, observations: ArrayLike) -> NDArray[Any]:
        """(n, observations, features) to n labels."""
        values = np.asarray(observations)
        low, high = self._checked(values.min(axis=1)), self._checked(values.max(axis=1))
        return self._winners(self.rule_.interval_scores(low, high))

    def _learn(self, samples: Doubles, classes: Indices, groups: Indices) -> Rule:
        ends = np.array(
            [(members.min(axis=0), members.max(axis=0)) for members in by_class(samples, classes)]
        )
        return fit_grey(samples, ends[:, 0], ends[:, 1], adaptive=True)


ESTIMATORS: dict[str, type[RuleClassifier]] = {
    "potential": PotentialClassifier,
    "network": NetworkClassifier,
    "adaptive-grey": AdaptiveGreyClassifier,
    "mean-grey": MeanGreyClassifier,
    "interval-grey": IntervalGreyClassifier,
    "ordinary-grey": OrdinaryGreyClassifier,
}
