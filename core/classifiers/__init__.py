"""Classifiers for any number of classes and features.

A trained classifier is a `Rule`: a few arrays that score samples with numpy alone. `estimators` trains them
behind scikit-learn's interface, and is the only module here that imports it.
"""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from pfdemod.core.arrays import Doubles

# In order of preference, where two are equally accurate.
CLASSIFIERS = ("potential", "network", "adaptive-grey", "mean-grey", "interval-grey", "ordinary-grey")


class Rule(Protocol):
    @property
    def shape(self) -> tuple[int, int]:
        """How many features it takes, and how many classes it scores."""

    def scores(self, samples: "Doubles") -> "Doubles":
        """(n, features) to (n, classes), each from 0 to 1. The highest wins."""
