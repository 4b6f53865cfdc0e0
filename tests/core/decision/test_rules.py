"""Each rule against its formula, written out in plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from symbols import errors, piloted

from pfdemod import Demodulator
from pfdemod.core.decision.rules.layer import FLOOR, Bounds, Layer
from pfdemod.core.decision.rules.shape import Shape
from pfdemod.core.decision.rules.votes import Votes
from pfdemod.core.decision.window import Known, Window


def known_symbols(n, channel="tone", seed=0):
    samples, bits, _ = piloted(channel, n, seed)
    return Known(samples.astype(float), bits)


def kernel(queries, known, shape):
    distances = cdist(queries @ shape.axes.T, known.samples @ shape.axes.T, "sqeuclidean")
    return np.exp(-distances / (2 * shape.width**2))


SHAPE = Shape("test", np.array([0.3, -0.2]), np.array([[1.0, 0.4], [-0.2, 1.5]]), 0.3)


def table_at(layer, known, queries):
    layer.refresh(int(np.sum(known.bits == 0)), int(known.bits.sum()))
    llr = np.empty(len(queries), np.float32)
    return llr, layer.look_up(queries, llr)


@pytest.mark.parametrize("channels", [1, 2, 12])
def test_exact_is_the_sum_over_the_last_known_symbols(channels):
    rng = np.random.default_rng(channels)
    samples, labels = rng.normal(size=(1500, channels)), rng.integers(-1, 2, 1500)
    llr = Demodulator(channels=channels, method="exact", alpha=0.7, window=100).process(samples, labels).llr
    potentials = np.exp(-0.7 * cdist(samples, samples, "sqeuclidean"))
    for i in range(50, 1500, 7):
        window = np.flatnonzero(labels[:i] >= 0)[-100:]
        zeros, ones = (potentials[i, window[labels[window] == bit]].sum() for bit in (0, 1))
        assert llr[i] == pytest.approx(np.log(ones / zeros), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("k", [1, 7, 31])
def test_knn_is_the_vote_among_the_last_known_symbols(k):
    rng = np.random.default_rng(k)
    samples, labels = rng.normal(size=(1500, 3)), rng.integers(-1, 2, 1500)
    bits = Demodulator(channels=3, method="knn", k=k, window=200).process(samples, labels).bits
    distances = cdist(samples, samples)
    for i in range(100, 1500):
        window = np.flatnonzero(labels[:i] >= 0)[-200:]
        assert bits[i] == (labels[window[np.argsort(distances[i, window])[:k]]].mean() > 0.5)


def test_exact_falls_back_on_the_vote_where_the_sum_underflows():
    demodulator = Demodulator(method="exact", alpha=1.0, k=1)
    demodulator.learn([[-1, 0], [1, 0]], [0, 1])
    assert list(demodulator.process([[-100, 0], [100, 0], [0.5, 0]]).bits) == [0, 1, 1]
    assert demodulator.stats()["fallback"] == 2


@pytest.mark.parametrize("channel", ["tone", "impulses", "two-antennas"])
def test_the_field_with_a_given_alpha_decides_as_the_sum_does(channel):
    samples, _, labels = piloted(channel, 12_000, train=2000, pilots=0)
    exact, field = (
        Demodulator(channels=samples.shape[1], method=method, alpha=4.0, window=2000).process(samples, labels)
        for method in ("exact", "field")
    )
    assert errors(field.bits, exact.bits, 8192) < 0.01


def test_a_layer_holds_the_log_ratio_of_the_class_potentials():
    known, queries = known_symbols(3000), known_symbols(500, seed=1).samples
    layer = Layer(SHAPE, Bounds(SHAPE.project(known.samples)))
    layer.stamp(*known)
    llr, unanswered = table_at(layer, known, queries)
    weights = kernel(queries, known, SHAPE)
    zeros, ones = (weights[:, known.bits == bit].mean(1) + FLOOR * 2 / 3000 for bit in (0, 1))
    wanted = np.log(ones / zeros)
    assert unanswered == 0
    assert_allclose(llr[abs(wanted) < 3], wanted[abs(wanted) < 3], atol=0.35)
    assert np.mean((llr > 0) != (wanted > 0)) < 0.005


def test_a_layer_says_nothing_of_samples_that_are_far_out_or_not_finite():
    known = known_symbols(500)
    layer = Layer(SHAPE, Bounds(SHAPE.project(known.samples)))
    layer.stamp(*known)
    llr, unanswered = table_at(layer, known, np.array([[50, 0], [0, -1e300], [np.nan, 0], [np.inf, 1.0]]))
    assert unanswered == 4
    assert np.isnan(llr).all()


def test_sliding_leaves_the_same_table_as_starting_again():
    old, new = known_symbols(200_000), known_symbols(1000, seed=1)
    slid, fresh = (Layer(SHAPE, Bounds(SHAPE.project(new.samples))) for _ in range(2))
    slid.stamp(*old)
    slid.stamp(*new)
    slid.stamp(*old, -1.0)
    fresh.stamp(*new)
    assert_allclose(table_at(slid, new, new.samples)[0], table_at(fresh, new, new.samples)[0], atol=1e-4)


def test_leaving_one_out_matches_the_sum_without_that_symbol():
    known = known_symbols(400)
    margins, _ = Layer(SHAPE, Bounds(SHAPE.project(known.samples))).leave_one_out(known)
    weights, same = kernel(known.samples, known, SHAPE), known.bits[:, None] == known.bits
    np.fill_diagonal(weights, 0)
    own = (weights * same).sum(1) / (same.sum(1) - 1) + FLOOR / 200
    other = (weights * ~same).sum(1) / (~same).sum(1) + FLOOR / 200
    wanted = np.log(own / other)
    assert np.nanmean(abs(margins - wanted)[abs(wanted) < 3]) < 0.2


def test_tabled_votes_keep_their_direction_however_far_out():
    window = Window(1000, 2)
    window.extend(known_symbols(1000, "gaussian"))
    votes = Votes(Shape("input", np.zeros(2), np.eye(2), 1.0), window, 31)
    for gain in (1, 100, 1e30):
        queries = gain * np.array([[1, 0.3], [-1, 0.3], [1, -0.5], [-1, -0.5]])
        assert_array_equal(votes.decide(queries) > 0, [True, False, True, False])
