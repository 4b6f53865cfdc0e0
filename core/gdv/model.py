"""A trained model: from a frame's features to its label."""

import reprlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers import Rule
from pfdemod.core.classifiers.grey import GreyRule
from pfdemod.core.errors import DataError
from pfdemod.core.gdv.names import FEATURES
from pfdemod.core.gdv.novelty import KnownFrames

_SIZES = np.array([name.startswith("k_") and not name.endswith("spread") for name in FEATURES])

MAX_LABEL = 255


def check_label(label: object) -> str:
    """A label goes into logs, tables and messages as it is, so it must be plain text."""
    if not (isinstance(label, str) and label.isprintable() and 0 < len(label) <= MAX_LABEL):
        raise DataError(f"{reprlib.repr(label)} cannot be a label: use 1 to {MAX_LABEL} printable characters")
    return label


def as_inputs(values: Doubles) -> Doubles:
    """The features as the classifiers take them. K varies by factors, so its sizes become logarithms."""
    inputs: Doubles = np.log(values, out=values.copy(), where=_SIZES)
    return inputs


@dataclass(frozen=True)
class Verdict:
    label: str  # the best of the model's classes, even for an unknown frame
    scores: dict[str, float]
    novelty: float  # the distance to the nearest training frame; 1 is the limit for a known one

    @property
    def unknown(self) -> bool:
        return self.novelty > 1

    def as_fields(self) -> dict[str, object]:
        return {"label": self.label, "scores": self.scores, "unknown": self.unknown, "novelty": self.novelty}


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    classifier: str
    features: tuple[str, ...]  # those that `rule` takes
    rule: Rule
    known: KnownFrames
    steady: GreyRule  # each class's interval of scores

    def __post_init__(self) -> None:
        """A model from a damaged file must fail here, not on its first frame."""
        classes, features = len(self.labels), len(FEATURES)
        if self.rule.shape != (len(self._columns), classes) or self.steady.shape != (classes, classes):
            raise ValueError("the rules do not fit the labels and the features")
        if len(self.known.metric) != features:
            raise ValueError(f"the known frames do not have {features} features")

    def classify(self, values: Doubles) -> Verdict:
        """Judge one frame by its 12 features."""
        inputs = as_inputs(values)
        scores = self.rule.scores(inputs[None, self._columns])[0]
        by_label = dict(zip(self.labels, scores.tolist(), strict=True))
        return Verdict(self.labels[scores.argmax()], by_label, self.known.novelty(inputs))

    def warm_up(self) -> None:
        """Compile the kernels that this model needs, or load them from the cache."""
        self.classify(np.ones(len(FEATURES)))
        self.steady.scores(self.steady.low)

    @cached_property
    def _columns(self) -> Indices:
        return np.array([FEATURES.index(name) for name in self.features])
