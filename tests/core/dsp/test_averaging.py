import numpy as np
import pytest
from numpy.testing import assert_allclose

from pfdemod.core.dsp.averaging import adaptive_mean, block_means, each_sample
from pfdemod.core.dsp.equaliser import equalise, neighbours
from pfdemod.core.dsp.levels import two_levels
from pfdemod.core.dsp.lines import follow, follow_sweep
from pfdemod.core.dsp.quality import Quality, slicer_llr
from pfdemod.core.dsp.verdict import merit

COUNT = 8000
N = np.arange(COUNT)
ONES = np.ones(COUNT, np.float32)


def noise(seed=0, count=COUNT):
    return np.random.default_rng(seed).standard_normal(count, np.float32)


def line_in_noise(turns, snr, seed):
    return (np.exp(2j * np.pi * turns) + noise(seed, 2 * len(turns)).view("F") / np.sqrt(2 * snr)).astype("F")


def worst_error(found, turns):
    error = found - turns
    return np.abs(error - np.rint(np.median(error)))[100:-100].max()


def test_blocks_match_numpy():
    x = noise(count=21)
    expected = [x[:8].mean(), x[8:16].mean(), x[16:].mean()]
    assert_allclose(block_means(x), expected, rtol=1e-5)
    assert_allclose(each_sample(block_means(x), 21), np.repeat(expected, 8)[:21], rtol=1e-5)


def test_one_scale_is_a_weighted_triangle():
    x, weights, triangle = noise(), noise(1) ** 2, np.bartlett(21)
    expected = np.convolve(x * weights, triangle, "same") / np.convolve(weights, triangle, "same")
    assert_allclose(adaptive_mean(x, weights, 10, 1), expected, atol=1e-4)


def test_a_steady_mean_gets_a_long_average():
    assert (adaptive_mean(noise(), ONES, 8, 4)).std() < adaptive_mean(noise(), ONES, 128, 1).std()


def test_a_strong_step_gets_the_shortest():
    step = (N >= COUNT // 2).astype(np.float32)
    error = adaptive_mean(step + 0.05 * noise(), ONES, 8, 4) - step
    assert np.abs(np.delete(error, N[COUNT // 2 - 8 : COUNT // 2 + 8])).max() < 0.06


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("frequency", [0.0002, -0.06])
def test_a_faint_steady_line_does_not_slip(frequency, seed):
    turns = frequency * N[:1000]
    assert worst_error(follow(line_in_noise(turns, 0.05, seed), 0.38, 32, (512, 128, 32, 8)), turns) < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_nor_does_a_faint_one_that_sweeps(seed):
    turns = -0.15 * N[:3000] + 4e-5 * N[:3000] ** 2
    assert (
        worst_error(follow_sweep(line_in_noise(turns, 0.15, seed), 0.5, 32, (256, 64, 16, 4)), turns) < 0.25
    )


def test_two_bursts_keep_their_own_frequencies():
    turns = np.where(N[:1000] < 500, 0.1 * N[:1000], -0.2 * N[:1000])
    found = follow(line_in_noise(turns, 2, 0) * (np.abs(N[:1000] - 500) > 60), 0.38, 32, (512, 128, 32, 8))
    assert max(worst_error(found[half], turns[half]) for half in (slice(500), slice(500, None))) < 0.1


def test_the_levels_hold_beside_a_squelch():
    sent = np.sign(noise(count=500))
    heard = np.concatenate([1e-3 * noise(1, 450), sent + 1 + 0.1 * noise(2, 500), 1e-3 * noise(3, 450)])
    offset, gain = two_levels(heard)
    assert (((heard - offset) * gain)[450:-450] * sent > 0).all()


def test_a_faint_signal_is_told_from_noise():
    faint = np.sign(noise(1)) + 0.8 * noise()  # an Es/N0 of -1 dB
    assert Quality(faint).faint.mean() > 0.9
    assert not Quality(noise()).faint.any()
    assert merit(faint) > 20 > 3 > merit(noise())


def test_its_llr_foretells_its_errors():
    sent = np.sign(noise(1))
    llr = slicer_llr(3 * (sent + 0.8 * noise()))
    assert np.sum(1 / (1 + np.exp(np.abs(llr)))) == pytest.approx(np.sum(llr * sent < 0), rel=0.12)


def test_the_equaliser_helps_a_faint_signal_and_leaves_a_matched_one_alone():
    def gain_db(heard):
        snrs = [
            (y * sent).mean() ** 2 / (y * sent).var()
            for y in (equalise(heard, neighbours(heard, [-1, 1])), heard)
        ]
        return 10 * np.log10(snrs[0] / snrs[1])

    sent = np.sign(noise(1))
    matched = sent + 0.7 * noise()
    assert gain_db(matched) > -0.02
    assert gain_db(np.convolve(matched, np.float32([0.2, 1, 0.2]), "same")) > 0.7
