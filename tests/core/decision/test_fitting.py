"""Choosing the kernel: calibration, metrics, layers, and when."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from symbols import errors, piloted

from pfdemod import Demodulator
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.fitting.calibration import UNANSWERED, bin_margins, calibrate, offset_step
from pfdemod.core.decision.fitting.selection import fit
from pfdemod.core.decision.window import Known, Window
from pfdemod.core.simulation.channels import CHANNELS

NOISE = np.array([[1.0, 0.6], [0.6, 0.5]]) / 25


def margins_of(count, scale, offset=0.0):
    """Margins whose true llr is scale * (ln(g_1 / g_0) + offset), and their signs."""
    rng = np.random.default_rng(0)
    signs = rng.choice(np.float32([-1, 1]), count)
    llr = 2 * (signs + rng.normal(size=count))
    return (signs * (llr / scale - offset)).astype(np.float32), signs


def two_classes(count=4000):
    rng = np.random.default_rng(1)
    bits = rng.integers(0, 2, count, np.uint8)
    return rng.multivariate_normal([0, 0], NOISE, count).T + np.outer([1, 0], bits), bits, rng


def window_of(samples, bits):
    window = Window(len(bits), 2)
    window.extend(Known(samples.astype(np.float64), bits.astype(np.uint8)))
    return window


@pytest.mark.parametrize("scale", [0.5, 3, 40])
def test_calibration_finds_the_scale_and_its_log_loss(scale):
    margins, signs = margins_of(20_000, scale)
    found = calibrate(bin_margins(margins, signs, 0.0)[1].sum(0))
    assert found.scale == pytest.approx(scale, rel=0.1)
    llr = np.clip(found.scale * margins, -found.ceiling, found.ceiling)
    assert found.loss == pytest.approx(np.logaddexp(0, -llr).sum(), rel=0.003)


def test_wrong_labels_bring_a_ceiling():
    margins, signs = margins_of(20_000, 1)
    margins[::20] *= -1
    assert calibrate(bin_margins(margins, signs, 0.0)[1].sum(0)).ceiling < 5


def test_every_margin_has_a_bin():
    margins = np.float32([0, 1e-30, 1, np.inf, -1e-30, -np.inf, np.nan])
    bins, counts = bin_margins(margins, np.ones(7, np.float32), 0.0)
    side = UNANSWERED // 2
    assert_array_equal(bins, [0, 0, 9 * 16, side - 1, side, 2 * side - 1, UNANSWERED])
    assert_array_equal(counts.sum(1), [0, 7])


def test_one_step_finds_a_small_offset():
    margins, signs = margins_of(50_000, 2, offset=0.2)
    assert offset_step(2.0, 30.0, bin_margins(margins, signs, 0.0)[1])[0] == pytest.approx(0.2, abs=0.03)
    assert offset_step(2.0, 30.0, bin_margins(margins, signs, 0.2)[1])[0] == pytest.approx(0, abs=0.03)


def test_the_pooled_scatter_is_the_weighted_covariance_within_classes():
    points, bits, rng = two_classes()
    weights = rng.random(len(bits))
    means = np.array([np.average(points, 1, weights * (bits == bit)) for bit in (0, 1)])
    scatter = metrics.pooled(points, bits, weights)
    assert_allclose(scatter.means, means)
    assert_allclose(scatter.covariance, np.cov(points - means[bits].T, aweights=weights, ddof=0))


def test_the_robust_scatter_passes_over_impulses():
    points, bits, rng = two_classes()
    points[:, ::50] += 30 * rng.normal(size=(2, 80))
    pooled = metrics.pooled(points, bits)
    truth = metrics.Scatter(pooled.means, NOISE)
    assert truth.resembles(metrics.robust(points, bits, pooled))
    assert not truth.resembles(pooled)


def test_the_local_scatter_is_that_within_a_neighbours_clusters():
    points, bits, rng = two_classes()
    points += np.outer([1, -3], rng.integers(0, 2, len(bits)))
    assert_allclose(metrics.local(points, bits, metrics.pooled(points, bits)).covariance, NOISE, rtol=0.2)


@pytest.mark.parametrize(("name", "layers"), [("gaussian", 1), ("jammer", 1), ("impulses", 2)])
def test_only_outliers_get_a_second_layer(name, layers):
    assert len(fit(window_of(*piloted(name, 5000)[:2]), blind=False).shapes) == layers


def test_labels_that_say_nothing_show_no_skill():
    samples, bits, _ = piloted("gaussian", 2000)
    assert fit(window_of(samples, bits), blind=False).skill > 1000
    assert fit(window_of(samples, bits[::-1]), blind=False).skill < 6


@pytest.mark.parametrize("seed", [0, 6, 7])
def test_the_search_for_two_layers_finds_the_outliers_kernel(seed):
    samples, bits, labels = piloted("impulses", 100_000, seed)
    made = errors(Demodulator().process(samples, labels).bits, bits, 10_000)
    assert made < 1.3 * errors(CHANNELS["impulses"].bayes(samples), bits, 10_000)


@pytest.mark.parametrize("cuts", [[], [2999], [3000, 3000], [3001]])
def test_the_first_unknown_symbol_is_decided_by_a_fit_to_the_whole_preamble(cuts):
    samples, bits, _ = piloted("tone", 3400)
    labels = np.where(np.arange(3400) < 3000, bits.astype(np.int8), -1)
    streamed, taught = Demodulator(), Demodulator()
    parts = zip(np.split(samples, cuts), np.split(labels, cuts), strict=True)
    llr = np.concatenate([streamed.process(*part).llr for part in parts])
    taught.learn(samples[:3000], labels[:3000])
    assert_array_equal(llr[3000:], taught.process(samples[3000:]).llr)
    assert streamed.stats()["fits"] <= 6
