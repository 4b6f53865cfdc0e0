from math import log, sqrt
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles
from sklearn.utils.estimator_checks import check_estimator

from pfdemod.core.classifiers import CLASSIFIERS, estimators, modulations
from pfdemod.core.classifiers.grey import GreyRule

# Both features span 10. The class means are (1, 2) and (8, 6).
# The intervals are [0, 2] × [0, 4] and [6, 10] × [2, 10].
SAMPLES, LABELS = [[0, 0], [2, 4], [6, 2], [10, 10]], ["a", "a", "b", "b"]


def information(first, second):
    """1 - e, for one feature's distances to two classes."""
    p, q = first / (first + second), second / (first + second)
    return 1 + (p * log(p) + q * log(q)) / log(2)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_scikit_learns_own_checks_pass(name):
    check_estimator(estimators.ESTIMATORS[name](), on_skip=None)


def test_grey_relation_to_the_means_worked_out():
    # (3, 5) is Δ = (0.2, 0.3) from a and (0.5, 0.1) from b. Δmin + ξΔmax = 0.1 + 0.25.
    gamma = np.array([[0.35 / 0.45, 0.35 / 0.55], [0.35 / 0.75, 1]])
    weights = np.array([information(0.2, 0.5), information(0.3, 0.1)])
    mean = estimators.MeanGreyClassifier().fit(SAMPLES, LABELS)
    adaptive = estimators.AdaptiveGreyClassifier().fit(SAMPLES, LABELS)
    assert_allclose(mean.class_scores([[3, 5]]), [gamma.mean(axis=1)])
    assert_allclose(adaptive.class_scores([[3, 5]]), [gamma @ weights / weights.sum()])


def test_grey_relation_of_intervals_worked_out():
    # The observations (1, 1) and (3, 6) make the interval [1, 3] × [1, 6].
    delta = np.array([[sqrt((1 + 1) / 2), sqrt((1 + 4) / 2)], [sqrt((25 + 49) / 2), sqrt((1 + 16) / 2)]]) / 10
    gamma = (delta[0, 0] + delta[1, 0] / 2) / (delta + delta[1, 0] / 2)
    weights = np.array([information(*delta[:, 0]), information(*delta[:, 1])])
    interval = estimators.IntervalGreyClassifier().fit(SAMPLES, LABELS)
    scores = interval.rule_.interval_scores(np.array([[1, 1]]), np.array([[3, 6]]))
    assert_allclose(scores, [gamma @ weights / weights.sum()])
    assert interval.predict_intervals([[[1, 1], [3, 6]], [[9, 3], [6, 9]]]).tolist() == ["a", "b"]


def test_ordinary_grey_picks_a_sample_of_each_class_at_random():
    rules = [estimators.OrdinaryGreyClassifier(seed).fit(SAMPLES, LABELS).rule_ for seed in range(20)]
    assert {tuple(rule.low[0]) for rule in rules} == {(0, 0), (2, 4)}
    assert {tuple(rule.low[1]) for rule in rules} == {(6, 2), (10, 10)}


@pytest.mark.parametrize("sample", [[0, 0], [3, 4]])
def test_equal_distances_give_full_relation(sample):
    rule = GreyRule(np.zeros((3, 2)), np.zeros((3, 2)), np.array([3.0, 4.0]), adaptive=True)
    assert_allclose(rule.scores(np.array([sample])), 1)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_stored_network_gives_scikit_learns_own_probabilities(classes):
    samples, labels = make_blobs(100, 3, centers=classes, cluster_std=4, random_state=0)
    fitted = estimators.NetworkClassifier().fit(samples, labels)
    expected = fitted.network_.predict_proba(fitted.scaler_.transform(samples))
    assert_allclose(fitted.predict_proba(samples), expected, atol=1e-9)


def test_the_potential_is_the_literal_sum():
    samples, labels = make_blobs([10, 30, 50], 3, cluster_std=5, random_state=0)
    fitted = estimators.PotentialClassifier(width=0.7).fit(samples, labels)
    metric, queries = fitted.rule_.metric, samples[::7] + 1
    terms = np.exp(-cdist(queries @ metric, samples @ metric, "sqeuclidean") / (2 * 0.7**2))
    odds = np.column_stack([terms[:, labels == label].mean(axis=1) for label in range(3)]) ** (1 + 0.7**2)
    assert_allclose(fitted.predict_proba(queries), odds / odds.sum(axis=1, keepdims=True), atol=1e-9)
    assert np.isfinite(fitted.predict_proba([[1e9, 0, 0]])).all()


def test_the_potential_narrows_for_classes_that_no_line_divides():
    samples, labels = make_circles(600, noise=0.08, factor=0.5, random_state=0)
    samples = samples @ [[1000, 1], [0, 0.01]] + 1e6
    fitted = estimators.PotentialClassifier().fit(samples[:200], labels[:200])
    assert fitted.score(samples[200:], labels[200:]) > 0.95


def test_entropies_of_one_line_and_of_four_equal_lines():
    n = np.arange(64)
    waves = np.array([np.cos(np.pi * n / 2), sum(np.cos(np.pi * n * k / 8) for k in range(1, 5))])
    assert_allclose(modulations.entropies(waves), [[0, 1], [2, np.exp(0.75)]], atol=1e-9)


@pytest.mark.parametrize("modulation", modulations.MODULATIONS)
def test_signals_have_unit_power_around_the_carrier(modulation):
    waves = modulations.signals(modulation, 50, np.random.default_rng(0))
    power = np.mean(abs(np.fft.rfft(waves)) ** 2, axis=0)
    assert_allclose(np.mean(waves**2, axis=1), 1)
    assert np.average(np.fft.rfftfreq(modulations.SAMPLES), weights=power) == pytest.approx(0.25, abs=0.01)


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[3] / "docs/methods/classifiers.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert float(capsys.readouterr().out) > 0.9
