"""Chooses a classifier and a feature set by cross-validation, and measures that choice in outer folds.

Whatever is chosen, the best six features included, is chosen without the frames that it is tested on.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.classifiers import CLASSIFIERS, Rule
from pfdemod.core.classifiers.estimators import ESTIMATORS
from pfdemod.core.errors import DataError
from pfdemod.core.gdv.model import Model, as_inputs, check_label
from pfdemod.core.gdv.names import FEATURE_SETS, FEATURES, PUBLISHED_SIX
from pfdemod.core.gdv.novelty import fit_known_frames
from pfdemod.core.gdv.steady import fit_steady
from pfdemod.core.gdv.subsets import best_six

FOLDS = 5
MAX_CLASSES, MAX_FRAMES = 100, 20_000


class Recipe(NamedTuple):
    classifier: str
    feature_set: str


@dataclass(frozen=True)
class Training:
    model: Model
    recipe: Recipe
    accuracies: dict[Recipe, float]  # in cross-validation; the winner's is flattered by having won
    confusion: Indices | None  # (true, given), in the outer folds; None if there are none

    @property
    def accuracy(self) -> float | None:
        return None if self.confusion is None else balanced_accuracy(self.confusion)


@dataclass(frozen=True)
class _Frames:
    inputs: Doubles
    classes: Indices
    sources: Indices

    def where(self, rows: NDArray[np.bool_]) -> "_Frames":
        return _Frames(self.inputs[rows], self.classes[rows], self.sources[rows])


Fold = tuple[_Frames, _Frames]  # to train on, to test on


def train(
    values: Doubles,
    labels: Sequence[str],
    sources: Sequence[int],
    classifiers: Sequence[str] = CLASSIFIERS,
    feature_sets: Sequence[str] = FEATURE_SETS,
    watch: Callable[[list[Fold]], Iterable[Fold]] = iter,
) -> Training:
    """Train on (N, 12) features. Frames of one source, such as a video, stay in one fold.

    `watch` wraps the loop over the outer folds, for a progress bar.
    """
    names = sorted(map(check_label, set(labels)))
    check_amount(len(names), len(labels))
    frames = _Frames(as_inputs(values), np.array([names.index(label) for label in labels]), np.array(sources))
    recipes = [Recipe(classifier, features) for classifier in classifiers for features in feature_sets]

    outer = []
    for seen, unseen in watch(_folds(frames)):
        recipe, _ = _choose(recipes, seen)
        outer.append(_confusions([recipe], seen, unseen)[0])
    recipe, accuracies = _choose(recipes, frames)
    return Training(
        _model(recipe, frames, names), recipe, accuracies, sum(outer[1:], outer[0]) if outer else None
    )


def check_amount(classes: int, frames: int) -> None:
    if not 2 <= classes <= MAX_CLASSES:
        raise DataError(f"training takes from 2 to {MAX_CLASSES} classes, not {classes:,}")
    if frames > MAX_FRAMES:
        raise DataError(f"training takes at most {MAX_FRAMES:,} frames, not {frames:,}")


def balanced_accuracy(confusion: Indices) -> float:
    """The mean over the tested classes of the share that was right, so that a large one does not dominate."""
    tested = confusion.sum(axis=1)
    return float(np.mean(confusion.diagonal()[tested > 0] / tested[tested > 0]))


def _folds(frames: _Frames) -> list[Fold]:
    """Deals the sources out class by class, so that every class is left to train on in every fold.

    scikit-learn's `StratifiedGroupKFold` does not promise that. A class with one source is never tested, and
    there are no folds unless two classes are.
    """
    _, firsts, source_of_frame = np.unique(frames.sources, return_index=True, return_inverse=True)
    source_classes = frames.classes[firsts]
    testable = np.bincount(source_classes) > 1
    if testable.sum() < 2:
        return []
    order = np.lexsort((np.random.default_rng(0).random(firsts.size), source_classes))
    fold_of_frame = np.argsort(order)[source_of_frame] % FOLDS
    tests = [(fold_of_frame == fold) & testable[frames.classes] for fold in range(FOLDS)]
    return [(frames.where(~test), frames.where(test)) for test in tests if test.any()]


def _choose(recipes: list[Recipe], frames: _Frames) -> tuple[Recipe, dict[Recipe, float]]:
    """The most accurate recipe, or the first of equals, and the accuracy of each."""
    folds = _folds(frames)
    if not folds:
        return recipes[0], {}
    confusions = np.sum([_confusions(recipes, *fold) for fold in folds], axis=0)
    accuracies = dict(zip(recipes, map(balanced_accuracy, confusions), strict=True))
    return max(recipes, key=lambda recipe: round(accuracies[recipe], 9)), accuracies


def _confusions(recipes: list[Recipe], seen: _Frames, unseen: _Frames) -> Indices:
    """(recipes, true, given)"""
    count = seen.classes.max() + 1
    confusions = np.zeros((len(recipes), count, count), np.int64)
    columns_of = {name: _columns(name, seen) for name in {recipe.feature_set for recipe in recipes}}
    for recipe, confusion in zip(recipes, confusions, strict=True):
        columns = columns_of[recipe.feature_set]
        given = _fit(recipe.classifier, columns, seen).scores(unseen.inputs[:, columns]).argmax(axis=1)
        np.add.at(confusion, (unseen.classes, given), 1)
    return confusions


def _columns(feature_set: str, frames: _Frames) -> Indices:
    if feature_set == "best-six":
        return best_six(frames.inputs, frames.classes)
    return np.array(
        [FEATURES.index(name) for name in {"all": FEATURES, "published": PUBLISHED_SIX}[feature_set]]
    )


def _fit(classifier: str, columns: Indices, frames: _Frames) -> Rule:
    return ESTIMATORS[classifier]().fit(frames.inputs[:, columns], frames.classes, frames.sources).rule_


def _model(recipe: Recipe, frames: _Frames, labels: list[str]) -> Model:
    columns = _columns(recipe.feature_set, frames)
    rule = _fit(recipe.classifier, columns, frames)
    return Model(
        labels=tuple(labels),
        classifier=recipe.classifier,
        features=tuple(FEATURES[column] for column in columns),
        rule=rule,
        known=fit_known_frames(frames.inputs, frames.classes, frames.sources),
        steady=fit_steady(rule.scores(frames.inputs[:, columns]), frames.classes),
    )
