"""The library's contract."""

from itertools import pairwise

import msgpack
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import binomtest
from symbols import SYNC, errors, framed, noise, piloted

from pfdemod import DataError, Demodulator

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def eventful_stream(n):
    """Frames under a tone, with a burst, broken samples, a jump in level and a stretch of noise."""
    samples, bits = framed("tone", n)
    samples = samples.astype(float)
    samples[n // 10 :][:40] = 50
    samples[n // 5 :][:3000:7] = [np.nan, 0]
    samples[n // 3 :] *= -30
    samples[n // 4 :][:3000:11] = [1e308, -1e308]
    samples[n // 4 :][1:3000:13] = [3e38, -1e140]
    samples[n // 2 :][: n // 8] = noise(n // 8)
    return samples, np.where(np.arange(n) % 1024 < 64, bits.astype(np.int8), -1)


@pytest.mark.parametrize(
    ("settings", "n"),
    [
        ({}, 150_000),
        ({"window": 300}, 150_000),
        ({"blind": True}, 150_000),
        (SYNC, 150_000),
        ({"alpha": 2.0, "window": 500}, 40_000),
        ({"method": "exact", "window": 300}, 20_000),
        ({"method": "knn", "window": 300, **SYNC}, 20_000),
    ],
)
def test_neither_cuts_nor_questions_change_anything(settings, n):
    samples, labels = eventful_stream(n)
    if "sync" in settings:
        labels[:] = -1
    whole, cut = Demodulator(**settings), Demodulator(**settings)
    wanted = whole.process(samples, labels)
    cuts = np.sort(np.r_[0, 0, 1, np.random.default_rng(1).integers(0, n, 150), n])
    llr, starts = [], []
    for start, end in pairwise(cuts):
        out = cut.process(samples[start:end], labels[start:end])
        llr.append(out.llr)
        starts.append(start + out.frame_starts)
        msgpack.packb(cut.stats())
        cut.picture()
    assert_array_equal(np.concatenate(llr), wanted.llr)
    assert_array_equal(np.concatenate(starts), wanted.frame_starts)
    assert cut.stats() == whole.stats()
    assert np.isfinite(wanted.llr).all()


@pytest.mark.parametrize("method", ["field", "exact", "knn"])
def test_no_symbol_sees_its_own_label(method):
    labels = np.random.default_rng(1).integers(0, 2, 6000)
    demodulator = Demodulator(method=method, window=500, k=1)
    assert errors(demodulator.process(noise(6000), labels).bits, labels) == pytest.approx(0.5, abs=0.03)
    assert demodulator.stats()["state"] == "no-signal"


def test_p_star_counts_the_last_known_symbols():
    samples, bits, labels = piloted("tone", 100_000)
    demodulator = Demodulator()
    hits = (demodulator.process(samples, labels).bits == bits)[labels >= 0][-10_000:]
    stats, interval = demodulator.stats(), binomtest(int(hits.sum()), 10_000).proportion_ci(method="wilson")
    assert (stats["p_star"], stats["p_star_n"]) == (hits.mean(), 10_000)
    assert (stats["p_star_low"], stats["p_star_high"]) == pytest.approx(tuple(interval), abs=1e-6)
    assert stats["p_star_age"] == 99_999 - np.flatnonzero(labels >= 0)[-1]
    assert (stats["symbols"], stats["known"]) == (100_000, np.sum(labels >= 0))


def test_levels_and_separation_are_those_of_the_channel():
    bits = np.random.default_rng(1).integers(0, 2, 5000)
    demodulator = Demodulator()
    demodulator.process(noise(5000) * [1, 10] + np.outer(2 * bits - 1, [3, 0]), bits)
    assert demodulator.stats()["level_db"] == pytest.approx([10, 20], abs=0.5)
    assert demodulator.stats()["separation_db"] == pytest.approx(10 * np.log10(36), abs=0.5)


def test_untrained_it_has_no_opinion():
    demodulator = Demodulator()
    assert not demodulator.process(noise(100)).llr.any()
    assert demodulator.process([]).bits.shape == (0,)
    stats = demodulator.stats()
    assert (stats["state"], stats["p_star"], stats["p_implied"]) == ("untrained", None, None)
    assert demodulator.picture() is None


def test_every_form_of_the_same_samples_gives_the_same_bits():
    samples, _, labels = piloted("tone", 3000)
    whole = np.round(samples * 20).astype(np.int8)
    wanted = Demodulator().process(whole, labels).llr
    frozen = np.frombuffer(b"?" + whole.astype("<f4").tobytes(), "<f4", offset=1).reshape(-1, 2)
    iq = whole[:, 0] + 1j * whole[:, 1]
    for form in (
        whole.astype(">i2"),
        np.asfortranarray(whole, float),
        whole.tolist(),
        frozen,
        iq,
        iq[:, None],
    ):
        assert_array_equal(Demodulator().process(form, labels.tolist()).llr, wanted)


def test_inputs_are_left_alone_and_results_are_the_callers():
    samples, _, labels = piloted("tone", 3000)
    samples[5] = np.nan
    copies, demodulator = (samples.copy(), labels.copy()), Demodulator()
    first = demodulator.process(samples, labels)
    kept = first.llr.copy()
    demodulator.process(samples, labels)
    assert_array_equal(first.llr, kept)
    assert_array_equal(samples, copies[0])
    assert_array_equal(labels, copies[1])


def test_symbols_that_are_not_finite_get_zero_and_are_not_learned():
    samples, _, labels = piloted("gaussian", 1000)
    samples[[0, 500, 999], [0, 1, 0]] = np.nan, np.inf, -np.inf
    demodulator = Demodulator()
    assert not demodulator.process(samples, labels).llr[[0, 500, 999]].any()
    assert (demodulator.stats()["invalid"], demodulator.stats()["known"]) == (3, 997)
    assert np.isfinite(demodulator.training()["samples"]).all()


@pytest.mark.parametrize(
    ("samples", "labels", "cause"),
    [
        (np.zeros((4, 3)), None, "channels = 2"),
        (np.zeros(4), None, "channels = 2"),
        (np.zeros((4, 2), complex), None, "counts as two"),
        ([["a", "b"]], None, "must be real or complex"),
        ([[1, 2], [3]], None, "do not form an array"),
        (np.zeros((2, 2)), [1], "one for each"),
        (np.zeros((2, 2)), [0.0, 1.0], "must be integers"),
        (np.zeros((2, 2)), [0, 257], r"labels\[1\] = 257"),
        (np.zeros((2, 2)), np.int8([-2, 0]), r"labels\[0\] = -2"),
        (np.zeros((2, 2)), np.uint8([255, 0]), r"labels\[0\] = 255"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(samples, labels, cause):
    demodulator = Demodulator()
    with pytest.raises(DataError, match=cause):
        demodulator.process(samples, labels)
    assert demodulator.stats() == Demodulator().stats()


def test_training_carries_over_to_another_demodulator():
    samples, bits, labels = piloted("co-channel", 30_000, train=3000, pilots=0)
    first, second = Demodulator(), Demodulator()
    first.process(samples[:3000], labels[:3000])
    assert_array_equal(first.training()["bits"], bits[:3000])
    second.restore(first.training())
    assert errors(second.process(samples).bits, bits) < 0.002
    assert second.stats()["p_star"] is None


def test_the_picture_shows_symbols_on_their_own_side_of_the_field():
    samples, _, labels = piloted("co-channel", 5000)
    demodulator = Demodulator()
    demodulator.process(samples, labels)
    picture = demodulator.picture()
    left, right, bottom, top = picture.extent
    cells = (
        np.round((picture.points - [left, bottom]) / [right - left, top - bottom] * 63)
        .astype(int)
        .clip(0, 63)
    )
    assert np.mean((picture.llr[cells[:, 1], cells[:, 0]] > 0) == picture.bits) > 0.98
