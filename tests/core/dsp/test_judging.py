import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

from pfdemod.core.dsp import prediction
from pfdemod.core.dsp.smoothing import deviations, running_max
from pfdemod.core.dsp.verdict import BLOCK, _measure_blocks, judge, merit

COUNT = 16 * BLOCK
NOISE = np.random.default_rng(0).standard_normal(COUNT).astype(np.float32)
DATA = np.sign(np.random.default_rng(1).standard_normal(COUNT)).astype(np.float32)
FLAGS = np.resize(np.float32([1, 1, 1, 1, 1, 1, 1, -1]), COUNT)


def test_a_blocks_closure_and_margin_match_numpy():
    sizes = np.abs(DATA + 0.3 * NOISE).reshape(-1, BLOCK)
    closure, margin, _, _ = _measure_blocks(DATA + 0.3 * NOISE)
    assert_allclose(closure, sizes.var(1) / (sizes**2).mean(1), rtol=1e-4)
    assert_allclose(margin, np.minimum(sizes, 2.4 - sizes).min(1), atol=1e-6)


def test_data_and_flags_are_clear_and_only_flags_are_idle():
    data, flags = judge(DATA + 0.1 * NOISE), judge(FLAGS + 0.1 * NOISE)
    assert data.clear.all() and flags.clear.all() and flags.idle.all()  # noqa: PT018
    assert not (data.idle | data.doubtful | judge(NOISE).heard).any()


@pytest.mark.parametrize("frequency", [0, 0.013, 0.23, 0.25, 0.5])
def test_a_tone_with_an_open_eye_has_no_merit(frequency):
    squared = np.sign(np.cos(2 * np.pi * frequency * np.arange(COUNT) + 0.3)).astype(np.float32)
    assert not judge(squared).heard.any()
    assert merit(squared) < 3


def test_one_likely_error_costs_more_merit_than_a_little_noise():
    damaged = DATA.copy()
    damaged[1000] = 0.05
    assert merit(DATA) == pytest.approx(COUNT, rel=0.05)
    assert merit(NOISE) < 3 < merit(damaged) < merit(DATA + 0.12 * NOISE) < merit(DATA)
    assert np.flatnonzero(judge(damaged).doubtful).tolist() == [1000 // BLOCK]


@pytest.mark.parametrize("reach", [1, 2, 12])
def test_the_running_maximum_matches_scipy(reach):
    assert_array_equal(
        running_max(NOISE, reach), ndimage.maximum_filter1d(NOISE, 2 * reach + 1, mode="nearest")
    )


def test_deviations_ignore_impulses():
    assert_allclose(deviations(3 * NOISE + 100 * (np.arange(COUNT) % 97 == 0), 500), 3, rtol=0.3)


@pytest.mark.parametrize("x", [NOISE, NOISE.view(np.complex64)], ids=["real", "complex"])
def test_convolving_matches_numpy(x):
    assert_allclose(prediction.convolve(x, x[:9])[4:-4], np.convolve(x, x[:9], "valid"), atol=1e-4)


def test_the_precision_is_that_of_the_autoregression():
    pole = 0.8 * np.exp(1j)
    x = signal.lfilter([1], [1, -pole], np.random.default_rng(0).normal(size=200_000).view(complex))
    expected = np.pad([-pole.conj(), 1.64, -pole], prediction.ORDER - 1) / 1.64
    assert_allclose(prediction.precision_of(x), expected, atol=0.02)
